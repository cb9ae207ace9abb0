package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Per session and peer: whose text was last accepted, and with whom text last went either way. */
public final class Correspondents {
  private Correspondents() {}

  /** Notes what one transaction takes in. A run of texts that came the same way is noted once. */
  public static final class Hearing {
    private final Sql sql;
    private final long now;
    private @Nullable Envelope last;

    public Hearing(Sql sql, long now) {
      this.sql = sql;
      this.now = now;
    }

    public void text(Envelope text) {
      if (last != null && last.from().equals(text.from()) && last.to().equals(text.to())) {
        return;
      }
      last = text;
      // One session is remembered for all of a peer's devices.
      sql.update(
          """
          UPDATE conversations SET remembered = NULL WHERE session = ? AND peer_key IN
            (SELECT other.pubkey FROM devices one JOIN devices other USING (identity) WHERE one.pubkey = ?)
          """,
          text.to().sessionId(),
          text.from().pubkey());
      sql.update(
          "REPLACE INTO conversations (session, peer_key, remembered, last_exchanged, at) VALUES (?1, ?2, ?3, ?3, ?4)",
          text.to().sessionId(),
          text.from().pubkey(),
          text.from().sessionId(),
          now);
    }

    public void goodbye(Envelope goodbye) {
      last = null;
      sql.update(
          "UPDATE conversations SET said_goodbye = 1 WHERE session = ? AND peer_key = ? AND remembered = ?",
          goodbye.to().sessionId(),
          goodbye.from().pubkey(),
          goodbye.from().sessionId());
    }
  }

  public static void wrote(Sql sql, Envelope text) {
    sql.update(
        """
        INSERT INTO conversations (session, peer_key, last_exchanged, at) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET last_exchanged = ?3, at = ?4
        """,
        text.from().sessionId(),
        text.to().pubkey(),
        text.to().sessionId(),
        text.ts());
  }

  public static Optional<Routing.Remembered> remembered(Sql sql, String session, Pubkey peer) {
    return sql.first(
        "SELECT remembered, said_goodbye FROM conversations WHERE session = ?2 AND remembered IS NOT NULL AND peer_key"
            + Search.IS_ITS_DEVICE
            + " AND NOT EXISTS (SELECT 1 FROM devices WHERE pubkey = peer_key AND revoked) ORDER BY at DESC",
        row -> new Routing.Remembered(row.getString("remembered"), row.getBoolean("said_goodbye")),
        peer,
        session);
  }

  /** Each peer's session that this one last exchanged text with, the latest first. */
  public static List<Address> partners(Sql sql, String session) {
    return sql.list(
        "SELECT peer_key, last_exchanged FROM conversations WHERE session = ? ORDER BY at DESC",
        row ->
            new Address(Pubkey.parse(row.getString("peer_key")), row.getString("last_exchanged")),
        session);
  }
}
