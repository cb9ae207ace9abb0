package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.Memory.Count;
import dev.rollcall.protocol.swarm.Memory.Deaths;
import dev.rollcall.protocol.swarm.Memory.Seat;
import dev.rollcall.protocol.swarm.Memory.Streaks;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus.Finding;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects what a person should look at. A finding causes no action. */
final class Health {
  private static final int INPUT_TICKS = 3;
  private static final int PROMPTS_IN_A_TURN = 3;
  private static final int SLOW_PASSES = 2;
  private static final long FAILING = 2 * MINUTE;

  private final Snapshot swarm;
  private final Thresholds thresholds;
  private final List<Finding> findings = new ArrayList<>();

  Health(Snapshot swarm, Thresholds thresholds) {
    this.swarm = swarm;
    this.thresholds = thresholds;
  }

  List<Finding> findings() {
    return findings;
  }

  void checkAgent(Care care) {
    Observation agent = care.agent();
    if (care.isIdle() && !agent.claims().isEmpty() && care.idleTicks() >= thresholds.idleTicks()) {
      find(
          "IDLE_WITH_CLAIM",
          agent.name(),
          "idle for %s (%s; the limit is %d) while it holds %s"
              .formatted(
                  Elapsed.words(care.idleMs()),
                  Units.count(care.idleTicks(), "tick"),
                  thresholds.idleTicks(),
                  String.join(", ", agent.claims())));
    }
    Count input = care.watch().input();
    if (input != null && input.ticks() >= INPUT_TICKS) {
      String waited = Elapsed.words(Elapsed.of(input));
      String prompt = agent.prompts().open();
      find(
          "WAITING_ON_INPUT",
          agent.name(),
          "has waited " + waited + " for an answer to: " + prompt);
    }
    if (agent.prompts().inTurn() >= PROMPTS_IN_A_TURN) {
      String reason = agent.prompts().inTurn() + " prompts without a turn finishing";
      find("PROMPT_BACKLOG", agent.name(), reason);
    }
  }

  void checkSeats(Seating seating) {
    long now = swarm.now();
    for (Seat seat : seating.seats()) {
      if (seating.isRetired(seat)) {
        if (seat.stopFailedAt() != 0 && Elapsed.reached(now - seat.stopFailedAt(), FAILING)) {
          String reason =
              "its process has resisted stopping for " + Elapsed.words(now - seat.stopFailedAt());
          find("RETIREMENT_FAILING", seat.name(), reason);
        }
      } else if (seating.hasStarted(seat)
          && seating.agentOf(seat).filter(Observation::isOnline).isEmpty()) {
        find("SEAT_OFFLINE", seat.name(), "its process runs, but it is not in the project");
      }
    }
    Deaths deaths = seating.deaths();
    if (deaths.count() >= Scaling.DEATHS_TO_BACK_OFF) {
      find(
          "SEAT_DYING",
          deaths.seat(),
          "%d seats in a row ended at launch without taking work; see `swarm %s log %s`"
              .formatted(deaths.count(), swarm.project(), deaths.seat()));
    }
  }

  void checkPasses(Machine machine) {
    Streaks streaks = machine.streaks();
    if (streaks.slow() >= SLOW_PASSES) {
      find("LEDGER_SLOW", null, "the broker was slow in the last " + streaks.slow() + " passes");
    }
    if (streaks.early() >= thresholds.earlyEnds()) {
      String passes = streaks.early() == 1 ? "the last pass" : streaks.early() + " passes in a row";
      find("EARLY_ENDS", null, passes + " ended early, without " + streaks.missing());
    }
    if (Holds.isLongGap(swarm, machine)) {
      String gap = Elapsed.words(swarm.now() - swarm.memory().lastPass().at());
      find("NO_RECENT_PASS", null, "no controller made a pass for " + gap);
    }
  }

  void checkPool() {
    for (String id : swarm.pool().spent()) {
      String reason = "request " + id + " has cost three seats, and no more are launched for it";
      find("REQUEST_COSTLY", null, reason);
    }
  }

  void find(String code, @Nullable String agent, String reason) {
    findings.add(new Finding(code, agent, reason));
  }
}
