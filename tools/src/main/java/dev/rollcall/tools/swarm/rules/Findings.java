package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState.Count;
import dev.rollcall.protocol.swarm.ControllerState.Crash;
import dev.rollcall.protocol.swarm.ControllerState.Deaths;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Streaks;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus.Finding;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects what a person should look at. A finding causes no action. */
final class Findings {
  private static final int INPUT_TICKS = 3;
  private static final int PROMPTS_IN_A_TURN = 3;
  private static final int SLOW_PASSES = 2;
  private static final long FAILING = 2 * MINUTE;
  private static final long SILENT = 5 * MINUTE;
  private static final long UNMOVED = 30 * MINUTE;

  private final Snapshot swarm;
  private final Thresholds thresholds;
  private final List<Finding> findings = new ArrayList<>();

  Findings(Snapshot swarm, Thresholds thresholds) {
    this.swarm = swarm;
    this.thresholds = thresholds;
  }

  List<Finding> all() {
    return findings;
  }

  void checkAgent(WatchedAgent watched) {
    Observation agent = watched.agent();
    if (watched.isIdle()
        && !agent.claims().isEmpty()
        && watched.idleTicks() >= thresholds.idleTicks()) {
      find(
          "IDLE_WITH_CLAIM",
          agent.name(),
          "idle for %s (%s; the limit is %d) while it holds %s"
              .formatted(
                  Elapsed.words(watched.idleMs()),
                  Units.count(watched.idleTicks(), "tick"),
                  thresholds.idleTicks(),
                  String.join(", ", agent.claims())));
    }
    Count input = watched.timers().input();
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

  /** A host that hangs is still heard from, since its MCP server renews for it. */
  void checkProgress(WatchedAgent watched, Seat seat) {
    Observation agent = watched.agent();
    if (agent.claims().isEmpty()
        || agent.turns().idle()
        || agent.prompts().open() != null
        || watched.hold() != null) {
      return;
    }
    long movedAt =
        Math.max(
            Math.max(seat.outputAt(), watched.holds().freeSince(agent)),
            Math.max(agent.turns().startedAt(), agent.turns().workedAt()));
    long unmoved = swarm.now() - movedAt;
    long silent = Math.min(unmoved, swarm.now() - agent.seenAt());
    if (Elapsed.reached(silent, SILENT) || Elapsed.reached(unmoved, UNMOVED)) {
      find(
          "SEAT_HANGING",
          seat.name(),
          "it has held %s for %s without output; `rollcall swarm %s stop %s` frees it"
              .formatted(
                  String.join(", ", agent.claims()),
                  Elapsed.words(unmoved),
                  swarm.project(),
                  seat.name()));
    }
  }

  void checkSeats(SeatTracker tracker) {
    long now = swarm.now();
    for (Seat seat : tracker.seats()) {
      if (tracker.isRetired(seat)) {
        if (seat.stopFailedAt() != 0 && Elapsed.reached(now - seat.stopFailedAt(), FAILING)) {
          String reason =
              "its process has resisted stopping for " + Elapsed.words(now - seat.stopFailedAt());
          find("RETIREMENT_FAILING", seat.name(), reason);
        }
      } else if (tracker.hasStarted(seat)
          && tracker.agentOf(seat).filter(Observation::isOnline).isEmpty()) {
        find("SEAT_OFFLINE", seat.name(), "its process runs, but it is not in the project");
      }
    }
    for (Crash crash : tracker.crashes()) {
      String held =
          crash.held().isEmpty() ? "" : " while it held " + String.join(", ", crash.held());
      find(
          "SEAT_CRASHED",
          crash.seat(),
          "it ended with %s%s; see `rollcall swarm %s log %s`"
              .formatted(crash.how(), held, swarm.project(), crash.seat()));
    }
    Deaths deaths = tracker.deaths();
    if (deaths.count() >= Scaling.DEATHS_TO_BACK_OFF) {
      find(
          "SEAT_DYING",
          deaths.seat(),
          "%d seats in a row ended at launch without taking work; see `rollcall swarm %s log %s`"
              .formatted(deaths.count(), swarm.project(), deaths.seat()));
    }
  }

  void checkPasses(ControllerView view) {
    Streaks streaks = view.streaks();
    if (streaks.slow() >= SLOW_PASSES) {
      find("LEDGER_SLOW", null, "the broker was slow in the last " + streaks.slow() + " passes");
    }
    if (streaks.early() >= thresholds.earlyEnds()) {
      String passes = streaks.early() == 1 ? "the last pass" : streaks.early() + " passes in a row";
      find("EARLY_ENDS", null, passes + " ended early, without " + streaks.missing());
    }
    boolean stopped = swarm.held() && swarm.memory().seats().isEmpty();
    if (Holds.isLongGap(swarm, view) && !stopped) {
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
