package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.concurrent.Batcher;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.sqlite.JDBC;
import org.sqlite.SQLiteConnection;

/**
 * The database of one home, which many processes share. Threads that write at once share a commit.
 */
public final class Store implements AutoCloseable {
  private static final String FILE = "state.db";

  private record Job<T>(Function<Sql, T> work, boolean durable, CompletableFuture<T> outcome) {
    /** Runs so that its failure undoes none of the others in its transaction. */
    void runApart(Sql sql) {
      sql.update("SAVEPOINT job");
      outcome.completeAsync(() -> work.apply(sql), Runnable::run);
      if (outcome.isCompletedExceptionally()) {
        // After a full disk SQLite has dropped the whole transaction, and the job says why.
        if (!sql.attempt("ROLLBACK TO job")) {
          SharedCall.outcomeOf(outcome);
        }
      }
      sql.update("RELEASE job");
    }
  }

  private final Sql sql;
  private final Batcher<Job<?>, Job<?>> commits = new Batcher<>(this::transact);
  private boolean syncing = true;
  private boolean closed;

  private Store(String url, String file, @Nullable PrivateFolder home) {
    Properties options = new Properties();
    options.setProperty("busy_timeout", "30000");
    options.setProperty("jdbc.get_generated_keys", "false");
    try {
      SQLiteConnection connection = JDBC.createConnection(url, options);
      // We begin and commit ourselves. Left on, the driver tries a BEGIN after every statement.
      connection.getConnectionConfig().setAutoCommit(false);
      sql = new Sql(connection, file);
    } catch (SQLException e) {
      throw Sql.unusable(file, e);
    }
    try {
      prepare();
      Migrations.run(sql, file, home);
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  public static Store in(PrivateFolder home) {
    // SQLite does not wait for another process that is switching a new file to WAL.
    return home.locked(
        () -> {
          Path file = home.touch(FILE);
          return new Store("jdbc:sqlite:" + file.toUri(), file.toString(), home);
        });
  }

  public static Store inMemory() {
    return new Store("jdbc:sqlite::memory:", "the in-memory store", null);
  }

  public synchronized <T> T read(Function<Sql, T> work) {
    requireOpen();
    return work.apply(sql);
  }

  /**
   * Writes so as to survive a crash of the process. For what a resend would heal after a power cut.
   */
  public <T> T commit(Function<Sql, T> work) {
    return submit(new Job<>(work, false, new CompletableFuture<>()));
  }

  /** Writes, and returns once that is synced to disk. */
  public <T> T commitDurably(Function<Sql, T> work) {
    return submit(new Job<>(work, true, new CompletableFuture<>()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    sql.close();
  }

  private <T> T submit(Job<T> job) {
    commits.submit(job);
    return SharedCall.outcomeOf(job.outcome());
  }

  private synchronized List<Job<?>> transact(List<Job<?>> jobs) {
    requireOpen();
    boolean durable = false;
    for (Job<?> job : jobs) {
      durable |= job.durable();
    }
    if (durable != syncing) {
      sql.script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
      syncing = durable;
    }
    sql.update("BEGIN IMMEDIATE");
    try {
      jobs.forEach(job -> job.runApart(sql));
      sql.update("COMMIT");
      return jobs;
    } catch (RuntimeException | Error e) {
      sql.attempt("ROLLBACK");
      throw e;
    }
  }

  private void requireOpen() {
    if (closed) {
      throw ErrorCode.CLOSED.because("This session was closed.");
    }
  }

  private void prepare() {
    // Ids are random, so each message dirties index pages of its own. Small pages and rare
    // checkpoints keep that cheap.
    sql.script(
"""
PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 33554432; PRAGMA cache_size = -8192
""");
  }
}
