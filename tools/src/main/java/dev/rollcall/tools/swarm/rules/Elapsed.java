package dev.rollcall.tools.swarm.rules;

import dev.rollcall.protocol.swarm.ControllerState.Count;
import dev.rollcall.tools.cli.Units;

/** Time as the controller measures it: from the event that started it, never in passes. */
final class Elapsed {
  static final long MINUTE = 60_000;

  /** Absorbs a scheduler's jitter. */
  private static final long SLACK = 30_000;

  private static final long START_LIFETIME = 24 * 60 * MINUTE;

  private Elapsed() {}

  static boolean reached(long elapsedMs, long limitMs) {
    return left(elapsedMs, limitMs) <= 0;
  }

  /** How long until the limit is reached. A limit below two minutes has less slack. */
  static long left(long elapsedMs, long limitMs) {
    return limitMs - Math.min(SLACK, limitMs / 4) - elapsedMs;
  }

  /** To the second below an hour, since with the slack "1 min" may have reached a limit of two. */
  static String words(long ms) {
    long seconds = ms / 1000 % 60;
    return Units.age(ms)
        + (ms > MINUTE && ms < 60 * MINUTE && seconds > 0 ? " " + seconds + " s" : "");
  }

  /** Why a limit counts as reached. */
  static String past(long elapsedMs, long limitMs) {
    return words(elapsedMs)
        + "; the limit is "
        + words(limitMs)
        + (elapsedMs < limitMs ? ", less 30 s of slack" : "");
  }

  static int ticks(long elapsedMs) {
    return (int) ((elapsedMs + SLACK) / MINUTE) + 1;
  }

  static Count begin(long now) {
    return counted(0, now);
  }

  /** The time that a count stands for. Without its start, each tick is taken for a minute. */
  static long of(Count count) {
    return count.startedAt() == 0
        ? (count.ticks() - 1) * MINUTE
        : count.observedAt() - count.startedAt();
  }

  /**
   * The count after one more eligible observation.
   *
   * @param freeSince when the latest hold ended, which may be one that no pass saw
   */
  static Count advance(Count stored, long freeSince, long now) {
    Count count = expire(stored, now);
    boolean running = !count.held() && count.startedAt() != 0;
    long gained = running ? Math.max(0, now - Math.max(count.observedAt(), freeSince)) : 0;
    return counted(of(count) + gained, now);
  }

  static Count hold(Count stored, long now) {
    Count count = expire(stored, now);
    return new Count(count.ticks(), count.startedAt(), count.observedAt(), true);
  }

  private static Count expire(Count count, long now) {
    return now - count.observedAt() < START_LIFETIME
        ? count
        : new Count(count.ticks(), 0, count.observedAt(), count.held());
  }

  private static Count counted(long elapsedMs, long now) {
    return new Count(ticks(elapsedMs), now - elapsedMs, now, false);
  }
}
