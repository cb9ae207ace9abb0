package dev.rollcall.tools.swarm.rules;

/**
 * The three limits on the number of seats.
 *
 * @param stranded the seats that run outside the project
 */
record SeatTarget(int quota, int room, int open, int claimed, int stranded) {
  int seats() {
    return Math.min(quota, Math.min(room, demand()));
  }

  /** How many should be in the project. A stranded seat takes up a place, and meets no demand. */
  int serving() {
    return Math.max(0, Math.min(Math.min(quota, room) - stranded, demand()));
  }

  private int demand() {
    return open + claimed;
  }

  /** Names the limit that binds, and gives the others. */
  String reason() {
    String binding =
        seats() == quota ? "quota" : seats() == demand() ? "ready demand" : "host room";
    return "the target is %d, bound by %s (quota %d, host room %d, ready demand %d: %d open, %d claimed)"
            .formatted(seats(), binding, quota, room, demand(), open, claimed)
        + (stranded == 0 ? "" : "; seats that hold a place and can take no work: " + stranded);
  }
}
