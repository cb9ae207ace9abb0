package dev.rollcall.client.internal.projects;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.store.HeldMail;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.News;
import java.util.List;
import java.util.Optional;

/**
 * An agent's notices that wait for a key of its project. The broker's cursor cannot pass over one,
 * and the key may never come, so they are kept among the held mail, with its bounds.
 */
final class UnopenedNotices {
  private UnopenedNotices() {}

  static void add(Sql sql, SavedHandle handle, News.Notice notice, long now) {
    if (HeldMail.hasRoom(sql, true)) {
      sql.update(
          "INSERT OR IGNORE INTO held (id, sender, session, kinds_needed, received_at, payload) VALUES (?1, ?2, ?2, 0, ?3, ?4)",
          notice.id(),
          placeOf(handle),
          now,
          Json.string(notice));
    }
  }

  /** Oldest first. */
  static List<String> ids(Sql sql, SavedHandle handle) {
    return sql.texts("SELECT id FROM held WHERE session = ? ORDER BY seq", placeOf(handle));
  }

  static Optional<News.Notice> find(Sql sql, SavedHandle handle, String id) {
    return sql.text("SELECT payload FROM held WHERE id = ? AND sender = ?", id, placeOf(handle))
        .flatMap(
            json -> Lenient.orEmpty(() -> Json.parse(json.getBytes(UTF_8), News.Notice.class)));
  }

  static void remove(Sql sql, SavedHandle handle, String id) {
    sql.update("DELETE FROM held WHERE id = ? AND sender = ?", id, placeOf(handle));
  }

  /** No session id has a space, so nothing takes these for mail. */
  private static String placeOf(SavedHandle handle) {
    return "news " + handle.mailbox();
  }
}
