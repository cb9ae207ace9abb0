package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Wake;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/**
 * Finds the holders that went offline, or whose session turned away, and tells their requests'
 * authors once. The claims stand, since silence is not death.
 */
public record SilentHolders(Tx tx) {
  // Time for a host that was quit to be started again.
  private static final long OFFLINE_MS = 30_000;

  /**
   * The agents that have fallen silent, or are so no longer.
   *
   * @param polls whether a mailbox's agent has a poll open. After the broker's own machine has
   *     slept, every session looks away until its next heartbeat.
   */
  public List<StoredAgent> changed(Predicate<String> polls) throws SQLException {
    return changed(
        polls,
        "mailbox IN (SELECT holder FROM request WHERE state = 'claimed' UNION SELECT mailbox FROM agent WHERE silent)");
  }

  /** Notes each change in a project, and returns how many there were. */
  public int update(String project, Predicate<String> polls) throws SQLException {
    List<StoredAgent> changed =
        changed(
            polls,
            "a.project = ? AND (silent OR mailbox IN (SELECT holder FROM request WHERE project = ? AND state = 'claimed'))",
            project,
            project);
    for (StoredAgent agent : changed) {
      tx.agents().set(agent, "silent = ?", !agent.silent());
      if (agent.silent()) {
        withdrawNoticesOf(agent);
      } else {
        for (StoredRequest request : tx.requests().heldBy(agent)) {
          tellAuthor(request, agent);
        }
      }
    }
    return changed.size();
  }

  /** An author who has not yet heard of a silence need not, once it is over. */
  void withdrawNoticesOf(StoredAgent holder) throws SQLException {
    tx.sql.send(
        "DELETE FROM notice WHERE project = ? AND type = ? AND actor = ?",
        holder.project(),
        Event.HOLDER_SILENT,
        holder.name());
  }

  private List<StoredAgent> changed(Predicate<String> polls, String candidates, Object... arguments)
      throws SQLException {
    return tx.agents().where(candidates, arguments).stream()
        .filter(it -> it.silent() ? !isSilent(it) : isSilent(it) && !polls.test(it.mailbox()))
        .toList();
  }

  private void tellAuthor(StoredRequest request, StoredAgent holder) throws SQLException {
    long seq =
        tx.log(request.project()).ofRequest(Event.HOLDER_SILENT, holder.name(), request.id(), null);
    if (!request.author().equals(holder.mailbox())) {
      tx.notices()
          .tellOf(request, request.author(), seq, Event.HOLDER_SILENT, Wake.MAIL, holder.name());
    }
  }

  private boolean isSilent(StoredAgent agent) {
    long unseenMs = tx.now() - agent.seenAt();
    if (!agent.isOnline()) {
      return unseenMs >= OFFLINE_MS;
    }
    // A script's session is never listed, and only its lease tells of it.
    return unseenMs >= Limits.LIVE_MS
        && tx.listingOf(agent).filter(listing -> !listing.isLive(tx.now())).isPresent();
  }
}
