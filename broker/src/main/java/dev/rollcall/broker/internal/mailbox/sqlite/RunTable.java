package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.storage.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table {@code mail_archive}: a row for each {@link Run}, under its last sequence number. */
final class RunTable {
  /**
   * A mailbox is a number here, since a small index has few pages for a commit to write. Triggers
   * keep {@code mail_usage}, so that starting and checking a quota need no scan. {@code OR FAIL}
   * spares SQLite a copy of every page that a statement touches; a failure undoes the whole batch
   * in any case.
   */
  static final String SCHEMA =
      """
      CREATE TABLE mail_box (number INTEGER PRIMARY KEY, address TEXT NOT NULL UNIQUE);
      CREATE TABLE mail_archive (
        seq INTEGER PRIMARY KEY,
        box BIGINT NOT NULL,
        sender TEXT NOT NULL,
        messages BIGINT NOT NULL,
        weight BIGINT NOT NULL,
        earliest_expiry BIGINT NOT NULL,
        lasting_since BIGINT,
        headers BLOB NOT NULL,
        payloads BLOB NOT NULL);
      CREATE INDEX mail_archive_by_box ON mail_archive (box, seq, earliest_expiry, messages);
      CREATE INDEX mail_archive_by_expiry ON mail_archive (earliest_expiry);
      CREATE INDEX mail_archive_by_age ON mail_archive (lasting_since)
        WHERE lasting_since IS NOT NULL;
      CREATE TRIGGER mail_archive_added AFTER INSERT ON mail_archive BEGIN
        INSERT OR FAIL INTO mail_usage (sender, messages, bytes) SELECT new.sender, 0, 0
          WHERE NOT EXISTS (SELECT 1 FROM mail_usage WHERE sender = new.sender);
        UPDATE OR FAIL mail_usage
          SET messages = messages + new.messages, bytes = bytes + new.weight
          WHERE sender = new.sender;
      END;
      CREATE TRIGGER mail_archive_removed AFTER DELETE ON mail_archive BEGIN
        UPDATE OR FAIL mail_usage
          SET messages = messages - old.messages, bytes = bytes - old.weight
          WHERE sender = old.sender;
        DELETE FROM mail_usage WHERE sender = old.sender AND messages = 0;
        DELETE FROM mail_box WHERE number = old.box
          AND NOT EXISTS (SELECT 1 FROM mail_archive WHERE box = old.box);
      END;
      """;

  private static final String OF_MAILBOX = "box = (SELECT number FROM mail_box WHERE address = ?)";
  private static final String AFTER =
      " FROM mail_archive WHERE " + OF_MAILBOX + " AND seq > ? ORDER BY seq";
  private static final String HEADERS_AFTER = "SELECT sender, messages, headers" + AFTER;
  private static final String WHOLE_AFTER = "SELECT sender, messages, headers, payloads" + AFTER;

  /** Names a run. */
  record Key(String address, long seq) {}

  record Totals(int messages, long earliestExpiry) {}

  private final Sql sql;

  RunTable(Sql sql) {
    this.sql = sql;
  }

  void insert(String address, Run run) throws SQLException {
    long box = sql.number("SELECT number FROM mail_box WHERE address = ?", address);
    if (box == 0) {
      box = sql.number("INSERT INTO mail_box (address) VALUES (?) RETURNING number", address);
    }
    sql.update(
        "INSERT OR FAIL INTO mail_archive (seq, box, sender, messages, weight, earliest_expiry, lasting_since, headers, payloads) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.lastSeq(),
        box,
        run.sender,
        run.size,
        run.weight(0, run.size),
        run.earliestExpiry(),
        run.lastingSince(),
        run.headers(),
        run.payloads);
  }

  void delete(long lastSeq) throws SQLException {
    sql.update("DELETE FROM mail_archive WHERE seq = ?", lastSeq);
  }

  /** Visits a mailbox's runs that end after {@code seq}, for as long as the visitor wants. */
  void scanHeaders(String address, long seq, Predicate<Run> visitor) throws SQLException {
    sql.scan(HEADERS_AFTER, row -> visitor.test(run(row)), address, seq);
  }

  /** The same, with their payloads. */
  void scan(String address, long seq, Predicate<Run> visitor) throws SQLException {
    sql.scan(
        WHOLE_AFTER,
        row -> {
          Run run = run(row);
          run.payloads = row.getBytes(4);
          return visitor.test(run);
        },
        address,
        seq);
  }

  /** A mailbox's first run that ends after {@code seq}. */
  @Nullable Run firstAfter(String address, long seq) throws SQLException {
    return sql.first(HEADERS_AFTER, RunTable::run, address, seq).orElse(null);
  }

  void loadPayloads(Run run) throws SQLException {
    if (run.payloads == null) {
      String query = "SELECT payloads FROM mail_archive WHERE seq = ?";
      run.payloads = sql.first(query, row -> row.getBytes(1), run.lastSeq()).orElseThrow();
    }
  }

  /** Null if the mailbox has no run. */
  @Nullable Totals totals(String address) throws SQLException {
    return sql.first(
            "SELECT sum(messages), min(earliest_expiry) FROM mail_archive WHERE "
                + OF_MAILBOX
                + " HAVING count(*) > 0",
            row -> new Totals(row.getInt(1), row.getLong(2)),
            address)
        .orElse(null);
  }

  List<Key> withExpired(String address, long now) throws SQLException {
    return keys("address = ? AND earliest_expiry < ?", address, now);
  }

  List<Key> withExpired(long now, int limit) throws SQLException {
    return keys("earliest_expiry < ? ORDER BY earliest_expiry LIMIT ?", now, limit);
  }

  List<Key> from(String sender, int limit) throws SQLException {
    return keys("sender = ? LIMIT ?", sender, limit);
  }

  List<Key> any(int limit) throws SQLException {
    return keys("true LIMIT ?", limit);
  }

  /** Visits the runs with lasting mail from before a time, oldest first, with their addresses. */
  void scanLasting(@Nullable String sender, long before, BiPredicate<String, Run> visitor)
      throws SQLException {
    sql.scan(
        """
        SELECT sender, messages, headers, address FROM mail_archive JOIN mail_box ON number = box
        WHERE lasting_since < ? AND sender = coalesce(?, sender) ORDER BY lasting_since, seq""",
        row -> visitor.test(row.getString(4), run(row)),
        before,
        sender);
  }

  long lastSeq() throws SQLException {
    return sql.number("SELECT max(seq) FROM mail_archive");
  }

  long messages() throws SQLException {
    return sql.number("SELECT sum(messages) FROM mail_usage");
  }

  long bytes() throws SQLException {
    return sql.number("SELECT sum(bytes) FROM mail_usage");
  }

  long bytesFrom(String sender) throws SQLException {
    return sql.number("SELECT bytes FROM mail_usage WHERE sender = ?", sender);
  }

  Map<String, Long> bytesBySender() throws SQLException {
    Map<String, Long> all = new HashMap<>();
    sql.scan(
        "SELECT sender, bytes FROM mail_usage",
        row -> all.put(row.getString("sender"), row.getLong("bytes")) == null);
    return all;
  }

  private List<Key> keys(String condition, Object... arguments) throws SQLException {
    return sql.list(
        "SELECT address, seq FROM mail_archive JOIN mail_box ON number = box WHERE " + condition,
        row -> new Key(row.getString(1), row.getLong(2)),
        arguments);
  }

  private static Run run(ResultSet row) throws SQLException {
    return new Run(row.getString(1), row.getInt(2), row.getBytes(3));
  }
}
