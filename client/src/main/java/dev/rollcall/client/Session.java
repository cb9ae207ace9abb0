package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A listed session, from its verified announcement. Its words are its owner's, who may be a
 * stranger.
 *
 * @param state {@code LIVE} or {@code AWAY}; {@link #presence} also tells stale from away
 * @param host the program that the agent runs in
 */
public record Session(
    String sessionId,
    Presence state,
    long ageMs,
    String cwd,
    String gitRoot,
    String summary,
    @Nullable String host,
    @Nullable String branch,
    boolean wakeable) {
  private static final int SHORT_ID = 8;

  /** Whether this is its id or, if that is a UUID, at least the first 8 digits of it. */
  public boolean goesBy(String id) {
    return sessionId.equals(id)
        || (id.length() >= SHORT_ID && sessionId.startsWith(id) && Address.isUuid(sessionId));
  }

  /** The shortest id that it goes by, and none of the same peer's other sessions does. */
  public String shortId(List<Session> siblings) {
    int length = SHORT_ID;
    for (Session other : siblings) {
      int differsAt = Arrays.mismatch(sessionId.toCharArray(), other.sessionId.toCharArray());
      length = Math.max(length, differsAt + 1);
    }
    return Address.isUuid(sessionId) && length < sessionId.length()
        ? sessionId.substring(0, length)
        : sessionId;
  }

  public Presence presence() {
    return Presence.after(ageMs);
  }
}
