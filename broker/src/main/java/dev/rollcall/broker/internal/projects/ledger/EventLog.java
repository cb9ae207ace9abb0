package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One project's latest events. Their numbers rise by one, so a reader can tell what it missed. Only
 * after a restore do they jump, to a gap, so that none is used twice.
 */
public record EventLog(Tx tx, String project) {
  private static final int PAGE = 500;

  /**
   * @param events how many the log has ever had
   */
  private record End(long seq, long events, boolean restored) {}

  /** Notes in a copy of the database that each log may have gone on without it. */
  public static int markAsCopies(Sql sql) throws SQLException {
    return sql.update("UPDATE project SET restored = TRUE");
  }

  /** Returns the event's number. {@code detail} is a few words of the broker's own. */
  public long ofAgent(String type, StoredAgent agent, @Nullable String detail) throws SQLException {
    return append(type, agent.name(), agent.ownerName(), null, detail);
  }

  public long ofMember(String type, String member, @Nullable String detail) throws SQLException {
    return append(type, null, member, null, detail);
  }

  long ofActor(String type, Actor actor, String detail) throws SQLException {
    String agent = actor.name().startsWith("@") ? null : actor.name();
    return append(type, agent, actor.member().member().name(), null, detail);
  }

  long ofProject(String type, String detail) throws SQLException {
    return append(type, null, null, null, detail);
  }

  long ofRequest(String type, @Nullable String agent, String request, @Nullable String detail)
      throws SQLException {
    return append(type, agent, null, request, detail);
  }

  /** What follows an event, or with null all that is kept. A gap stands in for what is not. */
  public Event.Page after(@Nullable Long since) throws SQLException {
    long latest = tx.projects().withId(project).seq();
    long dropped = oldest() - 1;
    List<Event> events = new ArrayList<>();
    long from = since == null ? dropped : since;
    if (from < dropped) {
      events.add(gap(dropped, "Events " + (from + 1) + " to " + dropped + " are no longer kept."));
    } else if (from > latest) {
      events.add(
          gap(
              latest,
              "The log ends at " + latest + ". The broker may have been restored from a backup."));
    }
    List<Event> kept =
        tx.sql.list(
            "SELECT seq, type, agent, ts, member, request, detail FROM event WHERE project = ? AND seq > ? ORDER BY seq LIMIT ?",
            row ->
                new Event(
                    row.getLong("seq"),
                    row.getString("type"),
                    row.getString("agent"),
                    row.getLong("ts"),
                    row.getString("member"),
                    row.getString("request"),
                    row.getString("detail")),
            project,
            from,
            PAGE);
    events.addAll(kept);
    return new Event.Page(events, !kept.isEmpty() && kept.get(kept.size() - 1).seq() < latest);
  }

  /** Whether a number that a reader holds is of an event that a restore undid. */
  public boolean wasUndone(long seq) throws SQLException {
    return seq > 0
        && tx.sql.number("SELECT count(*) FROM event WHERE project = ? AND seq = ?", project, seq)
            == 0
        && seq > oldest();
  }

  private long oldest() throws SQLException {
    return tx.sql.number("SELECT min(seq) FROM event WHERE project = ?", project);
  }

  private Event gap(long seq, String detail) {
    return new Event(seq, Event.GAP, null, tx.now(), null, null, detail);
  }

  private long append(
      String type,
      @Nullable String agent,
      @Nullable String member,
      @Nullable String request,
      @Nullable String detail)
      throws SQLException {
    End end =
        tx.sql
            .first(
                "UPDATE project SET seq = seq + 1, events = events + 1 WHERE id = ? RETURNING seq, events, restored",
                row ->
                    new End(row.getLong("seq"), row.getLong("events"), row.getBoolean("restored")),
                project)
            .orElseThrow();
    if (end.events() > ProjectLimits.LOG_EVENTS) {
      tx.sql.send("DELETE FROM event WHERE project = ? AND seq = ?", project, oldest());
    }
    if (end.restored()) {
      // No log gains an event every millisecond, so the time is past every number that was lost.
      long past = Math.max(end.seq(), tx.now());
      tx.projects().set(project, "seq = ?, restored = FALSE", past);
      insert(
          gap(
              past,
              "The broker was restored from a backup or a copy. What had happened since event "
                  + (end.seq() - 1)
                  + " is undone."));
      return append(type, agent, member, request, detail);
    }
    insert(new Event(end.seq(), type, agent, tx.now(), member, request, detail));
    tx.sql.wake(Topics.LOG, project);
    return end.seq();
  }

  private void insert(Event event) throws SQLException {
    tx.sql.send(
        "INSERT INTO event (project, seq, type, ts, agent, member, request, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        project,
        event.seq(),
        event.type(),
        event.ts(),
        event.agent(),
        event.member(),
        event.request(),
        event.detail());
  }
}
