package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.RollcallException;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * The work that waits for each of PostgreSQL's locks, and the threads that commit it. Thread-safe.
 *
 * <p>A transaction waits for a lock only briefly. It is then undone, so that it holds nothing, and
 * its work queues for that lock, on other threads than the rest. So a deadlock ends by itself, and
 * a lock that is stuck delays only those who need it.
 */
final class LockQueues {
  static final long BRIEF_WAIT_MS = 200;

  private static final int WRITERS = 8;
  private static final int WAITERS = 2;
  static final int THREADS = WRITERS + WAITERS;

  private static final long LONGEST_WAIT_NANOS = SECONDS.toNanos(20);
  private static final String LOCK_NOT_AVAILABLE = "55P03";

  private final GroupCommit group;
  private final Function<String, GroupCommit.Transaction> transactionUnder;
  private final Function<SQLException, RollcallException> explain;
  private final ExecutorService writers =
      Executors.newFixedThreadPool(WRITERS, new DefaultThreadFactory("rollcall-writer"));
  private final ExecutorService waiters =
      Executors.newFixedThreadPool(WAITERS, new DefaultThreadFactory("rollcall-lock-waiter"));

  /** A lock is here for as long as a thread has its turn, or is about to. */
  private final Map<String, Queue<Job<?>>> queues = new HashMap<>();

  private boolean closed;

  LockQueues(
      CommitTimes times,
      Function<String, GroupCommit.Transaction> transactionUnder,
      Function<SQLException, RollcallException> explain) {
    // Short enough that another broker's brief wait is seldom in vain.
    long nanos = MILLISECONDS.toNanos(BRIEF_WAIT_MS / 4);
    this.group = new GroupCommit(GroupCommit.BYTES / THREADS, nanos, times);
    this.transactionUnder = transactionUnder;
    this.explain = explain;
  }

  /** Returns false once it is closed. */
  synchronized boolean offer(String lock, Job<?> job) {
    if (!closed) {
      add(lock, job, writers);
    }
    return !closed;
  }

  /** Finishes the work already given. */
  synchronized void close() {
    closed = true;
    try {
      while (!queues.isEmpty()) {
        wait();
      }
      writers.shutdown();
      waiters.shutdown();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void add(String lock, Job<?> job, ExecutorService threads) {
    if (!queues.containsKey(lock)) {
      threads.execute(() -> takeTurn(lock));
    }
    queues.computeIfAbsent(lock, first -> new ArrayDeque<>()).add(job);
  }

  private void takeTurn(String lock) {
    Queue<Job<?>> waiting = takeAll(lock);
    Queue<Job<?>> again = new ArrayDeque<>();
    boolean stuck = false;
    try {
      List<Job<?>> jobs = group.run(waiting, transactionUnder.apply(lock));
      stuck = jobs.stream().allMatch(job -> lacksALock(job) && job.awaitedLock == null);
      for (Job<?> job : jobs) {
        String awaited = Objects.requireNonNullElse(job.awaitedLock, lock);
        job.awaitedLock = null;
        if (!lacksALock(job) || System.nanoTime() - job.givenAtNanos > LONGEST_WAIT_NANOS) {
          job.complete(explain);
        } else if (awaited.equals(lock)) {
          again.add(job);
        } else {
          add(awaited, job, waiters);
        }
      }
    } finally {
      again.addAll(waiting);
      endTurn(lock, again, stuck ? waiters : writers);
    }
  }

  private synchronized Queue<Job<?>> takeAll(String lock) {
    return Objects.requireNonNull(queues.put(lock, new ArrayDeque<>()));
  }

  private synchronized void endTurn(String lock, Queue<Job<?>> left, ExecutorService threads) {
    left.addAll(Objects.requireNonNull(queues.remove(lock)));
    if (left.isEmpty()) {
      notifyAll();
    } else {
      queues.put(lock, left);
      threads.execute(() -> takeTurn(lock));
    }
  }

  private static boolean lacksALock(Job<?> job) {
    return job.failure instanceof SQLException e && LOCK_NOT_AVAILABLE.equals(e.getSQLState());
  }
}
