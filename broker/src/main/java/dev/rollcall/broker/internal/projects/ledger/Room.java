package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Counts the bytes that requests and results take, in each project and on the broker. */
record Room(Tx tx) {
  /**
   * Cancelled requests give way, so that an admin can clear a pool that one agent has filled.
   *
   * @param allBytes how much the pools of all projects may store together
   */
  void take(String project, long bytes, long allBytes) throws SQLException {
    tx.sql().update("UPDATE project SET bytes = bytes + ? WHERE id = ?", bytes, project);
    if (shortage(project, allBytes) == null) {
      return;
    }
    tx.requests().drain(this::forget, "state = 'cancelled' AND project = ?", project);
    String shortage = shortage(project, allBytes);
    if (shortage != null) {
      throw ErrorCode.STORAGE_FULL.because(
          shortage
              + " Cancelled ones make room at once, and finished ones after 7 days. A claim can still be completed without a text.");
    }
  }

  void forget(Job job) throws SQLException {
    long bytes =
        tx.sql()
            .number(
                "DELETE FROM request WHERE project = ? AND id = ? RETURNING bytes",
                job.project(),
                job.id());
    tx.sql().update("UPDATE project SET bytes = bytes - ? WHERE id = ?", bytes, job.project());
    tx.sql()
        .update("DELETE FROM notice WHERE project = ? AND request = ?", job.project(), job.id());
  }

  private @Nullable String shortage(String project, long allBytes) throws SQLException {
    if (tx.sql().number("SELECT bytes FROM project WHERE id = ?", project)
        > ProjectLimits.POOL_BYTES) {
      return "The project's requests and results fill its 256 MiB.";
    }
    return tx.sql().number("SELECT sum(bytes) FROM project") > allBytes
        ? "Requests and results fill the broker's --storage-cap."
        : null;
  }
}
