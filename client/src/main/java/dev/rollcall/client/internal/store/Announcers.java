package dev.rollcall.client.internal.store;

import dev.rollcall.protocol.Address;
import java.util.List;

/** Which processes announce which session. A session has ended when it had one and none is left. */
public record Announcers(Liveness liveness) {
  // Later mail for an older session is still its sender's to resend: a notice tells them.
  private static final int ENDED_SESSIONS_READ = 256;

  public int join(Sql sql, String session, long now) {
    for (String token : tokens(sql, session)) {
      if (!liveness.isAlive(token)) {
        sql.update("DELETE FROM announcers WHERE session = ? AND token = ?", session, token);
      }
    }
    return sql.update(
        "INSERT INTO announcers (session, token, at) VALUES (?, ?, ?)",
        session,
        liveness.token(),
        now);
  }

  /** Returns whether this was the session's last process. */
  public boolean leave(Sql sql, String session, long now) {
    sql.update(
        "UPDATE OR REPLACE announcers SET token = 'ended', at = ? WHERE session = ? AND token = ?",
        now,
        session,
        liveness.token());
    return hasEnded(sql, session);
  }

  public boolean hasOthers(Sql sql, String session) {
    return tokens(sql, session).stream()
        .anyMatch(token -> !token.equals(liveness.token()) && liveness.isAlive(token));
  }

  public boolean hasEnded(Sql sql, String session) {
    List<String> tokens = tokens(sql, session);
    return !tokens.isEmpty() && tokens.stream().noneMatch(liveness::isAlive);
  }

  /** Those with unread mail in the store first, then the latest to end. */
  public List<String> endedSessions(Sql sql) {
    return sql
        .texts(
            """
            SELECT session FROM announcers GROUP BY session
            ORDER BY session IN (SELECT session FROM inbox WHERE status = 'delivered') DESC, max(at) DESC
            """)
        .stream()
        // No session takes over the person's mail.
        .filter(session -> !session.equals(Address.PERSON) && hasEnded(sql, session))
        .limit(ENDED_SESSIONS_READ)
        .toList();
  }

  private static List<String> tokens(Sql sql, String session) {
    return sql.texts("SELECT token FROM announcers WHERE session = ?", session);
  }
}
