package dev.rollcall.client.internal.store;

import dev.rollcall.client.Pairing;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Others' requests to pair: unread entries of the inbox's {@code home} session. */
public final class PairRequests {
  /** Past this many the oldest is forgotten. Its sender's next resend brings it back. */
  static final int LIMIT = 32;

  private static final String OPEN = "status = 'delivered' AND session = 'home'";

  private PairRequests() {}

  /** A key is listed once, by its latest request, and its earlier ones are answered with that. */
  public static void add(Sql sql, Envelope envelope, Content.PairRequest request, long now) {

    Inbox.addUnread(sql, envelope, Names.sanitize(request.name()), request.kind(), null, now);
    sql.update(
        "DELETE FROM inbox WHERE seq IN (SELECT seq FROM inbox WHERE "
            + OPEN
            + " AND sender_key = ? ORDER BY seq DESC LIMIT -1 OFFSET 2)",
        envelope.from().pubkey());
    sql.update(
        "DELETE FROM inbox WHERE seq IN (SELECT seq FROM inbox WHERE "
            + OPEN
            + " ORDER BY seq DESC LIMIT -1 OFFSET ?)",
        LIMIT);
  }

  public static List<Pairing.Request> open(Sql sql, long now) {
    return sql.list(
        "SELECT id, sender_key, peer, max(ts) AS ts FROM inbox WHERE "
            + OPEN
            + " AND expires >= ? GROUP BY sender_key ORDER BY min(seq)",
        row ->
            new Pairing.Request(
                row.getString("id"),
                Pubkey.parse(row.getString("sender_key")),
                row.getString("peer"),
                row.getLong("ts")),
        now);
  }

  public static int settle(
      Sql sql, Pairing.Request request, Status status, @Nullable String reason) {
    return sql.update(
        "UPDATE inbox SET status = ?, reason = ?, owed = 1 WHERE " + OPEN + " AND sender_key = ?",
        status,
        reason,
        request.key());
  }
}
