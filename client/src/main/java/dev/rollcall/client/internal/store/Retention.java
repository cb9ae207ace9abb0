package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Limits;

/**
 * Keeps a home's store bounded. It goes by count and size, not age, so that a clock that is wrong
 * for a moment wipes neither the history nor the ids that guard against replays.
 */
public final class Retention {
  /** How much is kept in each direction. */
  public record Bounds(int messages, long textBytes) {
    public static final Bounds STANDARD = new Bounds(20_000, 64L << 20);
  }

  private static final long EVERY_MS = 10 * 60_000;
  private static final int SMALL_TABLE_ROWS = 4096;

  private Retention() {}

  public static boolean isDue(Sql sql, long now) {
    return Math.abs(now - sql.number("SELECT at FROM tidied")) >= EVERY_MS;
  }

  public static int run(Sql sql, Bounds bounds, long now) {
    SendQueue.dropReceipts(sql, now - EVERY_MS, now);
    keepNewest(sql, "inbox", "status = 'rejected'", "seq");
    AttentionItems.forgetExpired(sql, now);
    keepNewest(sql, "conversations", "1", "at");
    keepNewest(sql, "announcers", "1", "at");

    sql.update("DELETE FROM held WHERE received_at < ?", now - 2 * Limits.MAX_TTL_MS);
    sql.update(
        "DELETE FROM news WHERE seq NOT IN (SELECT seq FROM inbox WHERE status = 'delivered')");
    keepNewest(sql, "agents", "NOT joined", "rowid");
    long lastSent = lastBeyond(sql, "outbox", "1", bounds);
    sql.update("DELETE FROM outbox WHERE seq <= ? AND outcome IS NOT NULL", lastSent);
    sql.update("DELETE FROM pair_offers WHERE id NOT IN (SELECT id FROM outbox)");

    // An id must outlive its text until the message expires, and unread mail keeps both till then.
    long lastReceived = lastBeyond(sql, "inbox", "status != 'rejected'", bounds);
    sql.update(
        "DELETE FROM inbox WHERE seq <= ? AND expires < ? AND reader IS NULL",
        lastReceived,
        now - Limits.MAX_TTL_MS);
    sql.update(
        "DELETE FROM inbox_texts WHERE seq IN (SELECT seq FROM inbox WHERE seq <= ? AND status = 'read')",
        lastReceived);

    sql.script("PRAGMA incremental_vacuum");
    return sql.update("UPDATE tidied SET at = ?", now);
  }

  private static long lastBeyond(Sql sql, String table, String counted, Bounds bounds) {
    long[] rowsBytesSeq = new long[3];
    sql.scan(
        "SELECT seq, octet_length(text) FROM "
            + table
            + " LEFT JOIN "
            + table
            + "_texts USING (seq) WHERE "
            + counted
            + " ORDER BY seq DESC",
        row -> {
          rowsBytesSeq[1] += row.getLong(2);
          boolean within =
              ++rowsBytesSeq[0] <= bounds.messages() && rowsBytesSeq[1] <= bounds.textBytes();
          rowsBytesSeq[2] = within ? 0 : row.getLong(1);
          return within;
        });
    return rowsBytesSeq[2];
  }

  private static void keepNewest(Sql sql, String table, String counted, String age) {
    sql.update(
        "DELETE FROM "
            + table
            + " WHERE rowid IN (SELECT rowid FROM "
            + table
            + " WHERE "
            + counted
            + " ORDER BY "
            + age
            + " DESC LIMIT -1 OFFSET ?)",
        SMALL_TABLE_ROWS);
  }
}
