package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Mail that cannot be judged yet: its project must be asked, its sender's log is missing, or a
 * later release must read it.
 */
public final class HeldMail {
  /** The signed message as it came. */
  public record Entry(long seq, long receivedAt, String payload) {}

  // What does not fit gets no receipt, so its sender sends it again.
  private static final int MAX_MESSAGES = 4096;
  private static final long MAX_BYTES = 512L << 20;
  private static final int PAGE = 64;

  private HeldMail() {}

  /** Mail that may wait long gets half of the room, so that it cannot shut out the rest. */
  public static boolean hasRoom(Sql sql, boolean mayWaitLong) {
    return sql.number(
            "SELECT count(*) * ?1 < ?2 AND total(octet_length(payload)) * ?1 < ?3 FROM held",
            mayWaitLong ? 2 : 1,
            MAX_MESSAGES,
            MAX_BYTES)
        == 1;
  }

  /** Whether mail is held that went the same way. */
  public static boolean hasMoreLike(Sql sql, Envelope envelope) {
    return sql.number(
            "SELECT EXISTS (SELECT 1 FROM held WHERE session = ? AND sender = ?)",
            envelope.to().sessionId(),
            envelope.from())
        == 1;
  }

  public static void add(Sql sql, Envelope envelope, String payload, int kindsNeeded, long now) {
    sql.update(
        """
        INSERT INTO held (id, sender, session, kinds_needed, received_at, payload) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
        ON CONFLICT DO UPDATE SET kinds_needed = ?4
        """,
        envelope.id(),
        envelope.from(),
        envelope.to().sessionId(),
        kindsNeeded,
        now,
        payload);
  }

  /**
   * Who has mail for a session that this release may know, each with the number of their latest.
   */
  public static Map<Address, Long> senders(Sql sql, String session, int kindsKnown) {
    Map<Address, Long> latest = new LinkedHashMap<>();
    sql.scan(
        "SELECT sender, max(seq) AS latest FROM held WHERE session = ? AND kinds_needed <= ? GROUP BY sender ORDER BY min(seq)",
        row -> latest.put(Address.parse(row.getString("sender")), row.getLong("latest")) == null,
        session,
        kindsKnown);
    return latest;
  }

  /** A sender's oldest, between two numbers. */
  public static List<Entry> page(
      Sql sql, String session, Address sender, long after, long upTo, int kindsKnown) {
    return sql.list(
        "SELECT seq, received_at, payload FROM held WHERE session = ? AND sender = ? AND seq > ? AND seq <= ? AND kinds_needed <= ? ORDER BY seq LIMIT ?",
        row -> new Entry(row.getLong("seq"), row.getLong("received_at"), row.getString("payload")),
        session,
        sender,
        after,
        upTo,
        kindsKnown,
        PAGE);
  }

  public static void remove(Sql sql, Entry entry) {
    sql.update("DELETE FROM held WHERE seq = ?", entry.seq());
  }
}
