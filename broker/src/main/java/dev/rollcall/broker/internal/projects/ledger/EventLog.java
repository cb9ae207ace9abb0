package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One project's latest events. Their numbers rise by one, so a reader can tell what it missed. */
public record EventLog(Tx tx, String project) {
  private static final int PAGE = 500;

  /** Returns the event's number. {@code detail} is a few words of the broker's own. */
  public long ofAgent(String type, Agent agent, @Nullable String detail) throws SQLException {
    return append(type, agent.name(), agent.ownerName(), null, detail);
  }

  public long ofMember(String type, String member, @Nullable String detail) throws SQLException {
    return append(type, null, member, null, detail);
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
    long dropped = Math.max(0, latest - ProjectLimits.LOG_EVENTS);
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
        tx.sql()
            .list(
                "SELECT seq, type, agent, ts, member, request, detail FROM event WHERE project = ? AND seq > ? ORDER BY seq LIMIT ?",
                row ->
                    new Event(
                        row.getLong(1),
                        row.getString(2),
                        row.getString(3),
                        row.getLong(4),
                        row.getString(5),
                        row.getString(6),
                        row.getString(7)),
                project,
                from,
                PAGE);
    events.addAll(kept);
    return new Event.Page(events, !kept.isEmpty() && kept.get(kept.size() - 1).seq() < latest);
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
    long seq =
        tx.sql().number("UPDATE project SET seq = seq + 1 WHERE id = ? RETURNING seq", project);
    tx.sql()
        .update(
            "INSERT INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            project,
            seq,
            type,
            tx.now(),
            agent,
            member,
            request,
            detail);
    tx.sql()
        .update(
            "DELETE FROM event WHERE project = ? AND seq = ?",
            project,
            seq - ProjectLimits.LOG_EVENTS);
    tx.sql().signal(Topics.LOG, project);
    return seq;
  }
}
