package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.OfferWake;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Which model an offer wakes. Every eligible agent gets the offer, and asks here before it spends a
 * turn on it. The first to ask goes; the others go only if the request then stays open.
 */
public record OfferWakes(Tx tx) {
  /**
   * @param woken the mailbox that was woken since the request last opened, or empty
   */
  private record Open(String id, String woken, long wokeAt) {}

  /** An agent is woken for one request at most, so that the next one wakes another. */
  public OfferWake ask(StoredAgent agent, List<String> offered) throws SQLException {
    List<Open> open = new ArrayList<>();
    List<String> stale = new ArrayList<>();
    for (String id : offered) {
      if (tx.requests().isOpenTo(agent, id)) {
        open.addAll(
            tx.sql.list(
                "SELECT CASE WHEN woke_seq = opened_seq THEN woken ELSE '' END AS woken, woke_at FROM request WHERE project = ? AND id = ?",
                row -> new Open(id, row.getString("woken"), row.getLong("woke_at")),
                agent.project(),
                id));
      } else {
        stale.add(id);
      }
    }
    return new OfferWake(mayWake(agent, open), stale);
  }

  private boolean mayWake(StoredAgent agent, List<Open> open) throws SQLException {
    if (open.stream().anyMatch(request -> request.woken().equals(agent.mailbox()))) {
      return true;
    }
    for (Open request : open) {
      if (request.woken().isEmpty()) {
        tx.sql.send(
            "UPDATE request SET woken = ?, woke_at = ?, woke_seq = opened_seq WHERE project = ? AND id = ?",
            agent.mailbox(),
            tx.now(),
            agent.project(),
            request.id());
        return true;
      }
    }
    return open.stream()
        .anyMatch(request -> tx.now() - request.wokeAt() >= ProjectLimits.FIRST_WAKE_MS);
  }
}
