package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What this home sent, and how each message ended. */
public final class Outbox {
  /** A sent message; {@code family} is the id of the first message that it replaces, or its own. */
  public record Entry(
      String id,
      String family,
      String session,
      Address to,
      String kind,
      @Nullable String text,
      @Nullable String inReplyTo,
      long ts,
      long expires,
      Status status,
      @Nullable String reason,
      @Nullable String replacedBy,
      @Nullable String label,
      boolean question,
      boolean urgent,
      List<Attachment> attachments) {}

  private static final String SELECT =
      """
      SELECT id, coalesce(replaces, id) AS family, session, outbox.recipient, kind, text, in_reply_to, ts,
             outbox.expires, coalesce(outcome, stage) AS status, reason, replaced_by, label, question,
             urgent, attachments
      FROM outbox LEFT JOIN outbox_texts USING (seq) LEFT JOIN transit USING (id)
      """;

  private Outbox() {}

  public static void add(Sql sql, Envelope envelope, Content content, @Nullable String label) {
    Content.Note note = content instanceof Content.Note text ? text : null;
    sql.update(
        """
        INSERT INTO outbox (id, replaces, session, recipient, kind, in_reply_to, ts, expires, label, question,
                            attachments, urgent)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, nullif(?11, ''), ?12)
        """,
        envelope.id(),
        note == null ? null : note.replaces(),
        envelope.from().sessionId(),
        envelope.to(),
        content.kind(),
        note == null ? null : note.inReplyTo(),
        envelope.ts(),
        envelope.expires(),
        label,
        note != null && note.question(),
        note == null ? null : Attachment.toText(note.attachments()),
        note != null && note.urgent());
    if (note != null) {
      sql.update(
          "INSERT INTO outbox_texts (seq, text) VALUES (last_insert_rowid(), ?)", note.text());
    }
    if (note != null && note.replaces() != null) {
      sql.update(
          "UPDATE outbox SET replaced_by = ?1 WHERE (id = ?2 OR replaces = ?2) AND id != ?1 AND replaced_by IS NULL",
          envelope.id(),
          note.replaces());
    }
  }

  public static boolean has(Sql sql, String id) {
    return sql.number("SELECT 1 FROM outbox WHERE id = ?", id) == 1;
  }

  /** What this home called its recipient, while no relay has taken it. */
  public static Optional<String> labelIfPending(Sql sql, String id) {
    return sql.text(
        "SELECT label FROM outbox JOIN transit USING (id) WHERE id = ? AND stage = 'pending' AND label IS NOT NULL",
        id);
  }

  public static Optional<Entry> find(Sql sql, String id) {
    return sql.first(SELECT + "WHERE id = ?", Outbox::entry, id);
  }

  /** At most two, which is enough to tell that a prefix is ambiguous. */
  public static List<Entry> startingWith(Sql sql, String prefix) {
    return sql.list(SELECT + "WHERE id BETWEEN ?1 AND ?1 || 'g' LIMIT 2", Outbox::entry, prefix);
  }

  public static List<Entry> unread(Sql sql) {
    return sql.list(
        SELECT
            + "WHERE outcome IS NOT 'read' AND replaced_by IS NULL AND (outcome IS NULL OR text IS NOT NULL) ORDER BY outbox.seq",
        Outbox::entry);
  }

  public static long countExpired(Sql sql, Address to) {
    return sql.number(
        "SELECT count(*) FROM outbox WHERE recipient = ? AND outcome = 'expired' AND replaced_by IS NULL",
        to);
  }

  /** Newest first. */
  public static List<Entry> search(Sql sql, Search search) {
    String query =
        SELECT
            + "WHERE text IS NOT NULL AND (?1 IS NULL OR substr(outbox.recipient, 1, 64)"
            + Search.IS_ITS_DEVICE
            + ") ORDER BY outbox.seq DESC";
    return search.run(sql, query, "label", Outbox::entry);
  }

  /** Ends a message's journey. */
  public static void settle(Sql sql, String id, Status outcome, @Nullable String reason) {
    settle(sql, List.of(id), outcome, reason);
  }

  /**
   * Marks the unread ones of these messages to a key as read, with those that replace them or that
   * they replace. Returns those of them that had been given up.
   */
  public static List<String> markRead(Sql sql, List<String> ids, Pubkey recipient) {
    List<String> read = new ArrayList<>();
    List<String> givenUp = new ArrayList<>();
    sql.scan(
        """
        SELECT kin.id, kin.outcome IS NOT NULL AS ended
        FROM json_each(?) CROSS JOIN outbox AS one ON one.id = value JOIN outbox AS kin
          ON kin.id = coalesce(one.replaces, one.id) OR kin.replaces = coalesce(one.replaces, one.id)
        WHERE substr(one.recipient, 1, 64) = ? AND one.outcome IS NOT 'read'
        """,
        row -> {
          String id = row.getString("id");
          if (row.getBoolean("ended")) {
            givenUp.add(id);
          }
          return read.add(id);
        },
        Sql.each(ids),
        recipient);
    settle(sql, read, Status.READ, null);
    return givenUp;
  }

  private static void settle(Sql sql, List<String> ids, Status outcome, @Nullable String reason) {
    String each = Sql.each(ids);
    sql.update(
        "UPDATE outbox SET outcome = ?, reason = ? WHERE id IN (SELECT value FROM json_each(?))",
        outcome,
        reason,
        each);
    sql.update("DELETE FROM transit WHERE id IN (SELECT value FROM json_each(?))", each);
  }

  private static Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        row.getString("id"),
        row.getString("family"),
        row.getString("session"),
        Address.parse(row.getString("recipient")),
        row.getString("kind"),
        row.getString("text"),
        row.getString("in_reply_to"),
        row.getLong("ts"),
        row.getLong("expires"),
        Status.parse(row.getString("status")),
        row.getString("reason"),
        row.getString("replaced_by"),
        row.getString("label"),
        row.getBoolean("question"),
        row.getBoolean("urgent"),
        Attachment.listIn(row.getString("attachments")));
  }
}
