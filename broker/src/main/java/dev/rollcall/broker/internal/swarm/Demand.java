package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.swarm.Snapshot.Pool;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A project's pool as it bears on seats. */
record Demand(Tx tx, String project) {
  private static final String READY =
      """
      FROM request r WHERE project = ? AND state = 'open' AND target IN (%s) AND NOT EXISTS
        (SELECT 1 FROM swarm_cost c WHERE c.project = r.project AND c.request = r.id AND c.attempt = r.attempt AND seats >= ?)""";

  /** What waits for agents that answer to these targets. */
  Pool of(List<String> targets) throws SQLException {
    String ready = READY.formatted(String.join(", ", Collections.nCopies(targets.size(), "?")));
    Object[] arguments =
        Stream.of(List.of(project), targets, List.of(Pool.SEATS_PER_REQUEST))
            .flatMap(List::stream)
            .toArray();
    long open = tx.sql.number("SELECT count(*) " + ready, arguments);
    Optional<String> oldest =
        tx.sql.first(
            "SELECT id " + ready + " ORDER BY seq LIMIT 1", row -> row.getString("id"), arguments);
    List<String> spent = costly("seats >= ? AND state IN ('open', 'claimed') ORDER BY id");
    return new Pool((int) open, oldest.orElse(null), spent);
  }

  /** The ids of claimed requests, by their holder's mailbox. */
  Map<String, List<String>> claims() throws SQLException {
    Map<String, List<String>> claims = new HashMap<>();
    tx.sql.scan(
        "SELECT holder, id FROM request WHERE project = ? AND state = 'claimed' ORDER BY seq",
        row ->
            claims
                .computeIfAbsent(row.getString("holder"), holder -> new ArrayList<>())
                .add(row.getString("id")),
        project);
    return claims;
  }

  /**
   * Notes that a request has cost one more seat, if it is still known.
   *
   * @param held whether the seat held it, rather than left it waiting
   */
  void charge(String request, boolean held) throws SQLException {
    // A reassignment starts the count anew.
    tx.sql.send(
        "DELETE FROM swarm_cost WHERE project = ? AND request = ? AND attempt < (SELECT attempt FROM request r WHERE r.project = swarm_cost.project AND r.id = swarm_cost.request)",
        project,
        request);
    tx.sql.send(
        """
        INSERT INTO swarm_cost (project, request, attempt, seats, holders)
        SELECT project, id, attempt, 1, ? FROM request WHERE project = ? AND id = ?
        ON CONFLICT (project, request) DO UPDATE
          SET seats = swarm_cost.seats + 1, holders = swarm_cost.holders + excluded.holders""",
        held ? 1 : 0,
        project,
        Envelope.requireId(request));
  }

  /** Fails the open requests that have ended three of their holders, before they end a fourth. */
  void failCostly() throws SQLException {
    for (String id : costly("holders >= ? AND state = 'open' ORDER BY seq")) {
      tx.pool()
          .giveUp(
              tx.requests().find(project, id),
              "Three seats crashed or hung while holding it, so the swarm's controller gave it up.");
    }
  }

  /** The ids of requests by what their present attempt has cost, against the limit. */
  private List<String> costly(String condition) throws SQLException {
    return tx.sql.texts(
        "SELECT id FROM swarm_cost c JOIN request r ON r.project = c.project AND r.id = c.request AND r.attempt = c.attempt WHERE c.project = ? AND "
            + condition,
        project,
        Pool.SEATS_PER_REQUEST);
  }
}
