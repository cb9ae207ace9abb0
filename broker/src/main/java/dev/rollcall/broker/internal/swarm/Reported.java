package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.Agent;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Observation.Declared;
import dev.rollcall.protocol.swarm.Observation.Prompts;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an agent's host has reported under one handle, beyond working and resting.
 *
 * @param inTurn whether a turn runs that only the host can end
 */
record Reported(boolean inTurn, Prompts prompts, Declared declared) {
  static final Reported NOTHING =
      new Reported(false, new Prompts(null, 0, 0), new Declared(0, 0, 0));

  Reported after(Activity activity, long now) {
    Prompts answered = new Prompts(null, prompts.serial(), prompts.inTurn());
    long waiting = declared.waitingUntil();
    long cleanup = declared.cleanupUntil();
    long typed = declared.operatorPromptAt();
    return switch (activity.kind()) {
      case ACTIVE -> new Reported(inTurn, answered, declared);
      case TURN -> new Reported(true, answered, declared);
      case OPERATOR_PROMPT -> new Reported(true, answered, new Declared(waiting, cleanup, now));
      case INPUT -> new Reported(inTurn, asking(activity.prompt()), declared);
      case IDLE -> new Reported(false, new Prompts(null, prompts.serial(), 0), declared);
      case WAITING -> declaring(new Declared(end(waiting, activity, now), cleanup, typed));
      case CLEANUP -> declaring(new Declared(waiting, end(cleanup, activity, now), typed));
    };
  }

  /** Whether an observation is an eligible one. A wait within a turn is a tool call. */
  boolean isIdle(Agent.Turns turns, long now) {
    return !inTurn && prompts.open() == null && (turns.idle() || turns.isWaiting(now));
  }

  private Prompts asking(@Nullable String prompt) {
    return Objects.equals(prompt, prompts.open())
        ? prompts
        : new Prompts(prompt, prompts.serial() + 1, prompts.inTurn() + 1);
  }

  private Reported declaring(Declared holds) {
    return new Reported(inTurn, prompts, holds);
  }

  // Ending a hold that is over already must not make the time since then look held.
  private static long end(long before, Activity hold, long now) {
    return hold.forMs() == 0 ? Math.min(before, now) : now + hold.forMs();
  }
}
