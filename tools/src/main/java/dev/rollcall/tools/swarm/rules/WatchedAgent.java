package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.swarm.ControllerState.Count;
import dev.rollcall.protocol.swarm.ControllerState.Held;
import dev.rollcall.protocol.swarm.ControllerState.Stretch;
import dev.rollcall.protocol.swarm.ControllerState.Timers;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.protocol.swarm.SwarmStatus.Hold;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One agent in one pass, and whether it is due to be nudged or retired.
 *
 * @param timers its counts, with this observation in them
 */
record WatchedAgent(
    Observation agent, Timers timers, Holds holds, boolean seat, boolean master, long now) {
  private static final long NUDGE = 2 * MINUTE;
  private static final long RETIRE = 19 * MINUTE;
  static final long STALE = 10 * MINUTE;

  static WatchedAgent of(Observation agent, boolean seat, Snapshot swarm, Holds holds) {
    Timers stored = swarm.memory().watches().get(agent.name());
    Timers timers = TimerRules.observe(stored, agent, holds, swarm.now());
    boolean master = agent.name().equalsIgnoreCase(swarm.settings().master());
    return new WatchedAgent(agent, timers, holds, seat, master, swarm.now());
  }

  @Nullable Hold hold() {
    return holds.on(agent);
  }

  /** Whether this observation is an eligible one, under no hold. */
  boolean isIdle() {
    return agent.turns().idle() && hold() == null;
  }

  long idleMs() {
    Stretch idle = timers.idle();
    return idle == null ? 0 : Elapsed.of(idle.count());
  }

  int idleTicks() {
    Stretch idle = timers.idle();
    return idle == null ? 0 : idle.count().ticks();
  }

  int inputTicks() {
    Count input = timers.input();
    return input == null ? 0 : input.ticks();
  }

  boolean isDueToRetire() {
    return isManaged() && !master && isIdle() && Elapsed.reached(idleMs(), RETIRE);
  }

  /**
   * Whether it is a seat that fell silent while it held requests, until it lost them and its
   * handle. Whatever it still does, no result of its can be taken. Held time is no silence.
   */
  boolean isHung() {
    long excusedUntil = Math.max(holds.freeSince(agent), holds.recoveringSince());
    return seat
        && timers.held() != null
        && !agent.isOnline()
        && agent.claims().isEmpty()
        && hold() == null
        && Elapsed.reached(now - Math.max(agent.seenAt(), excusedUntil), ProjectLimits.LEASE_MS);
  }

  /** The requests that it hung on, in the one pass that finds it so. */
  List<String> newlyHungOn() {
    Held held = timers.held();
    return held != null && isHung() && !held.hung() ? held.requests() : List.of();
  }

  List<Step> steps() {
    List<Step> steps = new ArrayList<>();

    if (isDueToRetire()) {
      steps.add(new Step(Kind.RETIRE, agent.name(), "idle for " + Elapsed.past(idleMs(), RETIRE)));
    }
    if (isDueNudge()) {
      steps.add(new Step(Kind.NUDGE, agent.name(), "idle for " + Elapsed.past(idleMs(), NUDGE)));
    }
    if (isDueStaleNudge()) {
      String silent = "silent for " + Elapsed.past(silenceMs(), STALE);
      steps.add(new Step(Kind.STALE_NUDGE, agent.name(), silent));
    }
    return steps;
  }

  /** What to remember once its steps are taken. */
  Timers afterSteps() {
    Stretch idle = timers.idle();
    if (idle != null && (isDueNudge() || isDueStaleNudge())) {
      boolean nudged = idle.nudged() || isDueNudge();
      idle = new Stretch(idle.beganAt(), idle.count(), idle.turns(), nudged, now);
    }
    long staleAt = isDueStaleNudge() ? now : timers.staleAt();
    Held held = timers.held();
    if (held != null && isHung()) {
      held = new Held(held.requests(), held.seenAt(), true);
    }
    return new Timers(timers.joinedAt(), idle, timers.input(), timers.prompt(), staleAt, held);
  }

  SwarmStatus.Agent status(String next) {
    Stretch idle = timers.idle();
    Long since = idle == null ? null : idle.beganAt();
    return new SwarmStatus.Agent(
        agent.name(), agent.state(), idleTicks(), inputTicks(), hold(), seat, since, next);
  }

  /** What will happen to it if nothing changes. */
  String outlook() {
    if (!isManaged()) {
      return "nothing: it did not join with --managed";
    }
    Hold hold = hold();
    if (hold != null) {
      return holds.explain(hold, agent);
    }
    if (isHung() && !master) {
      return "stop once its place is needed: it hung while it held a request";
    }
    if (!isIdle()) {
      return agent.prompts().open() == null
          ? "nothing: it has not reported a finished turn"
          : "nothing: it waits for a person";
    }
    if (!wasNudged()) {
      return "nudge " + untilIdleFor(NUDGE);
    }
    return master ? "nothing: it is the master" : "retire " + untilIdleFor(RETIRE);
  }

  private String untilIdleFor(long limitMs) {
    Stretch idle = timers.idle();
    return new Countdown(holds.swarm())
        .until(idle == null ? now : idle.beganAt(), idleMs(), limitMs);
  }

  private boolean isManaged() {
    return seat || agent.managed();
  }

  private boolean wasNudged() {
    Stretch idle = timers.idle();
    return idle != null && idle.nudged();
  }

  private boolean mayNudge() {
    return isManaged() && hold() == null && !isDueToRetire();
  }

  private boolean isDueNudge() {
    return mayNudge() && isIdle() && !wasNudged() && Elapsed.reached(idleMs(), NUDGE);
  }

  private boolean isDueStaleNudge() {
    return mayNudge() && timers.staleAt() <= agent.seenAt() && Elapsed.reached(silenceMs(), STALE);
  }

  private long silenceMs() {
    return now - agent.seenAt();
  }
}
