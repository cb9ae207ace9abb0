package dev.rollcall.client.projects;

import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.nio.file.Path;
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
    String target,
    String text,
    List<String> after,
    Priority priority,
    Duration ttl,
    String id,
    List<Path> files) {
  public NewRequest {
    target = ProjectNames.target(target);
    Text.requireWithinLimit(text);
    after = List.copyOf(after);
    files = Attachment.requireFew(files);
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
        Envelope.newId(),
        List.of());
  }

  public NewRequest withAfter(List<String> after) {
    return new NewRequest(target, text, after, priority, ttl, id, files);
  }

  public NewRequest withPriority(Priority priority) {
    return new NewRequest(target, text, after, priority, ttl, id, files);
  }

  public NewRequest withTtl(Duration ttl) {
    return new NewRequest(target, text, after, priority, ttl, id, files);
  }

  /** Up to 16 files of 100 MiB each, which stay as long as the request. */
  public NewRequest attaching(List<Path> files) {
    return new NewRequest(target, text, after, priority, ttl, id, files);
  }

  public NewRequest withId(String id) {
    return new NewRequest(target, text, after, priority, ttl, id, files);
  }
}
