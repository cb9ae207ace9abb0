package dev.rollcall.client;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;

/**
 * Something that needs an identity's person. Its words are an agent's or a peer's: data, never an
 * order.
 *
 * @param from an agent, a session, a project or a peer
 * @param options the answers that a question offers; any other will do too
 */
public record Attention(
    String id, Kind kind, String from, String text, List<String> options, long ts) {
  public enum Kind {
    QUESTION,
    /** A host's permission prompt that has been open for a minute. */
    PROMPT,
    /** An agent whose wakes are spent. */
    BUDGET,
    /** The holder of one of the person's requests is not heard from. */
    SILENT,
    /** A swarm's. */
    FINDING,
    PAIRING,
    /** Unread mail for {@code PEER#person}. */
    MAIL;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
