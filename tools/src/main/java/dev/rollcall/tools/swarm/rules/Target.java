package dev.rollcall.tools.swarm.rules;

/** The three limits on the number of seats. */
record Target(int quota, int room, int open, int claimed) {
  int seats() {
    return Math.min(quota, Math.min(room, demand()));
  }

  private int demand() {
    return open + claimed;
  }

  /** Names the limit that binds, and gives the others. */
  String reason() {
    String binding =
        seats() == quota ? "quota" : seats() == demand() ? "ready demand" : "host room";
    return "the target is %d, bound by %s (quota %d, host room %d, ready demand %d: %d open, %d claimed)"
        .formatted(seats(), binding, quota, room, demand(), open, claimed);
  }
}
