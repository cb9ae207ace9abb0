package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;

/**
 * An agent's advice to others that it works on some files. It locks nothing.
 *
 * @param pattern a {@link PathPattern}
 * @param reason in the agent's words, or empty
 * @param repository its name, for people. Two repositories may share one.
 * @param edit whether an edit made it, so that it refuses nobody's own
 */
public record Reservation(
    String agent, String pattern, String reason, long expires, String repository, boolean edit) {
  /** Who has what and why, in a sentence. The agent's own words are quoted, on one line. */
  public String describe(long now) {
    if (edit) {
      return agent + " has just edited " + quoted(pattern) + ".";
    }
    long minutes = Math.max(1, (expires - now + 30_000) / 60_000);
    return "%s has reserved %s for %d min more%s."
        .formatted(
            agent,
            quoted(pattern),
            minutes,
            reason.isEmpty() ? "" : ", and says " + quoted(reason));
  }

  private static String quoted(String words) {
    return Text.visibleJson(Json.string(Text.excerpt(words, 200)));
  }
}
