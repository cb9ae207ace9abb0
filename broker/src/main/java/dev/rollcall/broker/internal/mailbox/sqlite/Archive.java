package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The table {@code mail}: a row for each message that stayed unread for a while. */
final class Archive {
  /**
   * Triggers keep {@code mail_usage}, so that starting and checking a quota need no scan. {@code OR
   * FAIL} spares SQLite a copy of every page that a statement touches; a failure undoes the whole
   * batch in any case.
   */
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

  private record Removed(String recipient, long weight) {}

  private final Sql sql;
  private long messages;
  private long bytes;

  Archive(Sql sql) throws SQLException {
    this.sql = sql;
    messages = sql.number("SELECT sum(messages) FROM mail_usage");
    bytes = sql.number("SELECT sum(bytes) FROM mail_usage");
  }

  long messages() {
    return messages;
  }

  long bytes() {
    return bytes;
  }

  long bytesFrom(SenderUsage sender) throws SQLException {
    return sql.number("SELECT bytes FROM mail_usage WHERE sender = ?", sender.key);
  }

  Map<String, Long> bytesBySender() throws SQLException {
    Map<String, Long> all = new HashMap<>();
    sql.scan(
        "SELECT sender, bytes FROM mail_usage",
        row -> all.put(row.getString("sender"), row.getLong("bytes")) == null);
    return all;
  }

  long lastSeq() throws SQLException {
    return sql.number("SELECT max(seq) FROM mail");
  }

  /** Tells a mailbox how much it has here, and when that starts to expire. */
  void summarize(Mailbox mailbox) throws SQLException {
    mailbox.archived = 0;
    if (messages > 0) {
      sql.scan(
          "SELECT count(*), min(expires) FROM mail WHERE recipient = ? HAVING count(*) > 0",
          row -> {
            mailbox.archived = row.getInt(1);
            mailbox.earliestExpiry = Math.min(mailbox.earliestExpiry, row.getLong(2));
            return false;
          },
          mailbox.address);
    }
  }

  void add(JournalEntry mail) throws SQLException {
    sql.update(
        "INSERT OR FAIL INTO mail (seq, recipient, sender, id, received_at, expires, weight, payload) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        mail.seq,
        mail.mailbox.address,
        mail.sender.key,
        mail.id,
        mail.receivedAt,
        mail.expires,
        mail.weight(),
        mail.payload().copy());
    mail.mailbox.archived++;
    messages++;
    bytes += mail.weight();
  }

  boolean has(Mailbox mailbox, SenderUsage sender, String id) throws SQLException {
    String query = "SELECT count(*) FROM mail WHERE recipient = ? AND id = ? AND sender = ?";
    return mailbox.archived > 0 && sql.number(query, mailbox.address, id, sender.key) > 0;
  }

  void read(Mailbox mailbox, Page.Builder page, long now) throws SQLException {
    if (mailbox.archived > 0) {
      sql.scan(
          "SELECT seq, payload, received_at FROM mail WHERE recipient = ? AND seq > ? AND expires >= ? ORDER BY seq",
          row -> page.offer(row.getLong(1), Payload.of(row.getBytes(2)), row.getLong(3)),
          mailbox.address,
          mailbox.removedThrough,
          now);
    }
  }

  void removeAcknowledged(Mailbox mailbox) throws SQLException {
    removeFrom(mailbox, "recipient = ? AND seq <= ?", mailbox.removedThrough);
  }

  void removeOne(Mailbox mailbox, long seq) throws SQLException {
    removeFrom(mailbox, "recipient = ? AND seq = ?", seq);
  }

  void removeOldest(Mailbox mailbox, int count) throws SQLException {
    removeFrom(
        mailbox, "seq IN (SELECT seq FROM mail WHERE recipient = ? ORDER BY seq LIMIT ?)", count);
  }

  void removeExpired(Mailbox mailbox, long now) throws SQLException {
    removeFrom(mailbox, "recipient = ? AND expires < ?", now);
    summarize(mailbox);
  }

  /** Removes expired mail from any mailboxes, and returns the recipient of each message. */
  List<Address> removeExpired(long now, int limit) throws SQLException {
    return remove("seq IN (SELECT seq FROM mail WHERE expires < ? LIMIT ?)", now, limit).stream()
        .map(removed -> Address.parse(removed.recipient))
        .toList();
  }

  private void removeFrom(Mailbox mailbox, String condition, long value) throws SQLException {
    if (mailbox.archived > 0) {
      mailbox.archived -= remove(condition, mailbox.address, value).size();
    }
  }

  private List<Removed> remove(String condition, Object... arguments) throws SQLException {
    List<Removed> rows =
        sql.list(
            "DELETE FROM mail WHERE " + condition + " RETURNING recipient, weight",
            row -> new Removed(row.getString(1), row.getLong(2)),
            arguments);
    messages -= rows.size();
    rows.forEach(row -> bytes -= row.weight);
    return rows;
  }
}
