package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.Memory.Deaths;
import dev.rollcall.protocol.swarm.Memory.Seat;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How many seats to launch, or which to stop.
 *
 * @param raiseSince the start of the raise that is still under way after this pass, or 0
 */
record Scaling(int target, int launches, List<Care> stops, long raiseSince, String reason) {
  static final int DEATHS_TO_BACK_OFF = 2;

  private static final long RAISE = 2 * MINUTE;
  private static final int LAUNCHES_PER_PASS = 2;
  private static final long LONGEST_BACKOFF = 30 * MINUTE;

  /**
   * A drop goes by the seats that will be left after this pass's retirements.
   *
   * @param cared the agents that are watched, by name
   */
  static Scaling decide(Snapshot swarm, Machine machine, Seating seating, Map<String, Care> cared) {
    List<Seat> running = seating.seats();
    List<Seat> serving = running.stream().filter(seat -> !seating.isStranded(seat)).toList();
    Set<String> spent = Set.copyOf(swarm.pool().spent());
    long claimed =
        running.stream()
            .flatMap(seat -> seating.claimsOf(seat).stream())
            .filter(id -> !spent.contains(id))
            .count();
    Target target =
        new Target(
            swarm.settings().quota(),
            running.size() + machine.spareSeats(),
            swarm.pool().open(),
            (int) claimed,
            running.size() - serving.size());
    String missing = machine.streaks().missing();
    if (missing != null) {
      String reason = "nothing is launched or stopped without " + missing;
      return new Scaling(target.seats(), 0, List.of(), 0, reason);
    }
    int lacking = target.serving() - serving.size();
    return lacking > 0 ? raise(swarm, target, lacking, seating) : drop(target, seating, cared);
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

  private static Scaling raise(Snapshot swarm, Target target, int lacking, Seating seating) {
    Deaths deaths = seating.deaths();
    long now = swarm.now();
    long since = raiseSince(swarm, seating);
    String delay;
    if (swarm.held()) {
      delay = "launches are held until `swarm " + swarm.project() + " resume`";
    } else if (!Elapsed.reached(now - deaths.at(), backoffMs(deaths))) {
      delay =
          "seats keep dying, so the next is launched "
              + Elapsed.until(now - deaths.at(), backoffMs(deaths));
    } else if (!Elapsed.reached(now - since, RAISE)) {
      delay = "a raise is held for 2 min, and applies " + Elapsed.until(now - since, RAISE);
    } else {

      int launches = Math.min(lacking, LAUNCHES_PER_PASS);
      String reason = target.reason() + "; asked for " + Elapsed.words(now - since) + " ago";
      return new Scaling(
          target.seats(), launches, List.of(), launches == lacking ? 0 : since, reason);
    }
    return new Scaling(target.seats(), 0, List.of(), since, target.reason() + "; " + delay);
  }

  // A raise whose last seats were never launched is unbroken, and has had its wait.
  private static long raiseSince(Snapshot swarm, Seating seating) {
    if (swarm.memory().raiseSince() != 0) {
      return swarm.memory().raiseSince();
    }
    return seating.unlaunchedAt() == 0 ? swarm.now() : seating.unlaunchedAt() - RAISE;
  }

  private static Scaling drop(Target target, Seating seating, Map<String, Care> cared) {
    int staying = 0;
    List<Care> spare = new ArrayList<>();
    for (Seat seat : seating.seats()) {
      Care care = seating.agentOf(seat).map(agent -> cared.get(agent.name())).orElse(null);
      if (seating.isStranded(seat) || (care != null && care.isDueToRetire())) {
        continue;
      }
      staying++;
      if (care != null && isSpare(care) && seating.hasStarted(seat)) {
        spare.add(care);
      }
    }
    int surplus = Math.max(0, staying - target.serving());
    spare.sort(Comparator.comparingLong(Care::idleMs).reversed());
    List<Care> stops = spare.subList(0, Math.min(surplus, spare.size()));
    String rest =
        stops.size() == surplus
            ? ""
            : "; %s will go once idle, without a claim or a hold, and 2 min old (never the master)"
                .formatted(Units.count(surplus - stops.size(), "seat"));
    return new Scaling(target.seats(), 0, stops, 0, target.reason() + rest);
  }

  private static boolean isSpare(Care care) {
    return care.isIdle() && !care.master() && care.agent().claims().isEmpty();
  }
}
