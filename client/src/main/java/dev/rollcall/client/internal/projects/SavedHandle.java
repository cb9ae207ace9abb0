package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.projects.Joined;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The handle that a session holds. It is in the home, so all of the session's processes are one
 * agent.
 *
 * @param broker where it joined
 */
public record SavedHandle(Joined joined, RelayUrl broker) {
  private static final long UNUSED_KEPT_MS = 30 * 24 * 3_600_000L;

  public Contacts.KnownProject project() {
    return new Contacts.KnownProject(joined.projectId(), joined.project(), broker);
  }

  String mailbox() {
    return joined.address().sessionId();
  }

  static Optional<SavedHandle> of(Sql sql, String session) {
    return sql.first(
        "SELECT project, project_id, agent, address, secret, relay FROM handles WHERE session = ?",
        row ->
            new SavedHandle(
                new Joined(
                    row.getString("project"),
                    row.getString("agent"),
                    row.getString("secret"),
                    Address.parse(row.getString("address")),
                    row.getString("project_id")),
                RelayUrl.parse(row.getString("relay"))),
        session);
  }

  /** Also forgets the handles of sessions that were killed long ago. */
  int save(Sql sql, String session, long now) {
    sql.update("DELETE FROM handles WHERE used_at < ?", now - UNUSED_KEPT_MS);
    return sql.update(
        "REPLACE INTO handles (session, project, project_id, agent, address, secret, relay, used_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        session,
        joined.project(),
        joined.projectId(),
        joined.name(),
        joined.address(),
        joined.handle(),
        broker,
        now);
  }

  static int move(Sql sql, String from, String to) {
    return sql.update("UPDATE OR IGNORE handles SET session = ? WHERE session = ?", to, from);
  }

  int noteUse(Sql sql, @Nullable String database, long now) {
    return sql.update(
        "UPDATE handles SET used_at = ?, database = ? WHERE secret = ?",
        now,
        database,
        joined.handle());
  }

  /** The id of the broker's database in which it last worked. */
  Optional<String> database(Sql sql) {
    return sql.text(
        "SELECT database FROM handles WHERE secret = ? AND database IS NOT NULL", joined.handle());
  }

  static boolean hasLeft(Sql sql, String session) {
    return sql.number("SELECT 1 FROM left_project WHERE session = ?", session) == 1;
  }

  int delete(Sql sql, String session, long now) {
    sql.update("DELETE FROM left_project WHERE ts < ?", now - UNUSED_KEPT_MS);
    sql.update("REPLACE INTO left_project (session, ts) VALUES (?, ?)", session, now);
    return sql.update("DELETE FROM handles WHERE secret = ?", joined.handle());
  }
}
