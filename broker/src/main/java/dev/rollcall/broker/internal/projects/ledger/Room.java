package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Holds what projects store to their own limit, and to the broker's cap on bytes. */
record Room(Tx tx, long storageCap) {
  /** Rows of {@code agent} and {@code member} are small and bounded, so their number will do. */
  void requireRowIn(String table) throws SQLException {
    long limit = storageCap / ProjectLimits.STORAGE_PER_NAME;
    if (tx.sql().number("SELECT count(*) FROM " + table) >= limit) {
      throw ErrorCode.STORAGE_FULL.because(
          "The broker keeps %d %ss, which is all that its --storage-cap allows. Delete a project, or raise that."
              .formatted(limit, table));
    }
  }

  /** Cancelled requests give way, so that an admin can clear a pool that one agent has filled. */
  void take(String project, long bytes) throws SQLException {
    tx.sql().update("UPDATE project SET bytes = bytes + ? WHERE id = ?", bytes, project);
    if (shortage(project) == null) {
      return;
    }
    tx.requests().drain(this::forget, "state = 'cancelled' AND project = ?", project);
    String shortage = shortage(project);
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

  private @Nullable String shortage(String project) throws SQLException {
    if (tx.sql().number("SELECT bytes FROM project WHERE id = ?", project)
        > ProjectLimits.POOL_BYTES) {
      return "The project's requests and results fill its 256 MiB.";
    }
    return tx.sql().number("SELECT sum(bytes) FROM project") > storageCap
        ? "Requests and results fill the broker's --storage-cap."
        : null;
  }
}
