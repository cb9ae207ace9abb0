package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What needs the person. An item that has ended stays until it expires, so that no late copy
 * revives it.
 */
public final class AttentionItems {
  /**
   * @param raiser the device or bot that raised it; null if this home saw the cause for itself
   * @param mailbox if this home raised it, where it is from, and where an answer goes
   * @param holder the {@link Liveness} token of the client with which it ends
   * @param told the devices that this home has sent it to, separated by spaces
   */
  public record Item(
      ForPerson.Raised raised,
      @Nullable Pubkey raiser,
      long expires,
      @Nullable String mailbox,
      @Nullable String holder,
      String told) {
    public String id() {
      return raised.item();
    }
  }

  private static final String SELECT =
      "SELECT raised, raiser, expires, mailbox, holder, told FROM attention WHERE raised IS NOT NULL AND ";
  private static final String UNREAD_MAIL =
      "status = 'delivered' AND session = 'person' AND kind = 'text'";
  private static final long CALL_AGAIN_MS = 3_600_000;
  private static final long RETRY_MS = 60_000;

  // A call that failed is tried again after as long as the item had then waited.
  private static final String DUE =
      "NOT ended AND expires >= ?1 AND calls < 2 AND ?1 - called_at >= min("
          + CALL_AGAIN_MS
          + ", max(called_at - ts, calls * "
          + CALL_AGAIN_MS
          + ", "
          + RETRY_MS
          + "))";

  private AttentionItems() {}

  /** Returns 0 for one that is known. */
  public static int add(Sql sql, Item item) {
    return sql.update(
        """
        INSERT OR IGNORE INTO attention (id, raiser, ts, expires, mailbox, holder, raised)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        """,
        item.id(),
        item.raiser(),
        item.raised().ts(),
        item.expires(),
        item.mailbox(),
        item.holder(),
        Json.string(item.raised().fields()));
  }

  /** Oldest first. */
  public static List<Item> open(Sql sql, long now) {
    return sql.list(
        SELECT + "NOT ended AND expires >= ? ORDER BY ts, rowid", AttentionItems::item, now);
  }

  /** The open ones that this home raised. */
  public static List<Item> own(Sql sql, long now) {
    return sql.list(
        SELECT + "NOT ended AND expires >= ? AND mailbox IS NOT NULL", AttentionItems::item, now);
  }

  /** Empty once it has ended. */
  public static Optional<Item> find(Sql sql, String id) {
    return sql.first(SELECT + "id = ?", AttentionItems::item, id);
  }

  /** Ended ones too. At most two, which is enough to tell that a prefix is ambiguous. */
  public static List<String> idsStartingWith(Sql sql, String prefix) {
    return sql.texts("SELECT id FROM attention WHERE id BETWEEN ?1 AND ?1 || 'g' LIMIT 2", prefix);
  }

  /** Ends an item, even one that has yet to come. Returns false if it had ended before. */
  public static boolean end(Sql sql, String id, @Nullable String device, long keepUntil) {
    return sql.update(
            """
            INSERT INTO attention (id, ts, expires, ended, answered_on) VALUES (?1, 0, ?3, 1, ?2)
            ON CONFLICT DO UPDATE SET ended = 1, answered_on = ?2, raised = NULL, expires = ?3 WHERE NOT ended
            """,
            id,
            device,
            keepUntil)
        > 0;
  }

  public static boolean wasRaisedHere(Sql sql, String id) {
    return sql.number("SELECT mailbox IS NOT NULL FROM attention WHERE id = ?", id) == 1;
  }

  /** The name of the device on which it was answered. */
  public static Optional<String> answeredOn(Sql sql, String id) {
    return sql.text(
        "SELECT answered_on FROM attention WHERE id = ? AND answered_on IS NOT NULL", id);
  }

  /** A notice from the session {@code person}, which nothing from a relay can be. */
  public static void deliverAnswer(Sql sql, Address asker, String question, String text, long now) {
    Inbox.addNotice(sql, asker, Envelope.newId(), text, question, now);
    sql.update(
        "UPDATE inbox SET sender_session = ? WHERE seq = last_insert_rowid()", Address.PERSON);
  }

  /** The person's unread texts that are no items yet. */
  public static List<Inbox.Entry> newMail(Sql sql, long now) {
    return sql
        .texts(
            "SELECT id FROM inbox WHERE "
                + UNREAD_MAIL
                + " AND expires >= ? AND id NOT IN (SELECT id FROM attention)",
            now)
        .stream()
        .flatMap(id -> Inbox.startingWith(sql, id).stream())
        .filter(mail -> mail.session().equals(Address.PERSON))
        .toList();
  }

  /** The ids of open items from a revoked device or its seats. Mail was only passed on by it. */
  public static List<String> ofRevokedDevices(Sql sql, long now) {
    return sql.texts(
        """
        SELECT id FROM attention WHERE NOT ended AND expires >= ? AND raised ->> 'cause' != 'mail'
          AND EXISTS (SELECT 1 FROM devices WHERE pubkey IN (raiser, raised ->> '$.serves.pubkey') AND revoked)
        """,
        now);
  }

  public static boolean isUnreadMail(Sql sql, String id) {
    return sql.number("SELECT 1 FROM inbox WHERE id = ? AND " + UNREAD_MAIL, id) == 1;
  }

  public static void markMailRead(Sql sql, String id) {
    sql.update(
        "UPDATE inbox SET status = 'read', reader = NULL, owed = 1 WHERE id = ? AND " + UNREAD_MAIL,
        id);
  }

  /** For a cause that may come again under the same id. */
  public static int forget(Sql sql, String id) {
    return sql.update("DELETE FROM attention WHERE id = ?", id);
  }

  public static int forgetExpired(Sql sql, long now) {
    return sql.update("DELETE FROM attention WHERE expires < ?", now);
  }

  /** Returns false if another process was first. */
  public static boolean markTold(Sql sql, String id, Pubkey device) {
    return sql.update(
            "UPDATE attention SET told = told || ' ' || ?2 WHERE id = ?1 AND NOT ended AND instr(told, ?2) = 0",
            id,
            device)
        > 0;
  }

  public static boolean anyCallDue(Sql sql, long now) {
    return sql.number("SELECT 1 FROM attention WHERE " + DUE, now) == 1;
  }

  /**
   * Takes those that the person is to be called about: once, and again after an hour. Only a call
   * that is {@link #called made} counts.
   */
  public static List<Item> takeCalls(Sql sql, long now) {
    List<Item> due = sql.list(SELECT + DUE + " ORDER BY ts, rowid", AttentionItems::item, now);
    sql.update("UPDATE attention SET called_at = ?1 WHERE " + DUE, now);
    return due;
  }

  public static int called(Sql sql, Item item) {
    return sql.update("UPDATE attention SET calls = calls + 1 WHERE id = ?", item.id());
  }

  private static Item item(ResultSet row) throws SQLException {
    String raiser = row.getString("raiser");
    return new Item(
        ForPerson.Raised.parse(Json.parse(row.getString("raised"))),
        raiser == null ? null : Pubkey.parse(raiser),
        row.getLong("expires"),
        row.getString("mailbox"),
        row.getString("holder"),
        row.getString("told"));
  }
}
