package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmRecord.Sample;
import dev.rollcall.protocol.swarm.SwarmStatus;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** One swarm's rows. */
record SwarmStore(Tx tx, StoredProject project) {
  Optional<SwarmState> find() throws SQLException {
    return read("swarm", "state", SwarmState.class);
  }

  SwarmState state() throws SQLException {
    return find()
        .orElseThrow(
            () ->
                ErrorCode.NO_SWARM.because(
                    "%1$s has no swarm. An admin sets one up with `rollcall swarm %1$s init`."
                        .formatted(project.name())));
  }

  void put(SwarmState state) throws SQLException {
    tx.sql.send(
        "INSERT INTO swarm (project, state) VALUES (?, ?) ON CONFLICT (project) DO UPDATE SET state = excluded.state",
        project.id(),
        Json.bytes(state));
  }

  ControllerState memory() throws SQLException {
    return read("swarm_pass", "memory", ControllerState.class).orElse(ControllerState.EMPTY);
  }

  /** Empty before the first pass. */
  Optional<SwarmStatus> status() throws SQLException {
    return read("swarm_pass", "status", SwarmStatus.class);
  }

  /** Drops the bottleneck, and the findings, which may quote it or a prompt. */
  void dropTexts() throws SQLException {
    SwarmState state = find().orElse(null);
    if (state == null) {
      return;
    }
    put(state.reporting(null).fenced());
    SwarmStatus status = status().orElse(null);
    if (status != null) {
      tx.sql.send(
          "UPDATE swarm_pass SET status = ? WHERE project = ?",
          Json.bytes(status.with(List.of())),
          project.id());
    }
  }

  /** Ends the back-off, since an admin may have mended the command. */
  void resetBackOff() throws SQLException {
    tx.sql.send(
        "UPDATE swarm_pass SET memory = ? WHERE project = ?",
        Json.bytes(memory().withoutDeaths()),
        project.id());
  }

  /**
   * @param fence a new one, which orders the history
   * @param seats how many are left running
   */
  void putPass(long fence, ControllerState memory, SwarmStatus status, long seats)
      throws SQLException {
    tx.sql.send(
        """
        INSERT INTO swarm_pass (project, memory, status) VALUES (?, ?, ?)
        ON CONFLICT (project) DO UPDATE SET memory = excluded.memory, status = excluded.status""",
        project.id(),
        Json.bytes(memory),
        Json.bytes(status));
    int target = status.capacity().target();
    if (latestSamples(1).stream()
        .noneMatch(last -> last.seats() == seats && last.target() == target)) {
      tx.sql.send(
          "INSERT INTO swarm_sample (project, fence, ts, seats, target) VALUES (?, ?, ?, ?, ?)",
          project.id(),
          fence,
          tx.now(),
          seats,
          target);
      tx.sql.send(
          """
          DELETE FROM swarm_sample WHERE project = ? AND fence <=
            (SELECT fence FROM swarm_sample WHERE project = ? ORDER BY fence DESC LIMIT 1 OFFSET ?)""",
          project.id(),
          project.id(),
          SwarmRecord.SAMPLES);
    }
  }

  SwarmRecord record() throws SQLException {
    SwarmState state = state();
    SwarmStatus status = status().orElse(null);
    List<Sample> history = new ArrayList<>(latestSamples(SwarmRecord.SAMPLES));
    Collections.reverse(history);
    return new SwarmRecord(state.settings(), state.lease(), state.held(), status, history);
  }

  private List<Sample> latestSamples(int most) throws SQLException {
    return tx.sql.list(
        "SELECT ts, seats, target FROM swarm_sample WHERE project = ? ORDER BY fence DESC LIMIT ?",
        row -> new Sample(row.getLong("ts"), row.getInt("seats"), row.getInt("target")),
        project.id(),
        most);
  }

  private <T> Optional<T> read(String table, String column, Class<T> type) throws SQLException {
    return tx.sql.first(
        "SELECT %s FROM %s WHERE project = ?".formatted(column, table),
        row -> Json.parse(row.getBytes(column), type),
        project.id());
  }
}
