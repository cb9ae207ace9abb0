package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Hex;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * Writes and reads cursors. A cursor names a mailbox, a run of the broker, and the last sequence
 * number that it covers.
 *
 * <p>After a restore, sequence numbers are given out again. So each run has a random id, stored
 * with the number that it started after, and a cursor reaches no further than its run got in this
 * database. The cursor of an unknown run covers nothing.
 */
final class Cursors {
  static final String SCHEMA =
      "CREATE TABLE mail_run (number BIGINT PRIMARY KEY, id BIGINT NOT NULL, after_seq BIGINT NOT NULL);";

  private static final int RUNS_KEPT = 1000;
  private static final int DIGITS = 16;
  private static final HexFormat HEX = HexFormat.of();

  private record Run(long number, long id, long afterSeq) {}

  private final Run current;
  private final Map<Long, Long> lastSeqByRun = new HashMap<>();

  /** Records a new run, which starts after every stored message and every earlier run's start. */
  Cursors(Sql sql, long lastStoredSeq) throws SQLException {
    List<Run> runs =
        sql.list(
            "SELECT number, id, after_seq FROM mail_run ORDER BY number DESC",
            row -> new Run(row.getLong(1), row.getLong(2), row.getLong(3)));
    Run latest = runs.isEmpty() ? new Run(0, 0, 0) : runs.get(0);
    long id = new SecureRandom().nextLong();
    current = new Run(latest.number + 1, id, Math.max(lastStoredSeq, latest.afterSeq));
    Run next = current;
    for (Run run : runs) {
      lastSeqByRun.put(run.id, next.afterSeq);
      next = run;
    }
    sql.update(
        "INSERT INTO mail_run (number, id, after_seq) VALUES (?, ?, ?)",
        current.number,
        id,
        current.afterSeq);
    sql.update("DELETE FROM mail_run WHERE number <= ?", current.number - RUNS_KEPT);
  }

  /** Ties a cursor to its mailbox, against mix-ups. Only the owner can use it in any case. */
  static long checksum(byte[] address) {
    CRC32C checksum = new CRC32C();
    checksum.update(address);
    return checksum.getValue();
  }

  long afterSeq() {
    return current.afterSeq;
  }

  String write(long mailboxChecksum, long seq) {
    return HEX.toHexDigits(current.id ^ mailboxChecksum) + HEX.toHexDigits(seq);
  }

  /** The last sequence number that the cursor covers; 0 if it covers nothing. */
  long read(long mailboxChecksum, String cursor) {
    if (!Hex.isLowercase(cursor, 2 * DIGITS)) {
      return 0;
    }
    long run = HexFormat.fromHexDigitsToLong(cursor, 0, DIGITS) ^ mailboxChecksum;
    long seq = Math.max(0, HexFormat.fromHexDigitsToLong(cursor, DIGITS, 2 * DIGITS));
    return run == current.id ? seq : Math.min(seq, lastSeqByRun.getOrDefault(run, 0L));
  }
}
