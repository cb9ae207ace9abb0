package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayDeque;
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

  private final String name;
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

  SerialDatabase(String name) {
    this.name = name;
    this.failures = new Failures(name);
  }

  abstract GroupCommit.Transaction transaction();

  abstract Sql sql();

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
          job.run(sql());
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
    group.run(waiting, transaction()).forEach(job -> job.complete(this::explain));
    if (!waiting.isEmpty()) {
      synchronized (lock) {
        waiting.addAll(transactions);
        transactions = waiting;
      }
    }
  }

  private RollcallException explain(SQLException failure) {
    failures.log(failure);
    return refusalFor(failure);
  }
}
