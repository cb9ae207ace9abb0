package dev.rollcall.client;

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
  public Presence presence() {
    return Presence.after(ageMs);
  }
}
