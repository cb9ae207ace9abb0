package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState.Deaths;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How many seats to launch, or which to stop.
 *
 * @param raiseSince the start of the raise that is still under way after this pass, or 0
 */
record Scaling(int target, int launches, List<WatchedAgent> stops, long raiseSince, String reason) {
  static final int DEATHS_TO_BACK_OFF = 2;

  private static final int LAUNCHES_PER_PASS = 2;
  private static final long LONGEST_BACKOFF = 30 * MINUTE;

  /**
   * A drop goes by the seats that will be left after this pass's retirements.
   *
   * @param watchedAgents the agents that are watched, by name
   */
  static Scaling decide(
      Snapshot swarm,
      ControllerView view,
      SeatTracker tracker,
      Map<String, WatchedAgent> watchedAgents) {
    List<Seat> running = tracker.seats();
    List<Seat> serving = running.stream().filter(seat -> !tracker.isStranded(seat)).toList();
    Set<String> spent = Set.copyOf(swarm.pool().spent());
    long claimed =
        running.stream()
            .flatMap(seat -> tracker.claimsOf(seat).stream())
            .filter(id -> !spent.contains(id))
            .count();
    SeatTarget target =
        new SeatTarget(
            swarm.settings().quota(),
            running.size() + view.spareSeats(),
            swarm.pool().open(),
            (int) claimed,
            running.size() - serving.size());
    String missing = view.streaks().missing();
    if (missing != null) {
      String reason = "nothing is launched or stopped without " + missing;
      return new Scaling(target.seats(), 0, List.of(), 0, reason);
    }
    // Claims are the broker's word, so only open requests, which are signed, get seats launched.
    long free = serving.stream().filter(seat -> tracker.claimsOf(seat).isEmpty()).count();
    int lacking = (int) Math.min(target.serving() - serving.size(), swarm.pool().open() - free);
    List<WatchedAgent> hung =
        watchedAgents.values().stream()
            .filter(watched -> watched.isHung() && !watched.master())
            .limit(Math.max(0, target.seats() - target.serving()))
            .toList();
    return (lacking > 0
            ? raise(swarm, target, lacking, tracker, view.raiseAfterMs())
            : drop(target, tracker, watchedAgents))
        .alsoStopping(hung);
  }

  String whyStopped(WatchedAgent seat) {
    return seat.isHung() ? "it hung while it held a request, and its place is needed" : reason;
  }

  private Scaling alsoStopping(List<WatchedAgent> seats) {
    List<WatchedAgent> all = Stream.concat(stops.stream(), seats.stream()).distinct().toList();
    return new Scaling(target, launches, all, raiseSince, reason);
  }

  boolean isRaising() {
    return raiseSince != 0 || launches > 0;
  }

  /** 4 minutes after the second death in a row, and twice as long after each further one. */
  private static long backoffMs(Deaths deaths) {
    return deaths.count() < DEATHS_TO_BACK_OFF
        ? 0
        : Math.min(LONGEST_BACKOFF, MINUTE << Math.min(deaths.count(), 10));
  }

  private static Scaling raise(
      Snapshot swarm, SeatTarget target, int lacking, SeatTracker tracker, long holdMs) {
    Deaths deaths = tracker.deaths();
    long now = swarm.now();
    long since = raiseSince(swarm, tracker, holdMs);
    Countdown countdown = new Countdown(swarm);
    String delay;
    if (swarm.held()) {
      delay = "launches are held until `rollcall swarm " + swarm.project() + " resume`";
    } else if (!Elapsed.reached(now - deaths.at(), backoffMs(deaths))) {
      delay =
          "seats keep dying, so the next is launched "
              + countdown.until(deaths.at(), now - deaths.at(), backoffMs(deaths));
    } else if (!Elapsed.reached(now - since, holdMs)) {
      delay =
          "a raise is held for %s, and applies %s"
              .formatted(Elapsed.words(holdMs), countdown.until(since, now - since, holdMs));
    } else {

      int launches = Math.min(lacking, LAUNCHES_PER_PASS);
      String reason = target.reason() + "; asked for " + Elapsed.words(now - since) + " ago";
      return new Scaling(
          target.seats(), launches, List.of(), launches == lacking ? 0 : since, reason);
    }
    return new Scaling(target.seats(), 0, List.of(), since, target.reason() + "; " + delay);
  }

  // A raise whose last seats were never launched is unbroken, and has had its wait.
  private static long raiseSince(Snapshot swarm, SeatTracker tracker, long holdMs) {
    if (swarm.memory().raiseSince() != 0) {
      return swarm.memory().raiseSince();
    }
    return tracker.unlaunchedAt() == 0 ? swarm.now() : tracker.unlaunchedAt() - holdMs;
  }

  private static Scaling drop(
      SeatTarget target, SeatTracker tracker, Map<String, WatchedAgent> watchedAgents) {
    int staying = 0;
    List<WatchedAgent> spare = new ArrayList<>();
    for (Seat seat : tracker.seats()) {
      WatchedAgent watched =
          tracker.agentOf(seat).map(agent -> watchedAgents.get(agent.name())).orElse(null);
      if (tracker.isStranded(seat) || (watched != null && watched.isDueToRetire())) {
        continue;
      }
      staying++;
      if (watched != null && isSpare(watched) && tracker.hasStarted(seat)) {
        spare.add(watched);
      }
    }
    int surplus = Math.max(0, staying - target.serving());
    spare.sort(Comparator.comparingLong(WatchedAgent::idleMs).reversed());
    List<WatchedAgent> stops = spare.subList(0, Math.min(surplus, spare.size()));
    String rest =
        stops.size() == surplus
            ? ""
            : "; %s will go once idle, without a claim or a hold, and 2 min old (never the master)"
                .formatted(Units.count(surplus - stops.size(), "seat"));
    return new Scaling(target.seats(), 0, stops, 0, target.reason() + rest);
  }

  private static boolean isSpare(WatchedAgent watched) {
    return watched.isIdle() && !watched.master() && watched.agent().claims().isEmpty();
  }

  /**
   * The three limits on the number of seats.
   *
   * @param stranded the seats that run outside the project
   */
  private record SeatTarget(int quota, int room, int open, int claimed, int stranded) {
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
}
