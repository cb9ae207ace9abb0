package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState.LastPass;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Observation.Declared;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus.Hold;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The reasons to make no idle decision.
 *
 * @param recoveringSince the first pass after the latest outage
 */
record Holds(Snapshot swarm, Set<String> unheard, long recoveringSince) {
  private static final long OPERATOR = 5 * MINUTE;
  private static final long RECOVERY = 2 * MINUTE;
  private static final long LONG_GAP = 10 * MINUTE;

  static Holds of(Snapshot swarm, ControllerView view) {
    LastPass last = swarm.memory().lastPass();
    // While it was down, a restarted broker missed whatever the hosts had to report.
    boolean restarted = last.at() != 0 && swarm.upSince() > last.at();
    boolean outage = view.wasCutOff() || restarted || isLongGap(swarm, view);
    return new Holds(swarm, view.unheard(), outage ? swarm.now() : last.recoveringSince());
  }

  static boolean isLongGap(Snapshot swarm, ControllerView view) {
    LastPass last = swarm.memory().lastPass();
    long gap = swarm.now() - last.at();
    long interval = Math.max(view.intervalMs(), last.intervalMs());
    return last.at() != 0 && gap > LONG_GAP && gap > 3 * interval;
  }

  @Nullable Hold on(Observation agent) {
    long now = swarm.now();
    Declared declared = agent.declared();
    if (swarm.held()) {
      return Hold.LEDGER;
    }
    if (!Elapsed.reached(now - recoveringSince, RECOVERY) || unheard.contains(agent.session())) {
      return Hold.OUTAGE;
    }
    if (now < declared.cleanupUntil()) {
      return Hold.CLEANUP;
    }
    if (now < declared.waitingUntil()) {
      return Hold.WAITING;
    }
    return now < declared.operatorPromptAt() + OPERATOR ? Hold.OPERATOR : null;
  }

  /** When the last hold ended that could have come and gone between two passes. */
  long freeSince(Observation agent) {
    Declared declared = agent.declared();
    return Math.max(
        Math.max(declared.waitingUntil(), declared.cleanupUntil()),
        Math.max(declared.operatorPromptAt() + OPERATOR, swarm.resumedAt()));
  }

  String explain(Hold hold, Observation agent) {
    long now = swarm.now();
    Declared declared = agent.declared();
    return switch (hold) {
      case LEDGER -> "held until `rollcall swarm " + swarm.project() + " resume`";
      case OUTAGE ->
          unheard.contains(agent.session())
              ? "held: its last report did not reach the broker"
              : "held after an outage, which ends "
                  + new Countdown(swarm).until(recoveringSince, now - recoveringSince, RECOVERY);
      case CLEANUP -> "held for its clean-up, " + more(declared.cleanupUntil());
      case WAITING -> "held for the wait that it declared, " + more(declared.waitingUntil());
      case OPERATOR ->
          "held for its operator's prompt, " + more(declared.operatorPromptAt() + OPERATOR);
    };
  }

  private String more(long until) {
    return Elapsed.words(until - swarm.now()) + " more";
  }
}
