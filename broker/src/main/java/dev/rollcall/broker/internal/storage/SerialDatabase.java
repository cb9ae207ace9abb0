package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database as one thread uses it. That thread alternates between the tasks that are waiting and
 * one commit of all the transactions that are waiting, and it alone calls the abstract methods.
 */
public abstract class SerialDatabase implements Database, Executor {
  private static final Logger LOG = LoggerFactory.getLogger(SerialDatabase.class);

  private final String name;
  private final CommitTimes commitTimes;
  private final Listeners listeners = new Listeners();
  private final Thread thread = new Thread(this::run, "rollcall-database");

  private final Object lock = new Object();
  private List<Runnable> tasks = new ArrayList<>();
  private List<Job<?>> transactions = new ArrayList<>();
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
  abstract void end(boolean commit, List<Signal> signals) throws SQLException;

  abstract <T extends @Nullable Object> T query(Work<T> work) throws SQLException;

  /** What callers are told of a failure. */
  abstract RollcallException refusalFor(SQLException failure);

  abstract void release() throws SQLException;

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
        takeTasks().forEach(Runnable::run);
        commit(takeTransactions());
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

  private boolean awaitWork() {
    while (true) {
      synchronized (lock) {
        asleep = tasks.isEmpty() && transactions.isEmpty();
        if (!asleep || closed) {
          return !asleep;
        }
      }
      LockSupport.park(this);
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
    long started = System.nanoTime();
    try {
      Sql sql = begin();
      List<Signal> signals = new ArrayList<>();
      if (jobs.size() == 1) {
        end(jobs.get(0).attempt(sql, signals), signals);
      } else {
        for (Job<?> job : jobs) {
          attemptApart(job, sql, signals);
        }
        end(true, signals);
      }
      commitTimes.add(System.nanoTime() - started);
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

  private void attemptApart(Job<?> job, Sql sql, List<Signal> signals) throws SQLException {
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
    boolean attempt(Sql sql, List<Signal> signals) {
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
