package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.Callers;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.swarm.Activity;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;

/** Wires swarms into a broker. */
public final class SwarmLayer implements Ledger.Listener {
  public static final String LAYER = "swarm";

  /** A row goes when the project, handle or request that it belongs to does. Blobs hold JSON. */
  public static final List<String> SCHEMA =
      List.of(
          """
      CREATE TABLE swarm (
        project TEXT PRIMARY KEY REFERENCES project (id) ON DELETE CASCADE, state BLOB NOT NULL);
      CREATE TABLE swarm_pass (
        project TEXT PRIMARY KEY REFERENCES project (id) ON DELETE CASCADE,
        memory BLOB NOT NULL, status BLOB NOT NULL);
      CREATE TABLE swarm_sample (
        project TEXT NOT NULL REFERENCES project (id) ON DELETE CASCADE, fence BIGINT NOT NULL,
        ts BIGINT NOT NULL, seats BIGINT NOT NULL, target BIGINT NOT NULL,
        PRIMARY KEY (project, fence));
      CREATE TABLE swarm_cost (
        project TEXT NOT NULL, request TEXT NOT NULL, seats BIGINT NOT NULL,
        PRIMARY KEY (project, request),
        FOREIGN KEY (project, request) REFERENCES request (project, id) ON DELETE CASCADE);
      CREATE TABLE activity (
        handle TEXT PRIMARY KEY REFERENCES agent (handle) ON DELETE CASCADE, reported BLOB NOT NULL)
      """,
          """
      ALTER TABLE swarm_cost ADD COLUMN holders BIGINT NOT NULL DEFAULT 0;
      ALTER TABLE swarm_cost ADD COLUMN attempt BIGINT NOT NULL DEFAULT 1
      """);

  private SwarmLayer() {}

  public static void addTo(Router router, Database database, Ledger ledger, InstantSource clock) {
    database.migrate(LAYER, SCHEMA);
    ledger.listen(new SwarmLayer());
    new SwarmRoutes(new Callers(ledger), clock.millis()).addTo(router);
  }

  @Override
  public void onPresence(Tx tx, String handle, boolean idle) throws SQLException {
    new HostReports(tx).note(handle, idle ? Activity.idle() : Activity.active());
  }

  @Override
  public void onSealing(Tx tx, StoredProject project) throws SQLException {
    new HostReports(tx).dropPrompts(project.id());
    new SwarmStore(tx, project).dropTexts();
  }
}
