package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.List;

/** Holds what projects store to their own limit, and to their share of the broker's cap. */
record StorageQuota(Tx tx, long storageCap) {
  // One account's projects may hold this many times what is still free, so they leave room for
  // others.
  private static final int TIMES_WHAT_IS_FREE = 4;
  private static final int FORGOTTEN_AT_ONCE = 64;

  /** Taken only near a cap, so that projects do not otherwise wait for each other. */
  private static final String LOCK = "project storage";

  // More than the transactions under way, which this one cannot see, can be adding.
  private static final int ROWS_UNDER_WAY = 10_000;
  private static final long BYTES_UNDER_WAY = 256L << 20;

  private static final String SPARE =
      "project = ? AND state NOT IN ('blocked', 'open', 'claimed') AND NOT " + Dependencies.NEEDED;

  // A notice is stored until its agent has it. A removed member and a holder need none of theirs.
  private static final String AWAITED =
      """
      EXISTS (SELECT 1 FROM notice n JOIN agent a ON a.mailbox = n.agent
          JOIN member m ON m.project = a.project AND m.pubkey = a.owner
        WHERE n.project = request.project AND n.request = request.id
          AND n.agent != coalesce(request.holder, '') AND (m.removed IS NULL OR m.suspended_at != 0))""";

  // A member who has not joined gets no notice, so nothing shows whether they have read a result.
  private static final String FOR_A_MEMBER =
      """
      (author LIKE '@%' AND EXISTS (SELECT 1 FROM member m WHERE m.project = request.project
        AND m.pubkey = request.member AND (m.removed IS NULL OR m.suspended_at != 0)))""";

  /** In this order: whatever nobody awaits, then what ended without a result. */
  private static final List<String> GIVING_WAY =
      List.of("NOT " + AWAITED + " AND NOT " + FOR_A_MEMBER, "state IN ('cancelled', 'expired')");

  /** Rows of {@code agent} and {@code member} are small and bounded, so their number will do. */
  void requireRowIn(String table, String project) throws SQLException {
    long limit = storageCap / ProjectLimits.STORAGE_PER_NAME;
    String all = "SELECT count(*) FROM " + table;
    if (tx.sql.number(all) + ROWS_UNDER_WAY < limit / 2) {
      return;
    }
    tx.sql.lock(LOCK);
    long rows = tx.sql.number(all);
    String ofAccount =
        "SELECT count(*) FROM "
            + table
            + " WHERE project IN (SELECT id FROM project WHERE account = ?)";
    // Where keys are free, a share for each would protect nothing.
    if (rows >= limit / 2
        && !Pubkey.isKey(accountOf(project))
        && tx.sql.number(ofAccount, accountOf(project)) >= limit / 2) {
      throw ErrorCode.RATE_LIMITED.because(
          "The projects of one account may have %d %ss, half of what the broker's --storage-cap allows. Delete one."
              .formatted(limit / 2, table));
    }
    if (rows >= limit) {
      throw ErrorCode.STORAGE_FULL.because(
          "The broker keeps %d %ss, which is all that its --storage-cap allows. Delete a project, or raise that."
              .formatted(limit, table));
    }
  }

  /** Counts bytes against a project, for which finished requests give way if they must. */
  void take(String project, long bytes) throws SQLException {
    long over = count(project, bytes) - ProjectLimits.POOL_BYTES;
    if (over > 0 && free(project, over) < over) {
      throw full("The project's 256 MiB are");
    }
    if (tx.sql.number("SELECT sum(bytes) FROM project") + BYTES_UNDER_WAY
        > storageCap / (TIMES_WHAT_IS_FREE + 1) * TIMES_WHAT_IS_FREE) {
      keepToShare(accountOf(project));
    }
  }

  /** Counts bytes that cannot be refused, and returns what the project then holds. */
  long count(String project, long bytes) throws SQLException {
    return tx.sql.number(
        "UPDATE project SET bytes = bytes + ? WHERE id = ? RETURNING bytes", bytes, project);
  }

  void forget(StoredRequest request) throws SQLException {
    for (String rows :
        List.of(
            "request WHERE id",
            "notice WHERE request",
            "dependency WHERE dependant",
            "releaser WHERE request")) {
      tx.sql.send("DELETE FROM " + rows + " = ? AND project = ?", request.id(), request.project());
    }
    tx.requestFiles().release(request);
    count(request.project(), -request.bytes());
  }

  /**
   * Takes from the largest projects first, and never from an account that holds less than this one.
   */
  private void keepToShare(String account) throws SQLException {
    tx.sql.lock(LOCK);
    long held = heldBy(account);
    long over = overShare(held);
    if (over <= 0) {
      return;
    }
    for (String project :
        tx.sql.texts(
            """
        SELECT id FROM project WHERE bytes > 0 AND account IN
          (SELECT account FROM project GROUP BY account HAVING sum(bytes) >= ?) ORDER BY bytes DESC""",
            held)) {
      tx.sql.lock(Tx.lockOf(project));
      while (free(project, Math.max(1, over / (TIMES_WHAT_IS_FREE + 1))) > 0) {
        over = overShare(heldBy(account));
        if (over <= 0) {
          return;
        }
      }
    }
    throw full(
        "The share of the broker's storage that the projects of this one's creator may use is");
  }

  private long heldBy(String account) throws SQLException {
    return tx.sql.number("SELECT sum(bytes) FROM project WHERE account = ?", account);
  }

  private String accountOf(String project) throws SQLException {
    return tx.sql
        .first("SELECT account FROM project WHERE id = ?", row -> row.getString("account"), project)
        .orElseThrow();
  }

  private long overShare(long held) throws SQLException {
    return held
        - TIMES_WHAT_IS_FREE * (storageCap - tx.sql.number("SELECT sum(bytes) FROM project"));
  }

  /** Forgets a project's finished requests, oldest first, and returns how many bytes that freed. */
  private long free(String project, long wanted) throws SQLException {
    long freed = 0;
    for (String kind : GIVING_WAY) {
      List<StoredRequest> oldest;
      do {
        oldest =
            tx.requests()
                .where(
                    SPARE + " AND " + kind + " ORDER BY due, seq LIMIT ?",
                    project,
                    FORGOTTEN_AT_ONCE);
        for (StoredRequest request : oldest) {
          forget(request);
          freed += request.bytes();
          if (freed >= wanted) {
            return freed;
          }
        }
      } while (oldest.size() == FORGOTTEN_AT_ONCE);
    }
    return freed;
  }

  private static RollcallException full(String what) {
    return ErrorCode.STORAGE_FULL.because(
        what
            + " taken up by unfinished requests, and by results that those need or that their authors have yet to collect. Cancel requests, have their authors read their inbox, or free an author's name with `rollcall project release`. What a member posted without joining stays for 7 days after its end. A claim can still be completed without a text.");
  }
}
