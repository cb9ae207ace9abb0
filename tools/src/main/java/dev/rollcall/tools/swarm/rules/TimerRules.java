package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState.Count;
import dev.rollcall.protocol.swarm.ControllerState.Held;
import dev.rollcall.protocol.swarm.ControllerState.Stretch;
import dev.rollcall.protocol.swarm.ControllerState.Timers;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Observation.Turns;
import org.jspecify.annotations.Nullable;

/** Moves an agent's idle and input counts on by one observation. */
final class TimerRules {
  /** A turn that starts later than this after a nudge has some other cause. */
  private static final long WAKE_WINDOW = 5 * MINUTE;

  private TimerRules() {}

  static Timers observe(@Nullable Timers stored, Observation agent, Holds holds, long now) {
    Timers timers =
        stored != null && stored.joinedAt() == agent.joinedAt()
            ? stored
            : new Timers(agent.joinedAt(), null, null, 0, 0, null);
    return new Timers(
        agent.joinedAt(),
        idle(timers.idle(), agent, holds, now),
        input(timers, agent.prompts(), now),
        agent.prompts().serial(),
        timers.staleAt(),
        held(timers.held(), agent));
  }

  private static @Nullable Held held(@Nullable Held before, Observation agent) {
    if (before != null && before.seenAt() == agent.seenAt()) {
      return before;
    }
    return agent.claims().isEmpty() ? null : new Held(agent.claims(), agent.seenAt(), false);
  }

  private static @Nullable Stretch idle(
      @Nullable Stretch stretch, Observation agent, Holds holds, long now) {
    Turns turns = agent.turns();
    boolean counts = turns.idle() && holds.on(agent) == null;
    if (stretch == null || hasEnded(stretch, agent)) {
      return counts ? new Stretch(now, Elapsed.begin(now), turns.count(), false, 0) : null;
    }
    boolean woke = turns.count() != stretch.turns();
    long freeSince = Math.max(holds.freeSince(agent), woke ? turns.finishedAt() : 0);
    Count count =
        counts
            ? Elapsed.advance(stretch.count(), freeSince, now)
            : Elapsed.hold(stretch.count(), now);
    return new Stretch(
        stretch.beganAt(), count, turns.count(), stretch.nudged(), woke ? 0 : stretch.wokenAt());
  }

  private static boolean hasEnded(Stretch stretch, Observation agent) {
    Turns turns = agent.turns();
    if (Math.max(turns.workedAt(), agent.declared().operatorPromptAt()) > stretch.beganAt()) {
      return true;
    }
    boolean nudgesTurn =
        turns.count() == stretch.turns() + 1
            && turns.startedAt() - stretch.wokenAt() <= WAKE_WINDOW;
    return turns.count() != stretch.turns() && !nudgesTurn;
  }

  private static @Nullable Count input(Timers timers, Observation.Prompts prompts, long now) {
    if (prompts.open() == null) {
      return null;
    }
    Count count = timers.input();
    return count != null && timers.prompt() == prompts.serial()
        ? Elapsed.advance(count, 0, now)
        : Elapsed.begin(now);
  }
}
