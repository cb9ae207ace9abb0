package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteErrorCode;

/**
 * SQLite, in a file or in memory. One thread uses it, and alternates between the tasks that are
 * waiting and one commit of the transactions that are waiting.
 */
public final class SqliteDatabase implements Database, Executor {
  private static final Logger LOG = LoggerFactory.getLogger(SqliteDatabase.class);
  private static final int RECLAIM_PAGES_AT_ONCE = 256;

  /** An answer mostly brings the next request, and waking a thread takes a fifth of a commit. */
  private static final long AWAKE_NANOS = MICROSECONDS.toNanos(150);

  private final SqliteFile file;
  private final Sql sql;
  private final Failures failures;
  private final GroupCommit group =
      new GroupCommit(GroupCommit.BYTES, Long.MAX_VALUE, new CommitTimes());
  private final Listeners listeners = new Listeners();
  private final Thread thread = new Thread(this::run, "rollcall-database");

  private final Object lock = new Object();
  private Queue<Runnable> tasks = new ArrayDeque<>();
  private Queue<Job<?>> transactions = new ArrayDeque<>();
  private boolean closed;
  private boolean asleep;
  private Executor wakeUps = Runnable::run;

  private @Nullable CompletableFuture<Void> nextScrub;
  private long restedAtNanos = System.nanoTime();

  private SqliteDatabase(SqliteFile file) {
    this.file = file;
    sql = new Sql(file.connection());
    failures = new Failures(file.name());
    thread.start();
  }

  public static SqliteDatabase open(Path file) {
    return new SqliteDatabase(SqliteFile.open(file));
  }

  public static SqliteDatabase inMemory() {
    return new SqliteDatabase(SqliteFile.inMemory());
  }

  /** One transaction runs at a time, so each has every lock. */
  @Override
  public <T extends @Nullable Object> CompletableFuture<T> transact(String lockName, Work<T> work) {
    Job<T> job = new Job<>(work);
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(Failures.stopping());
      }
      transactions.add(job);
      wake();
    }
    return job.future;
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> read(Work<T> work) {
    Job<T> job = new Job<>(work);
    Runnable task =
        () -> {
          job.run(sql);
          job.complete(this::explain);
        };
    return offer(task) ? job.future : CompletableFuture.failedFuture(Failures.stopping());
  }

  /** Runs a task on the database's thread, between commits; once closed, on the caller's. */
  @Override
  public void execute(Runnable task) {
    if (!offer(task)) {
      task.run();
    }
  }

  /**
   * Lets {@code later} choose the moment to wake the thread. An event loop first reads all the
   * requests that are waiting, so that they share one wake-up and one commit.
   */
  public void wakeThrough(Executor later) {
    synchronized (lock) {
      wakeUps = later;
    }
  }

  @Override
  public void listen(String topic, Consumer<String> heard, Runnable missed) {
    listeners.add(topic, heard, missed);
  }

  @Override
  public CommitTimes commitTimes() {
    return group.times();
  }

  @Override
  public void close() {
    synchronized (lock) {
      closed = true;
    }
    LockSupport.unpark(thread);
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Gives free pages back to the system if there are many, a few at a time between commits. */
  public CompletableFuture<Void> reclaim(long keepBytes) {
    return read(sql -> freeBytes() > keepBytes)
        .thenCompose(worthIt -> worthIt ? vacuum(keepBytes / 2) : completedFuture(null));
  }

  /**
   * Writes the whole file anew, since even {@code secure_delete} leaves copies in pages that were
   * split. All else waits meanwhile, so callers share a turn, and turns take a tenth of the time.
   */
  @Override
  public synchronized CompletableFuture<Void> scrub() {
    if (file.lock() == null) {
      return completedFuture(null);
    }
    if (nextScrub == null) {
      Executor rested = delayedExecutor(restedAtNanos - System.nanoTime(), NANOSECONDS);
      nextScrub =
          runAsync(() -> {}, rested)
              .thenCompose(due -> read(sql -> rewrite()))
              .thenAccept(done -> {});
    }
    return nextScrub.copy();
  }

  private boolean rewrite() throws SQLException {
    long start = System.nanoTime();
    try {
      // The new copy may not fit in memory.
      sql.script("PRAGMA temp_store = FILE; VACUUM");
      if (!truncate()) {
        throw ErrorCode.BUSY.because(
            "A backup is reading the broker's old texts. Try again once it has ended.");
      }
      return true;
    } finally {
      synchronized (this) {
        nextScrub = null;
        restedAtNanos = start + 10 * (System.nanoTime() - start);
      }
      sql.script("PRAGMA temp_store = MEMORY");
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
        wake();
      }
      return !closed;
    }
  }

  private void run() {
    try {
      while (awaitWork()) {
        runTasks();
        commitSome();
      }
      file.close();
    } catch (SQLException e) {
      LOG.error("The database {} did not close cleanly", file.name(), e);
    }
  }

  private void wake() {
    if (asleep) {
      asleep = false;
      wakeUps.execute(() -> LockSupport.unpark(thread));
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Yields its core while it stays awake.
  private boolean awaitWork() {
    long sleepAt = System.nanoTime() + AWAKE_NANOS;
    while (isIdle() && System.nanoTime() - sleepAt < 0) {
      Thread.yield();
    }
    while (true) {
      synchronized (lock) {
        asleep = isIdle();
        if (!asleep || closed) {
          return !asleep;
        }
      }
      LockSupport.park(this);
    }
  }

  private boolean isIdle() {
    synchronized (lock) {
      return tasks.isEmpty() && transactions.isEmpty();
    }
  }

  /** Lets go of each task as it ends, since a read holds its result. */
  private void runTasks() {
    Queue<Runnable> taken;
    synchronized (lock) {
      taken = tasks;
      tasks = new ArrayDeque<>();
    }
    while (!taken.isEmpty()) {
      taken.remove().run();
    }
  }

  private void commitSome() {
    Queue<Job<?>> waiting;
    synchronized (lock) {
      if (transactions.isEmpty()) {
        return;
      }
      waiting = transactions;
      transactions = new ArrayDeque<>();
    }
    group.run(waiting, new Writing()).forEach(job -> job.complete(this::explain));
    if (!waiting.isEmpty()) {
      synchronized (lock) {
        waiting.addAll(transactions);
        transactions = waiting;
      }
    }
  }

  private RollcallException explain(SQLException failure) {
    failures.log(failure);
    return SqliteFile.is(SQLiteErrorCode.SQLITE_FULL, failure)
        ? Failures.diskIsFull(failure)
        : ErrorCode.STORAGE_FAILED.because(
            "The broker's database failed: "
                + failure.getMessage()
                + ". Try again, and then tell its operator.",
            failure);
  }

  private final class Writing implements GroupCommit.Transaction {
    @Override
    public Sql begin() throws SQLException {
      sql.signals.clear();
      sql.update("BEGIN IMMEDIATE");
      return sql;
    }

    @Override
    public void commit(List<Notification> signals) throws SQLException {
      sql.update("COMMIT");
      signals.forEach(listeners::hear);
    }

    @Override
    public void rollBack() throws SQLException {
      sql.update("ROLLBACK");
    }
  }
}
