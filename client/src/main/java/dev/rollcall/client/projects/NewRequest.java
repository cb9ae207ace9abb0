package dev.rollcall.client.projects;

import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.time.Duration;
import java.util.List;

/**
 * A request to be posted. All members can read it.
 *
 * @param target {@code @MEMBER}, {@code cap:NAME} or {@code PROJECT/AGENT}
 * @param text its first line is the title
 * @param after the ids, or their starts, of requests that must be done first
 * @param ttl how long it may stay open, not counting while it is blocked
 * @param id 32 hex digits. Posting again under the same id posts nothing new.
 */
public record NewRequest(
    String target, String text, List<String> after, Priority priority, Duration ttl, String id) {
  public NewRequest {
    target = ProjectNames.target(target);
    Text.requireWithinLimit(text);
    after = List.copyOf(after);
    Posting.requireFewPredecessors(after);
  }

  /** Of normal priority, for 72 hours, and with a new id. */
  public static NewRequest of(String target, String text) {
    return new NewRequest(
        target,
        text,
        List.of(),
        Priority.NORMAL,
        Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS),
        Envelope.newId());
  }

  public NewRequest withAfter(List<String> after) {
    return new NewRequest(target, text, after, priority, ttl, id);
  }

  public NewRequest withPriority(Priority priority) {
    return new NewRequest(target, text, after, priority, ttl, id);
  }

  public NewRequest withTtl(Duration ttl) {
    return new NewRequest(target, text, after, priority, ttl, id);
  }

  public NewRequest withId(String id) {
    return new NewRequest(target, text, after, priority, ttl, id);
  }
}
