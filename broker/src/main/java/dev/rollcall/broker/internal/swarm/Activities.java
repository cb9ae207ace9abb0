package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.Agent;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.Activity;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Collectors;

/** Hosts' reports. They are kept in every project, since a swarm may be set up at any time. */
record Activities(Tx tx) {
  void report(Agent agent, Activity activity) throws SQLException {
    switch (activity.kind()) {
      case ACTIVE, TURN, OPERATOR_PROMPT, INPUT -> tx.leases().work(agent);
      case IDLE -> tx.leases().rest(agent);
      default -> {
        // A hold is neither work nor rest.
      }
    }
    note(agent.handle(), activity);
  }

  void note(String handle, Activity activity) throws SQLException {
    Reported before =
        tx.sql()
            .first(
                "SELECT reported FROM activity WHERE handle = ?",
                row -> Json.parse(row.getBytes(1), Reported.class),
                handle)
            .orElse(Reported.NOTHING);
    Reported after = before.after(activity, tx.now());
    if (!after.equals(before)) {
      tx.sql()
          .update(
              "INSERT INTO activity VALUES (?, ?) ON CONFLICT (handle) DO UPDATE SET reported = excluded.reported",
              handle,
              Json.bytes(after));
    }
  }

  /** By handle. */
  Map<String, Reported> in(String project) throws SQLException {
    return tx
        .sql()
        .list(
            "SELECT handle, reported FROM agent JOIN activity USING (handle) WHERE project = ?",
            row -> Map.entry(row.getString(1), Json.parse(row.getBytes(2), Reported.class)),
            project)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
