package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.management.ThreadMXBean;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database as one thread uses it. That thread alternates between the tasks that are waiting and
 * one commit of the transactions that are waiting, and it alone calls the abstract methods.
 */
public abstract class SerialDatabase implements Database, Executor {
  private static final Logger LOG = LoggerFactory.getLogger(SerialDatabase.class);

  /** Results wait for their commit outside the memory budget, so a commit ends at this much. */
  private static final long BYTES_PER_COMMIT = Runtime.getRuntime().maxMemory() / 16;

  private final String name;
  private final CommitTimes commitTimes;
  private final Listeners listeners = new Listeners();
  private final Thread thread = new Thread(this::run, "rollcall-database");

  private final Object lock = new Object();
  private Queue<Runnable> tasks = new ArrayDeque<>();
  private Queue<Job<?>> transactions = new ArrayDeque<>();
  private boolean closed;
  private boolean asleep;
  private Executor wakeUps = Runnable::run;

  private volatile long quietUntilNanos = System.nanoTime();

  SerialDatabase(String name, CommitTimes commitTimes) {
    this.name = name;
    this.commitTimes = commitTimes;
  }

  /** Starts a transaction, once no other is writing. */
  abstract Sql begin() throws SQLException;

  /** Commits and has the signals heard, or rolls back. */
  abstract void end(boolean commit, List<Notification> signals) throws SQLException;

  abstract <T extends @Nullable Object> T query(Work<T> work) throws SQLException;

  /** What callers are told of a failure. */
  abstract RollcallException refusalFor(SQLException failure);

  abstract void release() throws SQLException;

  /** How long the thread looks for more work before it sleeps. */
  long awakeNanos() {
    return 0;
  }

  final void start() {
    thread.start();
  }

  final Listeners listeners() {
    return listeners;
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> transact(Work<T> work) {
    Job<T> job = new Job<>(work);
    synchronized (lock) {
      if (closed) {
        return CompletableFuture.failedFuture(stopping());
      }
      transactions.add(job);
      wake();
    }
    return job.future;
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> read(Work<T> work) {
    Job<T> job = new Job<>(work);
    return offer(job::read) ? job.future : CompletableFuture.failedFuture(stopping());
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
    return commitTimes;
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

  static RollcallException diskIsFull(SQLException failure) {
    return ErrorCode.STORAGE_FULL.because(
        "The broker's disk is full, and nothing was stored. Try again when it has room.", failure);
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
      release();
    } catch (SQLException e) {
      LOG.error("The database {} did not close cleanly", name, e);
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
    long sleepAt = System.nanoTime() + awakeNanos();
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
    commit(waiting).forEach(Job::complete);
    if (!waiting.isEmpty()) {
      synchronized (lock) {
        waiting.addAll(transactions);
        transactions = waiting;
      }
    }
  }

  /** Takes as many jobs as one commit may hold, and returns them. A failure takes them all. */
  private List<Job<?>> commit(Queue<Job<?>> waiting) {
    List<Job<?>> jobs = new ArrayList<>();
    long started = System.nanoTime();
    try {
      Sql sql = begin();
      List<Notification> signals = new ArrayList<>();
      if (waiting.size() == 1) {
        jobs.add(waiting.remove());
        end(jobs.get(0).attempt(sql, signals), signals);
      } else {
        long enough = Allocations.ofThisThread() + BYTES_PER_COMMIT;
        while (!waiting.isEmpty() && Allocations.ofThisThread() < enough) {
          Job<?> job = waiting.remove();
          jobs.add(job);
          attemptApart(job, sql, signals);
        }
        end(true, signals);
      }
      commitTimes.add(System.nanoTime() - started);
    } catch (SQLException e) {
      rollBack(e);
      jobs.addAll(waiting);
      waiting.clear();
      // A refusal may rest on what earlier work wrote, so only a job's own SQL failure is kept.
      SQLException cause =
          jobs.stream().map(job -> job.sqlFailure).filter(Objects::nonNull).findFirst().orElse(e);
      RollcallException failure = explain(cause);
      jobs.forEach(job -> job.failure = failure);
    }
    return jobs;
  }

  private void attemptApart(Job<?> job, Sql sql, List<Notification> signals) throws SQLException {
    sql.update("SAVEPOINT job");
    if (!job.attempt(sql, signals)) {
      // Fails if the whole transaction is undone, as SQLite's is on a full disk.
      sql.update("ROLLBACK TO job");
    }
    sql.update("RELEASE job");
  }

  private void rollBack(SQLException failure) {
    try {
      end(false, List.of());
    } catch (SQLException alreadyUndone) {
      failure.addSuppressed(alreadyUndone);
    }
  }

  final RollcallException explain(SQLException failure) {
    if (System.nanoTime() - quietUntilNanos >= 0) {
      quietUntilNanos = System.nanoTime() + SECONDS.toNanos(60);
      LOG.error("The database {} failed: {}", name, failure.getMessage());
    }
    return refusalFor(failure);
  }

  static RollcallException stopping() {
    return ErrorCode.STORAGE_FAILED.because("The broker is stopping. Try again in a moment.");
  }

  /** Bounds what any work can have kept, unasked. Apart, so that a start does not load JMX. */
  private static final class Allocations {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static long ofThisThread() {
      return THREADS.getCurrentThreadAllocatedBytes();
    }
  }

  /** Work whose outcome is held back until its commit is known. */
  private final class Job<T extends @Nullable Object> {
    final CompletableFuture<T> future = new CompletableFuture<>();
    private final Work<T> work;
    private @Nullable T result;
    private @Nullable Throwable failure;
    private @Nullable SQLException sqlFailure;

    Job(Work<T> work) {
      this.work = work;
    }

    void read() {
      try {
        result = query(work);
      } catch (SQLException | RuntimeException | Error e) {
        fail(e);
      }
      complete();
    }

    /** Adds the work's signals to {@code signals} if it succeeds. */
    boolean attempt(Sql sql, List<Notification> signals) {
      try {
        sql.signals.clear();
        result = work.run(sql);
        signals.addAll(sql.signals);
      } catch (SQLException | RuntimeException | Error e) {
        fail(e);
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

    private void fail(Throwable cause) {
      sqlFailure = cause instanceof SQLException e ? e : null;
      failure = sqlFailure == null ? cause : explain(sqlFailure);
    }
  }
}
