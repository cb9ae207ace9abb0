package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.List;
import java.util.Optional;

/** The requests that this home's agents posted, and of whose end they have not heard. */
final class AwaitedRequests {
  private AwaitedRequests() {}

  /** Also forgets those that no broker would still have. */
  static int add(Sql sql, String mailbox, WorkRequest request, long now) {
    sql.update("DELETE FROM awaited WHERE expires < ?", now - ProjectLimits.FINISHED_KEPT_MS);
    return sql.update(
        "INSERT OR IGNORE INTO awaited (mailbox, id, expires, start) VALUES (?, ?, ?, ?)",
        mailbox,
        request.id(),
        request.expires(),
        request.title());
  }

  static int remove(Sql sql, String mailbox, String id) {
    return sql.update("DELETE FROM awaited WHERE mailbox = ? AND id = ?", mailbox, id);
  }

  /** As many as a broker checks at once. A restore loses the newest. */
  static List<String> newest(Sql sql, String mailbox) {
    return sql.texts(
        "SELECT id FROM awaited WHERE mailbox = ? ORDER BY seq DESC LIMIT ?",
        mailbox,
        ProjectLimits.OFFERS_CHECKED);
  }

  /** How the request's text begins. */
  static Optional<String> start(Sql sql, String mailbox, String id) {
    return sql.text("SELECT start FROM awaited WHERE mailbox = ? AND id = ?", mailbox, id);
  }
}
