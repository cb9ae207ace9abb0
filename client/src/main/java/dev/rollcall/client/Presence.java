package dev.rollcall.client;

import dev.rollcall.protocol.Limits;
import java.util.Locale;

/** What the roster says of a session. */
public enum Presence {
  /** Heard from in the last 90 seconds. */
  LIVE,
  /** Asleep, cut off or crashed: nobody can tell which. */
  AWAY,
  /** Away for a day or more. */
  STALE,
  /** Not in the roster: it never announced itself, it ended, or three days passed. */
  UNLISTED,
  /** No relay could be asked. */
  UNKNOWN;

  /** The presence of a session that was last heard from this long ago. */
  public static Presence after(long ageMs) {
    if (ageMs < Limits.LIVE_MS) {
      return LIVE;
    }
    if (ageMs < Limits.STALE_MS) {
      return AWAY;
    }
    return ageMs < Limits.AWAY_RETAIN_MS ? STALE : UNLISTED;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
