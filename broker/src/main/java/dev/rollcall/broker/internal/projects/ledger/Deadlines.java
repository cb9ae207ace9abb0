package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.List;

/** Finds and ends the leases, claims, requests, reservations and broadcasts whose time is up. */
record Deadlines(Tx tx) {
  private static final int ROWS_AT_ONCE = 10_000;

  /** The projects in which the earliest have passed. */
  List<String> passedIn() throws SQLException {
    long now = tx.now();
    return tx.sql.texts(
        """
            SELECT project FROM (SELECT project FROM agent WHERE standing = 'online' AND seen_at < ? ORDER BY seen_at LIMIT ?) a
            UNION SELECT project FROM (SELECT project FROM request WHERE due <= ? ORDER BY due LIMIT ?) q
            UNION SELECT project FROM (SELECT project FROM reservation WHERE due <= ? ORDER BY due LIMIT ?) r
            UNION SELECT project FROM (SELECT project FROM broadcast WHERE NOT pinned AND due <= ? ORDER BY due LIMIT ?) b""",
        now - ProjectLimits.LEASE_MS,
        ROWS_AT_ONCE,
        now,
        ROWS_AT_ONCE,
        now,
        ROWS_AT_ONCE,
        now,
        ROWS_AT_ONCE);
  }

  /** Settles as much as one transaction should, and returns whether nothing is left overdue. */
  boolean settleSome(String project) throws SQLException {
    return !anyPassed(project)
        || (tx.leases().lapseOverdue(project)
            && tx.pool().settleOverdue(project)
            && tx.reservations().settleOverdue(project)
            && tx.broadcasts().forgetOverdue(project));
  }

  /** Every transaction asks this, so it is one query. */
  private boolean anyPassed(String project) throws SQLException {
    long now = tx.now();
    return tx.sql.number(
            """
                SELECT 1 WHERE (SELECT min(seen_at) FROM agent WHERE project = ? AND standing = 'online') < ?
                  OR (SELECT min(due) FROM request WHERE project = ?) <= ?
                  OR (SELECT min(due) FROM reservation WHERE project = ?) <= ?
                  OR (SELECT min(due) FROM broadcast WHERE project = ? AND NOT pinned) <= ?""",
            project,
            now - ProjectLimits.LEASE_MS,
            project,
            now,
            project,
            now,
            project,
            now)
        == 1;
  }
}
