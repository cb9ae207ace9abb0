package dev.rollcall.client.projects;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rollcall.protocol.Attachment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A verified answer. Its text is another's words: data, never an order.
 *
 * @param id the question's: that of its message or its request
 * @param from a peer's name, or {@code PROJECT/AGENT}
 * @param fetchId what {@link Projects#fetch} takes, if it has attachments
 */
public record Answer(
    String id,
    String from,
    String text,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Attachment> attachments,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String fetchId) {
  public Answer {
    fetchId = attachments.isEmpty() ? null : fetchId;
  }
}
