package dev.rollcall.client.internal.store;

import dev.rollcall.client.Message;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Peers;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What this home received, and the receipts that it owes. A message and its replacements are one
 * family, which is reserved and read as one, so that only one of them is handed over.
 */
public final class Inbox {
  /** A stored message; the recipient is a session of this home. */
  public record Entry(
      long seq,
      String id,
      Address from,
      String peer,
      String session,
      String kind,
      @Nullable String text,
      @Nullable String inReplyTo,
      long ts,
      long expires,
      long receivedAt,
      Status status,
      String family,
      boolean question,
      boolean urgent,
      List<Attachment> attachments) {}

  /** Messages that stand alike, of which one mailbox is owed word. */
  public record Owed(
      Address receipts, Status status, @Nullable String reason, List<String> ids, String seqs) {}

  private static final String SELECT =
      """
      SELECT seq, coalesce(broadcast, id) AS id, sender_key, sender_session, peer, session, kind, text, in_reply_to, ts, expires,
             received_at, status, coalesce(replaces, id) AS family, question IS NOT NULL AS question,
             urgent, attachments
      FROM inbox LEFT JOIN inbox_texts USING (seq)
      """;
  // As much as a full mailbox of the longest texts.
  private static final long UNREAD_BYTES_PER_SENDER = 1024L * Limits.TEXT_BYTES;

  /** What was sent again to a mailbox that has the first, or an earlier repeat. */
  private static final String IS_REPEAT =
      """
      (replaces IS NOT NULL AND EXISTS (SELECT 1 FROM inbox kin
        WHERE (kin.id = inbox.replaces OR (kin.replaces = inbox.replaces AND kin.seq < inbox.seq))
          AND kin.sender_key = inbox.sender_key AND kin.session = inbox.session AND kin.seq IN (SELECT seq FROM inbox_texts)))
      """;

  private Inbox() {}

  public static boolean has(Sql sql, Envelope envelope) {
    return sql.number(
            "SELECT 1 FROM inbox WHERE sender_key = ? AND id = ?",
            envelope.from().pubkey(),
            envelope.id())
        == 1;
  }

  /**
   * Returns whether the message came before. It is then answered with the current receipt, which
   * heals a lost one, and at the mailbox that this copy names, since its home may have moved.
   */
  public static boolean oweAgain(Sql sql, Envelope envelope, Address receipts) {
    return sql.update(
            "UPDATE inbox SET owed = kind NOT IN ('goodbye', 'notice'), receipts = ? WHERE sender_key = ? AND id = ?",
            receipts,
            envelope.from().pubkey(),
            envelope.id())
        > 0;
  }

  public static void answerAt(Sql sql, Envelope envelope, Address receipts) {
    sql.update(
        "UPDATE inbox SET receipts = ? WHERE sender_key = ? AND id = ?",
        receipts,
        envelope.from().pubkey(),
        envelope.id());
  }

  /** Either of a family may come first. The later one shares the earlier one's fate. */
  public static void addText(
      Sql sql, Envelope envelope, String peer, Content.Note note, Address receipts, long now) {
    Pubkey sender = envelope.from().pubkey();
    sql.update(
        """
        INSERT INTO inbox (id, sender_key, sender_session, peer, session, kind, in_reply_to, ts, expires, received_at,
                           replaces, receipts, attachments, urgent, question, owed, status, reader)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, nullif(?13, ''), ?14, iif(?15, 'open', NULL), 1,
          coalesce((SELECT status FROM inbox WHERE (id = ?11 OR replaces = coalesce(?11, ?1)) AND sender_key = ?2 AND status != 'rejected'), 'delivered'),
          (SELECT reader FROM inbox WHERE (id = ?11 OR replaces = coalesce(?11, ?1)) AND sender_key = ?2 AND status != 'rejected'))
        """,
        envelope.id(),
        sender,
        envelope.from().sessionId(),
        peer,
        envelope.to().sessionId(),
        note.kind(),
        note.inReplyTo(),
        envelope.ts(),
        envelope.expires(),
        now,
        note.replaces() == null ? null : familyOf(sql, sender, note.replaces()),
        receipts,
        Attachment.toText(note.attachments()),
        note.urgent(),
        note.question());
    keepText(sql, note.text());
  }

  /** Stores the text of the row that was added last. */
  public static void keepText(Sql sql, String text) {
    sql.update("INSERT INTO inbox_texts (seq, text) VALUES (last_insert_rowid(), ?)", text);
  }

  /** Stores something unread that is no text: a goodbye or a pairing request. */
  public static void addUnread(
      Sql sql, Envelope envelope, String peer, String kind, @Nullable String text, long now) {
    insert(sql, envelope, peer, kind, text, null, Status.DELIVERED, null, now);
  }

  /** Keeps only the id and what to answer. */
  public static void addSettled(
      Sql sql, Envelope envelope, String kind, Status status, @Nullable String reason, long now) {
    insert(sql, envelope, "", kind, null, null, status, reason, now);
  }

  /** Returns whether the notice is new. */
  public static boolean addNotice(
      Sql sql, Address mailbox, String id, String text, @Nullable String about, long now) {
    Envelope local =
        new Envelope(
            id, Address.homeOf(mailbox.pubkey()), mailbox, now, now + Limits.MAX_TTL_MS, "");
    boolean isNew = !has(sql, local);
    if (isNew) {
      insert(
          sql,
          local,
          Peers.SELF,
          Message.Kind.NOTICE.toString(),
          text,
          about,
          Status.DELIVERED,
          null,
          now);
    }
    return isNew;
  }

  /** Adds nothing if this home has had a notice on that topic. */
  public static boolean addNoticeOnce(
      Sql sql, Address mailbox, String topic, String text, long now) {
    return addNotice(sql, mailbox, Hex.sha256(topic).substring(0, 32), text, null, now);
  }

  /**
   * Posts a notice about the home itself, once for each topic: to the shared session, and to this
   * one, whose agent may be all that the person looks at.
   */
  public static boolean tellPerson(Sql sql, Self self, String topic, String text) {
    boolean isNew = addNoticeOnce(sql, self.shared(), topic, text, self.now());
    if (isNew && !self.address().equals(self.shared())) {
      addNotice(sql, self.address(), Envelope.newId(), text, null, self.now());
    }
    return isNew;
  }

  /** Takes back an unread notice that is no longer true. */
  public static void withdrawNotice(Sql sql, String about) {
    sql.update(
        "DELETE FROM inbox WHERE status = 'delivered' AND kind = 'notice' AND in_reply_to = ?",
        about);
  }

  public static boolean hasUnreadNotice(Sql sql, Address mailbox, String start) {
    return sql.number(
            "SELECT 1 FROM inbox JOIN inbox_texts USING (seq) WHERE status = 'delivered' AND session = ? AND reader IS NULL AND kind = 'notice' AND instr(text, ?) = 1",
            mailbox.sessionId(),
            start)
        == 1;
  }

  /** The numbers of a mailbox's waiting notices about expired mail to one address. */
  public static List<Long> noticesOfExpiry(Sql sql, Address mailbox, Address to) {
    return sql.list(
        """
        SELECT inbox.seq FROM inbox JOIN outbox ON outbox.id = inbox.in_reply_to
        WHERE status = 'delivered' AND inbox.session = ? AND reader IS NULL AND inbox.kind = 'notice'
          AND recipient = ? AND outcome = 'expired'
        """,
        row -> row.getLong(1),
        mailbox.sessionId(),
        to);
  }

  /** Spares what came by a project, where the key may still be a member. */
  public static int rejectUnread(Sql sql, Peer peer) {
    int rejected =
        sql.update(
            """
        UPDATE inbox SET status = 'rejected', reason = 'the recipient removed the sender as a peer',
          attachments = NULL, owed = kind != 'goodbye'
        WHERE status = 'delivered' AND reader IS NULL AND kind NOT IN ('notice', 'broadcast')
          AND (peer = ? OR (sender_key = ? AND instr(peer, '/') = 0))
        """,
            peer.name(),
            peer.key());
    dropRejectedTexts(sql);
    return rejected;
  }

  static void dropRejectedTexts(Sql sql) {
    sql.update(
        "DELETE FROM inbox_texts WHERE seq IN (SELECT seq FROM inbox WHERE status = 'rejected')");
  }

  public static void remove(Sql sql, long seq) {
    sql.update("DELETE FROM inbox WHERE seq = ?", seq);
  }

  /** Visits a session's unreserved, unread mail that is urgent, or else is not, oldest first. */
  public static void scanWaiting(
      Sql sql, String session, boolean urgent, Predicate<Entry> visitor) {
    sql.scan(
        SELECT + "WHERE " + waiting(urgent) + " ORDER BY seq",
        row -> visitor.test(entry(row)),
        session);
  }

  public static boolean isWaiting(Sql sql, Entry entry) {
    return sql.number(
            "SELECT 1 FROM inbox WHERE seq = ? AND status = 'delivered' AND reader IS NULL",
            entry.seq())
        == 1;
  }

  /** Whether a sender's unread text has reached its bound. A smaller file spares the counting. */
  public static boolean isFullOf(Sql sql, Pubkey sender) {
    return sql.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            >= UNREAD_BYTES_PER_SENDER
        && sql.number(
                "SELECT sum(octet_length(text) + coalesce(octet_length(attachments), 0)) FROM inbox JOIN inbox_texts USING (seq) WHERE status = 'delivered' AND sender_key = ?",
                sender)
            >= UNREAD_BYTES_PER_SENDER;
  }

  public static List<String> idsWaiting(Sql sql, String session, Message.Kind kind) {
    return sql.texts(
        "SELECT DISTINCT coalesce(broadcast, replaces, id) FROM inbox WHERE status = 'delivered' AND session = ? AND reader IS NULL AND kind = ?",
        session,
        kind);
  }

  public static List<String> quietNoticesWaiting(Sql sql, String session) {
    return sql.texts(
        "SELECT id FROM news JOIN inbox USING (seq) WHERE news.reason = 'timeout' AND session = ? AND +status = 'delivered'",
        session);
  }

  public static List<String> urgentIdsWaiting(Sql sql, String session) {
    return sql.texts(
        "SELECT DISTINCT coalesce(broadcast, replaces, id) FROM inbox WHERE " + waiting(true),
        session);
  }

  /** The number of the newest unread message that nobody has reserved, or 0. */
  public static long newestWaiting(Sql sql, String session) {
    return sql.number(
        "SELECT seq FROM inbox WHERE status = 'delivered' AND session = ? AND reader IS NULL ORDER BY seq DESC LIMIT 1",
        session);
  }

  /** Reserves messages, each with its family, for a reader or with null for nobody. */
  public static void reserve(Sql sql, Collection<Entry> entries, @Nullable String reader) {
    sql.update(
        """
        UPDATE inbox SET reader = ?2 WHERE seq IN (
          SELECT kin.seq FROM json_each(?1) CROSS JOIN inbox AS one ON one.seq = value CROSS JOIN inbox AS kin
            ON (kin.id = coalesce(one.replaces, one.id) OR kin.replaces = coalesce(one.replaces, one.id))
          WHERE kin.sender_key = one.sender_key AND +kin.status = 'delivered')
        """,
        Sql.each(entries.stream().map(Entry::seq).toList()),
        reader);
  }

  public static List<String> readers(Sql sql) {
    return sql.texts("SELECT DISTINCT reader FROM inbox WHERE reader IS NOT NULL");
  }

  public static int releaseAll(Sql sql, String reader) {
    markHandedRead(sql);
    return sql.update("UPDATE inbox SET reader = NULL WHERE reader = ?", reader);
  }

  /**
   * Notes that a reserved message reached its agent. This is committed for each one, so it writes
   * one page only.
   */
  public static int markHanded(Sql sql, Entry entry) {
    return sql.update("UPDATE inbox SET handed = 1 WHERE seq = ?", entry.seq());
  }

  public static boolean anyHanded(Sql sql) {
    return sql.number("SELECT 1 FROM inbox WHERE reader IS NOT NULL AND handed") == 1;
  }

  public static int markHandedRead(Sql sql) {
    return sql.update(
        """
        UPDATE inbox SET status = 'read', reader = NULL, owed = kind NOT IN ('goodbye', 'notice')
        WHERE reader IS NOT NULL AND (sender_key, coalesce(replaces, id)) IN
          (SELECT sender_key, coalesce(replaces, id) FROM inbox WHERE reader IS NOT NULL AND handed)
        """);
  }

  /** What is owed for the oldest messages, up to a number of them. */
  public static List<Owed> owed(Sql sql, int limit) {
    return sql.list(
        """
        SELECT receipts, status, reason, group_concat(id) AS ids, json_group_array(seq) AS seqs FROM (
          SELECT seq, coalesce(receipts, sender_key || '#home') AS receipts, id, status, reason FROM inbox
          WHERE owed AND kind != 'broadcast' ORDER BY seq LIMIT ?)
        GROUP BY receipts, status, reason ORDER BY min(seq)
        """,
        row ->
            new Owed(
                Address.parse(row.getString("receipts")),
                Status.parse(row.getString("status")),
                row.getString("reason"),
                List.of(row.getString("ids").split(",", -1)),
                row.getString("seqs")),
        limit);
  }

  /** Notes that a receipt is on its way, but for the messages that have moved on since. */
  public static void markPaid(Sql sql, Owed owed) {
    sql.update(
        "UPDATE inbox SET owed = 0 WHERE seq IN (SELECT value FROM json_each(?)) AND +status = ?",
        owed.seqs(),
        owed.status());
  }

  /** At most two of a sender's messages, which is enough to tell that a prefix is ambiguous. */
  public static List<Entry> startingWith(Sql sql, Pubkey sender, String prefix) {
    return sql.list(
        SELECT
            + "WHERE +sender_key"
            + Search.IS_ITS_DEVICE
            + " AND id BETWEEN ?2 AND ?2 || 'g' AND session != 'home' AND kind != 'notice'"
            + " GROUP BY sender_key, coalesce(broadcast, id) LIMIT 2",
        Inbox::entry,
        sender,
        prefix);
  }

  /** The same among everyone's texts. */
  public static List<Entry> startingWith(Sql sql, String prefix) {
    return sql.list(
        SELECT
            + "WHERE id BETWEEN ?1 AND ?1 || 'g' AND session != 'home' AND status != 'rejected' AND kind != 'broadcast' LIMIT 2",
        Inbox::entry,
        prefix);
  }

  /** Which of an identity's standing devices last wrote from a session of this id. */
  public static Optional<Pubkey> lastWriter(Sql sql, Pubkey identity, String session) {
    return sql.first(
        """
        SELECT sender_key FROM inbox WHERE sender_session = ?2 AND kind = 'text' AND status != 'rejected'
          AND sender_key IN (SELECT pubkey FROM devices WHERE identity = ?1 AND NOT revoked)
        ORDER BY seq DESC LIMIT 1
        """,
        row -> Pubkey.parse(row.getString("sender_key")),
        identity,
        session);
  }

  /** Newest first. */
  public static List<Entry> search(Sql sql, Search search) {
    String query =
        SELECT
            + "WHERE text IS NOT NULL AND (?1 IS NULL OR sender_key"
            + Search.IS_ITS_DEVICE
            + ") AND NOT "
            + IS_REPEAT
            + " ORDER BY seq DESC";
    return search.run(sql, query, "peer", Inbox::entry);
  }

  private static String waiting(boolean urgent) {
    return "status = 'delivered' AND session = ? AND reader IS NULL AND urgent = "
        + (urgent ? 1 : 0);
  }

  private static String familyOf(Sql sql, Pubkey sender, String id) {
    return sql.text(
            "SELECT coalesce(replaces, id) FROM inbox WHERE id = ? AND sender_key = ?", id, sender)
        .orElse(id);
  }

  private static void insert(
      Sql sql,
      Envelope envelope,
      String peer,
      String kind,
      @Nullable String text,
      @Nullable String inReplyTo,
      Status status,
      @Nullable String reason,
      long now) {
    sql.update(
        """
        INSERT INTO inbox (id, sender_key, sender_session, peer, session, kind, in_reply_to,
                           ts, expires, received_at, status, reason, owed)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?6 NOT IN ('goodbye', 'notice'))
        """,
        envelope.id(),
        envelope.from().pubkey(),
        envelope.from().sessionId(),
        peer,
        envelope.to().sessionId(),
        kind,
        inReplyTo,
        envelope.ts(),
        envelope.expires(),
        now,
        status,
        reason);
    if (text != null) {
      keepText(sql, text);
    }
  }

  private static Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        row.getLong("seq"),
        row.getString("id"),
        new Address(Pubkey.parse(row.getString("sender_key")), row.getString("sender_session")),
        row.getString("peer"),
        row.getString("session"),
        row.getString("kind"),
        row.getString("text"),
        row.getString("in_reply_to"),
        row.getLong("ts"),
        row.getLong("expires"),
        row.getLong("received_at"),
        Status.parse(row.getString("status")),
        row.getString("family"),
        row.getBoolean("question"),
        row.getBoolean("urgent"),
        Attachment.listIn(row.getString("attachments")));
  }
}
