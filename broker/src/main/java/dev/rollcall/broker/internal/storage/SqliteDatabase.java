package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteErrorCode;

/**
 * SQLite, in a file or in memory, owned by one thread. That thread alternates between the tasks
 * that are waiting and one commit of all the transactions that are waiting.
 */
public final class SqliteDatabase implements Database, Executor {
  private static final Logger LOG = LoggerFactory.getLogger(SqliteDatabase.class);

  private static final int RECLAIM_PAGES_AT_ONCE = 256;

  private final SqliteFile file;
  private final Sql sql;
  private final Thread thread = new Thread(this::run, "rollcall-database");

  private final Object lock = new Object();
  private List<Runnable> tasks = new ArrayList<>();
  private List<Job<?>> transactions = new ArrayList<>();
  private boolean closed;

  private long quietUntilNanos = System.nanoTime();

  private SqliteDatabase(SqliteFile file) {
    this.file = file;
    this.sql = new Sql(file.connection());
    thread.start();
  }

  public static SqliteDatabase open(Path file) {
    return new SqliteDatabase(SqliteFile.open(file));
  }

  public static SqliteDatabase inMemory() {
    return new SqliteDatabase(SqliteFile.inMemory());
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> transact(Work<T> work) {
    Job<T> job = new Job<>(work);
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(stopping());
      }
      transactions.add(job);
      lock.notify();
    }
    return job.future;
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> read(Work<T> work) {
    Job<T> job = new Job<>(work);
    return offer(job) ? job.future : CompletableFuture.failedFuture(stopping());
  }

  /** Runs a task on the database's thread, between commits; once closed, on the caller's. */
  @Override
  public void execute(Runnable task) {
    if (!offer(task)) {
      task.run();
    }
  }

  /** Gives free pages back to the system if there are many, a few at a time between commits. */
  public CompletableFuture<Void> reclaim(long keepBytes) {
    return read(sql -> freeBytes() > keepBytes)
        .thenCompose(worthIt -> worthIt ? vacuum(keepBytes / 2) : completedFuture(null));
  }

  @Override
  public void close() {
    synchronized (lock) {
      closed = true;
      lock.notify();
    }
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private CompletableFuture<Void> vacuum(long keepBytes) {
    return transact(
            sql -> {
              long before = freeBytes();
              sql.script("PRAGMA incremental_vacuum(" + RECLAIM_PAGES_AT_ONCE + ")");
              long after = freeBytes();
              return after < before && after > keepBytes;
            })
        .thenCompose(
            more -> more ? vacuum(keepBytes) : read(sql -> truncate()).thenAccept(truncated -> {}));
  }

  // The file only shrinks at a checkpoint, which must not wait for a backup that is reading.
  private boolean truncate() throws SQLException {
    long timeout = sql.number("PRAGMA busy_timeout");
    try {
      sql.script("PRAGMA busy_timeout = 0");
      return sql.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
    } finally {
      sql.script("PRAGMA busy_timeout = " + timeout);
    }
  }

  private long freeBytes() throws SQLException {
    return sql.number(
        "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size");
  }

  private boolean offer(Runnable task) {
    synchronized (lock) {
      if (!closed) {
        tasks.add(task);
        lock.notify();
      }
      return !closed;
    }
  }

  private void run() {
    try (file) {
      while (awaitWork()) {
        takeTasks().forEach(Runnable::run);
        commit(takeTransactions());
      }
    } catch (SQLException | InterruptedException e) {
      LOG.error("The database {} did not close cleanly", file.name(), e);
    }
  }

  private boolean awaitWork() throws InterruptedException {
    synchronized (lock) {
      while (tasks.isEmpty() && transactions.isEmpty()) {
        if (closed) {
          return false;
        }
        lock.wait();
      }
      return true;
    }
  }

  private List<Runnable> takeTasks() {
    synchronized (lock) {
      List<Runnable> taken = tasks;
      tasks = new ArrayList<>();
      return taken;
    }
  }

  private List<Job<?>> takeTransactions() {
    synchronized (lock) {
      List<Job<?>> taken = transactions;
      transactions = new ArrayList<>();
      return taken;
    }
  }

  private void commit(List<Job<?>> jobs) {
    if (jobs.isEmpty()) {
      return;
    }
    try {
      sql.update("BEGIN IMMEDIATE");
      if (jobs.size() == 1) {
        sql.update(jobs.get(0).attempt() ? "COMMIT" : "ROLLBACK");
      } else {
        for (Job<?> job : jobs) {
          attemptApart(job);
        }
        sql.update("COMMIT");
      }
    } catch (SQLException e) {
      rollBack(e);
      // A refusal may rest on what earlier work wrote, so only a job's own SQL failure is kept.
      SQLException cause =
          jobs.stream().map(job -> job.sqlFailure).filter(Objects::nonNull).findFirst().orElse(e);
      RollcallException failure = explain(cause);
      jobs.forEach(job -> job.failure = failure);
    }
    jobs.forEach(Job::complete);
  }

  private void attemptApart(Job<?> job) throws SQLException {
    sql.update("SAVEPOINT job");
    if (!job.attempt()) {
      // Fails if SQLite has undone the whole transaction, as it does on a full disk.
      sql.update("ROLLBACK TO job");
    }
    sql.update("RELEASE job");
  }

  private void rollBack(SQLException failure) {
    try {
      sql.update("ROLLBACK");
    } catch (SQLException alreadyUndone) {
      failure.addSuppressed(alreadyUndone);
    }
  }

  private RollcallException explain(SQLException failure) {
    if (System.nanoTime() - quietUntilNanos >= 0) {
      quietUntilNanos = System.nanoTime() + SECONDS.toNanos(60);
      LOG.error("The database {} failed: {}", file.name(), failure.getMessage());
    }
    if (SqliteFile.is(SQLiteErrorCode.SQLITE_FULL, failure)) {
      return ErrorCode.STORAGE_FULL.because(
          "The broker's disk is full, and nothing was stored. Try again when it has room.",
          failure);
    }
    return ErrorCode.STORAGE_FAILED.because(
        "The broker's database failed: " + failure.getMessage(), failure);
  }

  private static RollcallException stopping() {
    return ErrorCode.STORAGE_FAILED.because("The broker is stopping. Try again in a moment.");
  }

  /** Work whose outcome is held back until its commit is known. */
  private final class Job<T extends @Nullable Object> implements Runnable {
    final CompletableFuture<T> future = new CompletableFuture<>();
    private final Work<T> work;
    private @Nullable T result;
    private @Nullable Throwable failure;
    private @Nullable SQLException sqlFailure;

    Job(Work<T> work) {
      this.work = work;
    }

    @Override
    public void run() {
      attempt();
      complete();
    }

    boolean attempt() {
      try {
        result = work.run(sql);
      } catch (SQLException e) {
        sqlFailure = e;
        failure = explain(e);
      } catch (RuntimeException | Error e) {
        failure = e;
      }
      return failure == null;
    }

    void complete() {
      if (failure == null) {
        future.complete(result);
      } else {
        future.completeExceptionally(failure);
      }
    }
  }
}
