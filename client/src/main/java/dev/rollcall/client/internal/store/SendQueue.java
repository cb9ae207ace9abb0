package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.List;
import java.util.Optional;

/**
 * What is still on its way. Each has a turn, and each relay is sent all turns past the last one
 * that it took; so to send something again is to give it a new turn.
 */
public final class SendQueue {
  /**
   * Where a message stands in the queue; {@code probe} if it was last sent to ask after its fate.
   */
  public record Place(String recipient, long turn, boolean probe) {}

  /** A turn, and the size of its text or of its signed JSON. */
  public record Turn(long number, int bytes) {}

  /** The oldest message to one address that has no final receipt. */
  public record Head(long turn, long queuedAt, int probes) {}

  /**
   * What the queue holds in the place of a text's signed bytes. The text is in the outbox, and is
   * sealed each time that it goes out.
   */
  public record Unsealed(String id, Address from) {
    private static final int ID_DIGITS = 32;

    /** Empty if the parcel is signed JSON. */
    public static Optional<Unsealed> in(Relay.Parcel parcel) {
      String held = parcel.payload();
      return held.startsWith("{")
          ? Optional.empty()
          : Optional.of(
              new Unsealed(held.substring(0, ID_DIGITS), Address.parse(held.substring(ID_DIGITS))));
    }
  }

  private static final String RECEIPT = "receipt";
  private static final String AS_WRITTEN = " ORDER BY coalesce(first_turn, turn)";

  /** Mail with one of the ids in the first argument, on its way to the key in the second. */
  private static final String ON_ITS_WAY =
      " WHERE id IN (SELECT value FROM json_each(?1)) AND substr(recipient, 1, 64) = ?2 AND stage != 'receipt'";

  private SendQueue() {}

  public static void add(Sql sql, Envelope envelope, String payload) {
    insert(sql, envelope, payload, Status.PENDING.toString());
  }

  public static void addText(Sql sql, Envelope envelope) {
    add(sql, envelope, envelope.id() + envelope.from());
  }

  /** A receipt travels like mail, but nobody waits for word of it. */
  public static void addReceipt(Sql sql, Envelope envelope, String payload) {
    insert(sql, envelope, payload, RECEIPT);
  }

  /** The turns past this one, in the order in which their messages were written. */
  public static List<Turn> turnsAfter(Sql sql, long turn) {
    return sql.list(
        """
        SELECT turn, coalesce((SELECT octet_length(text) FROM outbox JOIN outbox_texts USING (seq)
          WHERE id = substr(payload, 1, 32)), octet_length(payload)) AS bytes
        FROM transit WHERE turn > ?"""
            + AS_WRITTEN,
        row -> new Turn(row.getLong("turn"), row.getInt("bytes")),
        turn);
  }

  /** Those of these turns that are still queued. */
  public static List<Relay.Parcel> parcels(Sql sql, List<Long> turns) {
    return sql.list(
        "SELECT id, recipient, expires, payload FROM transit WHERE turn IN (SELECT value FROM json_each(?))"
            + AS_WRITTEN,
        row ->
            new Relay.Parcel(
                row.getString("id"),
                row.getString("recipient"),
                row.getLong("expires"),
                row.getString("payload")),
        Sql.each(turns));
  }

  public static boolean has(Sql sql, String id) {
    return sql.number("SELECT 1 FROM transit WHERE id = ?", id) == 1;
  }

  public static void markAccepted(Sql sql, List<String> ids) {
    sql.update(
        "UPDATE transit SET stage = 'bus_accepted' WHERE id IN (SELECT value FROM json_each(?)) AND stage = 'pending'",
        Sql.each(ids));
  }

  public static void markDelivered(Sql sql, List<String> ids, Pubkey recipient) {
    sql.update(
        "UPDATE transit SET stage = 'delivered', probe = 0" + ON_ITS_WAY, Sql.each(ids), recipient);
  }

  /** Those of these messages that are on their way to that key, in the order of their turns. */
  public static List<String> onTheirWay(Sql sql, List<String> ids, Pubkey recipient) {
    return sql.texts(
        "SELECT id FROM transit" + ON_ITS_WAY + " ORDER BY turn", Sql.each(ids), recipient);
  }

  /** Among those, for each address, the place of the last probe and of the last other one. */
  public static List<Place> lastPlaces(Sql sql, List<String> ids, Pubkey recipient) {
    return sql.list(
        "SELECT recipient, max(turn) AS turn, probe FROM transit"
            + ON_ITS_WAY
            + " GROUP BY +recipient, probe",
        row -> new Place(row.getString("recipient"), row.getLong("turn"), row.getBoolean("probe")),
        Sql.each(ids),
        recipient);
  }

  /** Mail that a relay passed over, as for want of room for its files, has a head of its own. */
  public static List<Head> heads(Sql sql) {
    return sql.list(
        """
        SELECT turn, queued_at, probes, min(coalesce(first_turn, turn)) FROM transit
        WHERE stage IN ('bus_accepted', 'delivered')
          OR (stage = 'pending' AND turn <= (SELECT max(sent_through) FROM relays))
        GROUP BY recipient, stage = 'pending'
        """,
        row -> new Head(row.getLong("turn"), row.getLong("queued_at"), row.getInt("probes")));
  }

  /** The first turns at this stage that went to the same address before this place. */
  public static List<Long> before(Sql sql, Place place, Status stage, int limit) {
    return sql.list(
        "SELECT turn FROM transit WHERE recipient = ? AND stage = ? AND turn < ? ORDER BY turn LIMIT ?",
        row -> row.getLong(1),
        place.recipient(),
        stage,
        place.turn(),
        limit);
  }

  public static void requeue(Sql sql, long turn, boolean probe, long now) {
    sql.update(
        """
        REPLACE INTO transit (first_turn, id, recipient, stage, expires, queued_at, probes, probe, payload)
        SELECT coalesce(first_turn, turn), id, recipient, stage, expires, ?1, probes + ?2, ?2, payload
        FROM transit WHERE turn = ?3
        """,
        now,
        probe,
        turn);
  }

  /** The ids of mail whose time has run out. */
  public static List<String> overdue(Sql sql, long now) {
    return sql.texts(
        "SELECT id FROM transit WHERE expires < ? AND stage != ? ORDER BY expires", now, RECEIPT);
  }

  /**
   * Queues a copy, which travels like a receipt, of each address's newest messages that a relay
   * took and that expired before a time.
   */
  public static void repeatExpired(Sql sql, long before, int perAddress, long now) {
    sql.update(
        """
        INSERT INTO transit (id, recipient, stage, expires, queued_at, payload)
        SELECT lower(hex(randomblob(16))), recipient, ?1, ?2, ?3, payload FROM transit WHERE turn IN (
          SELECT turn FROM (
            SELECT turn, row_number() OVER (PARTITION BY recipient ORDER BY expires DESC) AS place
            FROM transit WHERE expires < ?4 AND stage IN ('bus_accepted', 'delivered'))
          WHERE place <= ?5)
        """,
        RECEIPT,
        now + Limits.MAX_TTL_MS,
        now,
        before,
        perAddress);
  }

  /** Forgets receipts that expired, or that a relay took and the others had time to take. */
  static void dropReceipts(Sql sql, long queuedBefore, long now) {
    sql.update(
        "DELETE FROM transit WHERE stage = ? AND (expires < ? OR (queued_at < ? AND turn <= (SELECT max(sent_through) FROM relays)))",
        RECEIPT,
        now,
        queuedBefore);
  }

  private static void insert(Sql sql, Envelope envelope, String payload, String stage) {
    sql.update(
        "INSERT INTO transit (id, recipient, stage, expires, queued_at, payload) VALUES (?, ?, ?, ?, ?, ?)",
        envelope.id(),
        envelope.to(),
        stage,
        envelope.expires(),
        envelope.ts(),
        payload);
  }
}
