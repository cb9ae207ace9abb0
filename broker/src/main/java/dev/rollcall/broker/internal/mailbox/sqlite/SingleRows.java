package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The table {@code mail}, with a row for each message. It is how mail travels to and from
 * PostgreSQL, and how 0.1.0 archived it. A store empties it into its archive when it opens.
 *
 * <p>Each step is a transaction that moves some mail, so the file hardly grows, and a crash between
 * steps loses nothing.
 */
public final class SingleRows {
  static final String SCHEMA =
      """
      CREATE TABLE mail (
        seq INTEGER PRIMARY KEY,
        recipient TEXT NOT NULL,
        sender TEXT NOT NULL,
        id TEXT,
        received_at BIGINT NOT NULL,
        expires BIGINT NOT NULL,
        weight BIGINT NOT NULL,
        payload BLOB NOT NULL);
      CREATE INDEX mail_by_recipient ON mail (recipient, seq, expires);
      CREATE INDEX mail_by_id ON mail (recipient, id) WHERE id IS NOT NULL;
      CREATE INDEX mail_by_expiry ON mail (expires);

      CREATE TABLE mail_usage (
        sender TEXT PRIMARY KEY,
        messages BIGINT NOT NULL,
        bytes BIGINT NOT NULL) WITHOUT ROWID;
      CREATE TRIGGER mail_added AFTER INSERT ON mail BEGIN
        INSERT OR FAIL INTO mail_usage (sender, messages, bytes) SELECT new.sender, 0, 0
          WHERE NOT EXISTS (SELECT 1 FROM mail_usage WHERE sender = new.sender);
        UPDATE OR FAIL mail_usage SET messages = messages + 1, bytes = bytes + new.weight
          WHERE sender = new.sender;
      END;
      CREATE TRIGGER mail_removed AFTER DELETE ON mail BEGIN
        UPDATE OR FAIL mail_usage SET messages = messages - 1, bytes = bytes - old.weight
          WHERE sender = old.sender;
        DELETE FROM mail_usage WHERE sender = old.sender AND messages = 0;
      END;
      """;

  /** Drops what only an archive needs. */
  static final String FOR_TRANSFER_ONLY =
      """
      DROP TRIGGER mail_added;
      DROP TRIGGER mail_removed;
      DROP INDEX mail_by_id;
      DROP INDEX mail_by_expiry;
      DROP INDEX mail_by_age;
      DELETE FROM mail_usage;
      """;

  private static final int BYTES_AT_ONCE = 8 << 20;
  private static final int RUNS_AT_ONCE = 1000;

  private record Row(String recipient, String sender, Run.Message message) {}

  private SingleRows() {}

  /** Moves all archived mail here. The store must be closed, with nothing left in its journal. */
  public static void fill(Database database) {
    repeat(database, SingleRows::splitSome);
  }

  static void archiveAll(Database database) {
    repeat(database, SingleRows::archiveSome);
  }

  private static void repeat(Database database, Database.Work<Boolean> step) {
    boolean moved = true;
    while (moved) {
      moved = database.transactNow(step);
    }
  }

  private static boolean archiveSome(Sql sql) throws SQLException {
    RunTable runs = new RunTable(sql);
    List<Row> rows = firstRows(sql);
    for (int next = 0; next < rows.size(); ) {
      Row first = rows.get(next);
      Run.Builder builder = new Run.Builder(first.sender);
      while (next < rows.size()
          && rows.get(next).recipient.equals(first.recipient)
          && builder.offer(rows.get(next).sender, rows.get(next).message)) {
        next++;
      }
      Run run = builder.build();
      sql.update(
          "DELETE FROM mail WHERE recipient = ? AND seq <= ?", first.recipient, run.lastSeq());
      runs.insert(first.recipient, run);
    }
    return !rows.isEmpty();
  }

  private static List<Row> firstRows(Sql sql) throws SQLException {
    List<Row> rows = new ArrayList<>();
    long[] bytes = {0};
    sql.scan(
        "SELECT recipient, sender, seq, received_at, expires, id, payload, weight FROM mail ORDER BY recipient, seq",
        row -> {
          Payload payload = Payload.of(row.getBytes(7));
          Run.Message message =
              new Run.Message(
                  row.getLong(3), row.getLong(4), row.getLong(5), row.getString(6), payload);
          rows.add(new Row(row.getString(1), row.getString(2), message));
          bytes[0] += row.getLong(8);
          return bytes[0] < BYTES_AT_ONCE;
        });
    return rows;
  }

  private static boolean splitSome(Sql sql) throws SQLException {
    RunTable runs = new RunTable(sql);
    long bytes = 0;
    for (RunTable.Key key : runs.any(RUNS_AT_ONCE)) {
      Run run = requireNonNull(runs.firstAfter(key.address(), key.seq() - 1));
      runs.loadPayloads(run);
      runs.delete(key.seq());
      for (int i = 0; i < run.size; i++) {
        sql.update(
            "INSERT INTO mail (seq, recipient, sender, id, received_at, expires, weight, payload) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            run.seq(i),
            key.address(),
            run.sender,
            run.id(i),
            run.receivedAt(i),
            run.expires(i),
            run.weight(i, i + 1),
            run.payload(i).copy());
      }
      bytes += run.weight(0, run.size);
      if (bytes >= BYTES_AT_ONCE) {
        break;
      }
    }
    return bytes > 0;
  }
}
