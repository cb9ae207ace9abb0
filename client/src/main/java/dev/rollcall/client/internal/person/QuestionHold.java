package dev.rollcall.client.internal.person;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.protocol.swarm.Activity;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Tells the broker that an agent waits for its person, so that it keeps its claims and its seat.
 */
public final class QuestionHold {
  private static final Duration LASTS = Duration.ofHours(1);
  // Often, since the end of another process's question ends the hold too.
  private static final long RENEW_MS = 60_000;

  private final AgentLink link;
  private @Nullable SavedHandle held;
  private long toldAt;

  public QuestionHold(AgentLink link) {
    this.link = link;
  }

  /**
   * @param asking the agent whose question is open, or null if there is none
   */
  public synchronized void follow(@Nullable SavedHandle asking, long now) {
    if (asking == null && held != null) {
      tell(held, Duration.ZERO);
    } else if (asking != null && (!asking.equals(held) || Math.abs(now - toldAt) >= RENEW_MS)) {
      toldAt = now;
      tell(asking, LASTS);
    }
    held = asking;
  }

  private void tell(SavedHandle agent, Duration time) {
    Afterwards.attempt(() -> link.post(agent, "/api/activity", Activity.question(time)));
  }
}
