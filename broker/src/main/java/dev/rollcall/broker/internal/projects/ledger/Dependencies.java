package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.WorkRequest;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/** Which requests wait for which. A predecessor is older than its dependant, so no cycle forms. */
record Dependencies(Tx tx) {
  /**
   * Holds for a row of {@code request} whose result may yet be an input, perhaps after a
   * reassignment.
   */
  static final String NEEDED =
      """
      EXISTS (SELECT 1 FROM dependency d WHERE d.project = request.project AND d.predecessor = request.id
        AND (SELECT state FROM request r WHERE r.project = d.project AND r.id = d.dependant) NOT IN ('done', 'cancelled'))""";

  // Counts a dependant's predecessors whose state passes the test that follows.
  private static final String PREDECESSORS =
      """
      SELECT count(*) FROM dependency d WHERE project = ? AND dependant = ?
        AND (SELECT state FROM request r WHERE r.project = d.project AND r.id = d.predecessor)\s""";

  /**
   * Returns the predecessors. Call it before the dependant is stored, so that it cannot name
   * itself.
   */
  List<StoredRequest> add(String project, String dependant, List<String> after)
      throws SQLException {
    List<StoredRequest> predecessors = new ArrayList<>();
    for (String id : new LinkedHashSet<>(after)) {
      predecessors.add(tx.requests().find(project, id));
      tx.sql.send(
          "INSERT INTO dependency (project, dependant, predecessor) VALUES (?, ?, ?)",
          project,
          dependant,
          id);
    }
    return predecessors;
  }

  boolean blocks(StoredRequest dependant) throws SQLException {
    return tx.sql.number(PREDECESSORS + "!= 'done'", dependant.project(), dependant.id()) > 0;
  }

  boolean isNeeded(StoredRequest request) throws SQLException {
    return !tx.requests()
        .where("project = ? AND id = ? AND " + NEEDED, request.project(), request.id())
        .isEmpty();
  }

  /** Opens what waited for this request alone, or tells of what is now stuck behind it. */
  void followEndOf(StoredRequest ended, WorkRequest.State end) throws SQLException {
    for (String id :
        tx.sql.texts(
            "SELECT dependant FROM dependency WHERE project = ? AND predecessor = ?",
            ended.project(),
            ended.id())) {
      StoredRequest dependant = tx.requests().withId(ended.project(), id).orElseThrow();
      if (dependant.state() != WorkRequest.State.BLOCKED) {
        continue;
      }
      if (end == WorkRequest.State.DONE) {
        if (!blocks(dependant)) {
          tx.pool().unblock(dependant);
        }
      } else if (tx.sql.number(
              PREDECESSORS + "IN ('failed', 'cancelled', 'expired')", ended.project(), id)
          == 1) {
        tellOfBeingStuck(dependant, ended);
      }
    }
  }

  void tellOfBeingStuck(StoredRequest dependant, StoredRequest behind) throws SQLException {
    long seq =
        tx.log(dependant.project()).ofRequest("request_stuck", null, dependant.id(), behind.id());
    tx.notices().tellAuthorOfSetback(dependant, seq, "request_stuck", null, behind.id());
  }
}
