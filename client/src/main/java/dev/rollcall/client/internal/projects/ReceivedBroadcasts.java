package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.util.List;

/**
 * The inbox's rows of the kind {@code broadcast}. Each agent of the home has its own, and owes word
 * of reading it to its broker, and not to the sender.
 */
final class ReceivedBroadcasts {
  private static final String OWED = "owed AND kind = 'broadcast' AND +session = ?1";

  private ReceivedBroadcasts() {}

  /**
   * If it comes again after it was read, the broker is told so again.
   *
   * @param peer this home's name for its author
   */
  static void add(
      Sql sql, Address mailbox, SignedBroadcast opened, String peer, boolean urgent, long now) {
    String id = rowId(mailbox.sessionId(), opened.id());
    if (sql.update(
            "UPDATE inbox SET owed = status = 'read' WHERE sender_key = ? AND id = ?",
            opened.pubkey(),
            id)
        > 0) {
      return;
    }
    sql.update(
        """
        INSERT INTO inbox (id, broadcast, sender_key, sender_session, peer, session, kind, attachments, urgent,
                           ts, expires, received_at, status, owed)
        VALUES (?, ?, ?, 'home', ?, ?, 'broadcast', nullif(?, ''), ?, ?, ?, ?, 'delivered', 0)
        """,
        id,
        opened.id(),
        opened.pubkey(),
        peer,
        mailbox.sessionId(),
        opened.attachments(),
        urgent,
        opened.ts(),
        now + ProjectLimits.BROADCAST_KEPT_MS,
        now);
    Inbox.keepText(sql, opened.text());
  }

  /** The ids of some that were read since the broker was last told. */
  static List<String> newlyRead(Sql sql, String mailbox) {
    return sql.texts(
        "SELECT broadcast FROM inbox WHERE " + OWED + " LIMIT ?2",
        mailbox,
        ProjectLimits.OFFERS_CHECKED);
  }

  static int markTold(Sql sql, String mailbox, List<String> ids) {
    return ids.stream()
        .mapToInt(
            id ->
                sql.update(
                    "UPDATE inbox SET owed = 0 WHERE id = ? AND kind = 'broadcast'",
                    rowId(mailbox, id)))
        .sum();
  }

  /** It starts as the broadcast's does, so that a reply can name it by its start. */
  private static String rowId(String mailbox, String broadcast) {
    return broadcast.substring(0, 16) + Hex.sha256(mailbox + broadcast).substring(0, 16);
  }
}
