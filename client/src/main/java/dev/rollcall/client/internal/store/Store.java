package dev.rollcall.client.internal.store;

import dev.rollcall.client.internal.concurrent.Batcher;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.File;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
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
  /** How long one process may keep others from writing. */
  static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final String FILE = "state.db";
  // One try shows that there is a queue, and the next whether it moves.
  private static final long TRY_MS = PATIENCE.toMillis() / 2;
  private static final long NOT_WAITING = -1;

  private record Job<T>(Function<Sql, T> work, boolean durable, CompletableFuture<T> outcome) {
    void run(Sql sql) {
      outcome.complete(work.apply(sql));
    }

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

  private final Batcher<Job<?>, Job<?>> commits = new Batcher<>(this::transact);
  private Sql sql;

  /** The home, for as long as its store could be opened only for reading. */
  private @Nullable PrivateFolder unwritable;

  private long versionWaitedAt = NOT_WAITING;
  private boolean syncing = true;
  private boolean closed;

  private Store(Sql sql, @Nullable PrivateFolder unwritable) {
    this.sql = sql;
    this.unwritable = unwritable;
  }

  /** In a home that is full or read-only it still reads, and each write tries to open it anew. */
  public static Store in(PrivateFolder home) {
    try {
      return new Store(open(home), null);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.LOCKED || !StoreFailures.cannotWriteTo(home.path().toFile())) {
        throw e;
      }
      try {
        return new Store(openForReading(home.path().resolve(FILE)), home);
      } catch (RollcallException neither) {
        throw e;
      }
    }
  }

  public static Store inMemory() {
    return new Store(connectToMemory(), null);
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
    if (unwritable != null) {
      Sql writable = open(unwritable);
      sql.close();
      sql = writable;
      unwritable = null;
    }
    boolean durable = false;
    for (Job<?> job : jobs) {
      durable |= job.durable();
    }
    if (durable != syncing) {
      sql.script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
      syncing = durable;
    }
    begin();
    try {
      if (jobs.size() == 1) {
        jobs.get(0).run(sql);
      } else {
        jobs.forEach(job -> job.runApart(sql));
      }
      sql.update("COMMIT");
      return jobs;
    } catch (RuntimeException | Error e) {
      sql.attempt("ROLLBACK");
      throw e;
    }
  }

  /** Waits out a queue that moves. Once it has stood still, later writes do not wait again. */
  private void begin() {
    while (true) {
      try {
        sql.update("BEGIN IMMEDIATE");
        if (versionWaitedAt != NOT_WAITING) {
          versionWaitedAt = NOT_WAITING;
          sql.script("PRAGMA busy_timeout = " + TRY_MS);
        }
        return;
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.LOCKED) {
          throw e;
        }
        long version = sql.number("PRAGMA data_version");
        boolean stoodStill = version == versionWaitedAt;
        versionWaitedAt = version;
        sql.script("PRAGMA busy_timeout = " + (stoodStill ? 0 : TRY_MS));
        if (stoodStill) {
          throw e;
        }
      }
    }
  }

  private void requireOpen() {
    if (closed) {
      throw ErrorCode.CLOSED.because("This session was closed.");
    }
  }

  private static Sql open(PrivateFolder home) {
    // SQLite does not wait for another process that is switching a new file to WAL.
    return home.locked(
        () -> {
          Path file = home.touch(FILE);
          return connect(file.toUri().toString(), file.toString(), home);
        });
  }

  private static Sql openForReading(Path file) {
    if (file.toFile().length() == 0) {
      return connectToMemory();
    }
    // Neither way makes a file. Without a log, the database is all in the one that there is.
    boolean hasLog = new File(file + "-wal").length() > 0;
    return connect(
        file.toUri() + (hasLog ? "?mode=ro&readonly_shm=1" : "?immutable=1"),
        file.toString(),
        null);
  }

  private static Sql connectToMemory() {
    return connect(":memory:", "the in-memory store", null);
  }

  private static Sql connect(String uri, String file, @Nullable PrivateFolder home) {
    Properties options = new Properties();
    options.setProperty("busy_timeout", Long.toString(TRY_MS));
    options.setProperty("jdbc.get_generated_keys", "false");
    Sql sql;
    try {
      SQLiteConnection connection = JDBC.createConnection("jdbc:sqlite:" + uri, options);
      // We begin and commit ourselves. Left on, the driver tries a BEGIN after every statement.
      connection.getConnectionConfig().setAutoCommit(false);
      sql = new Sql(connection, file);
    } catch (SQLException e) {
      throw StoreFailures.explain(file, e);
    }
    try {
      prepare(sql);
      Migrations.run(sql, file, home);
      return sql;
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  private static void prepare(Sql sql) {
    // Each hand-over commits a page of its own. Small pages and rare checkpoints keep that cheap.
    sql.script(
"""
PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 33554432; PRAGMA cache_size = -8192
""");
  }
}
