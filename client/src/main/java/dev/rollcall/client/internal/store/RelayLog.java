package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RelayUrl;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * What a home knows of each relay: when it started, and how much of the queue it has taken since.
 */
public record RelayLog(Store store, LongSupplier clock) implements Relays.Silences {
  /** The last turn that a relay took, in the run of that relay which this home last noticed. */
  public record Progress(long sentThrough, long run) {}

  private static final long SILENCE_REMEMBERED_MS = 60_000;

  // Two clocks tick a little differently. More drift than this only costs a needless resend.
  private static final long DRIFT_MS = 100;

  /** Compares a relay's uptime with what we knew. If it restarted, it is sent everything again. */
  public void sawUptime(RelayUrl relay, long uptimeMs, long askedAt, long answeredAt) {
    long earliestStart = askedAt - uptimeMs;
    long latestStart = answeredAt - uptimeMs;
    long knownStart =
        store.read(sql -> sql.number("SELECT started_by FROM relays WHERE url = ?", relay));
    // A start that moved back means that our clock did, which could hide a restart as well.
    if (earliestStart > knownStart + DRIFT_MS || latestStart < knownStart - DRIFT_MS) {
      boolean restarted = earliestStart > knownStart || latestStart < knownStart - Limits.LIVE_MS;
      note(
          sql ->
              sql.update(
                  """
                  INSERT INTO relays (url, started_by) VALUES (?1, ?2)
                  ON CONFLICT DO UPDATE SET started_by = ?2, run = run + ?3, sent_through = iif(?3, 0, sent_through)
                  """,
                  relay,
                  latestStart,
                  restarted));
    }
  }

  public static Progress progress(Sql sql, RelayUrl relay) {
    return sql.first(
            "SELECT sent_through, run FROM relays WHERE url = ?",
            row -> new Progress(row.getLong("sent_through"), row.getLong("run")),
            relay)
        .orElse(new Progress(0, 0));
  }

  /** Has no effect if a restart was noticed meanwhile. */
  public static int advance(Sql sql, RelayUrl relay, Progress reached) {
    return sql.update(
        """
        INSERT INTO relays (url, sent_through) VALUES (?1, ?2)
        ON CONFLICT DO UPDATE SET sent_through = max(sent_through, ?2) WHERE run = ?3
        """,
        relay,
        reached.sentThrough(),
        reached.run());
  }

  @Override
  public boolean isSilent(RelayUrl relay) {
    long since = store.read(sql -> sql.number("SELECT silent_at FROM relays WHERE url = ?", relay));
    return Math.abs(clock.getAsLong() - since) < SILENCE_REMEMBERED_MS;
  }

  @Override
  public void setSilent(RelayUrl relay, boolean silent) {
    long since = silent ? clock.getAsLong() : 0;
    note(
        sql ->
            sql.update(
                "INSERT INTO relays (url, silent_at) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET silent_at = ?2",
                relay,
                since));
  }

  /** The relay's answer is good without the note, and the next one is noted instead. */
  private void note(Function<Sql, Integer> change) {
    Afterwards.attempt(() -> store.commit(change));
  }
}
