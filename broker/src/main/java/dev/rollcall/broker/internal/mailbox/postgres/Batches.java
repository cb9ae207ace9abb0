package dev.rollcall.broker.internal.mailbox.postgres;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Takes requests of one kind to the database, a batch at a time. Those that meet a lock move to a
 * second queue, and only that one ever waits, so they hold up no others. Thread-safe.
 */
final class Batches<R extends Batches.Request<?>> {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(20);
  private static final int LEAST_GATHERED = 8;
  private static final long LONGEST_GATHERING_NANOS = MILLISECONDS.toNanos(3);

  /** One that a batch neither answers nor blocks is first in the next. */
  abstract static class Request<T> {
    final CompletableFuture<T> future = new CompletableFuture<>();
    private final long sinceNanos = System.nanoTime();
    @Nullable T answer;

    /** The key of the lock that it lacked, or 0. */
    long blockedBy;

    /** How much of a batch it fills, where 1 is all. */
    abstract double share();

    final boolean complete() {
      if (answer != null) {
        future.complete(answer);
      } else if (blockedBy != 0 && System.nanoTime() - sinceNanos > PATIENCE_NANOS) {
        future.completeExceptionally(
            ErrorCode.STORAGE_FAILED.because(
                "Another transaction keeps this mail locked. Try again in a moment."));
      }
      return future.isDone();
    }
  }

  @FunctionalInterface
  interface Runner<R> {
    /** {@code awaited} is the key of a lock to wait for briefly, or 0. */
    void run(Sql sql, List<R> batch, long awaited) throws SQLException;
  }

  private final PostgresDatabase database;
  private final Runner<R> runner;
  private final Queue fresh;
  private final Queue blocked = new Queue(false);

  /**
   * @param gathers whether a batch waits briefly for the callers that the last one answered. Busy
   *     senders come straight back, and one commit for all costs less than two for half each.
   */
  Batches(PostgresDatabase database, boolean gathers, Runner<R> runner) {
    this.database = database;
    this.runner = runner;
    fresh = new Queue(gathers);
  }

  R add(R request) {
    fresh.add(List.of(request));
    return request;
  }

  private final class Queue {
    private final Deque<R> waiting = new ArrayDeque<>();
    private final boolean gathers;
    private boolean running;
    private int expected;
    private long gatherUntilNanos;

    Queue(boolean gathers) {
      this.gathers = gathers;
    }

    void add(List<R> requests) {
      synchronized (this) {
        waiting.addAll(requests);
        if (waiting.size() >= expected) {
          notifyAll();
        }
        if (running || waiting.isEmpty()) {
          return;
        }
        running = true;
      }
      start();
    }

    /** The batch is taken as late as can be, so that more requests share it. */
    private void start() {
      List<R> batch = new ArrayList<>();
      database.call(sql -> run(sql, batch)).whenComplete((done, failure) -> finish(batch, failure));
    }

    private List<R> run(Sql sql, List<R> batch) throws SQLException {
      boolean full = take(batch);
      long awaited = anyLockOf(batch);
      batch.forEach(request -> request.blockedBy = 0);
      long startedNanos = System.nanoTime();
      runner.run(sql, batch, awaited);
      if (gathers) {
        expect(full ? 0 : batch.size(), System.nanoTime() - startedNanos);
      }
      return batch;
    }

    /** Waiting longer than a batch takes would gain nothing. */
    private synchronized void expect(int answered, long tookNanos) {
      expected = answered == 0 ? 0 : answered + waiting.size();
      gatherUntilNanos = System.nanoTime() + Math.min(tookNanos, LONGEST_GATHERING_NANOS);
    }

    /** Returns whether the batch is full. */
    private synchronized boolean take(List<R> batch) {
      try {
        while (expected >= LEAST_GATHERED
            && waiting.size() < expected
            && gatherUntilNanos - System.nanoTime() > 0) {
          NANOSECONDS.timedWait(this, gatherUntilNanos - System.nanoTime());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      double filled = 0;
      while (filled < 1 && !waiting.isEmpty()) {
        filled += waiting.element().share();
        batch.add(waiting.remove());
      }
      return filled >= 1;
    }

    /** At random, so that a lock that is never freed does not take every turn. */
    private long anyLockOf(List<R> batch) {
      long[] keys = batch.stream().mapToLong(request -> request.blockedBy).distinct().toArray();
      return keys[ThreadLocalRandom.current().nextInt(keys.length)];
    }

    private void finish(List<R> batch, @Nullable Throwable failure) {
      List<R> unfinished = new ArrayList<>();
      if (failure == null) {
        List<R> locked = new ArrayList<>();
        for (R request : batch) {
          if (!request.complete()) {
            (request.blockedBy == 0 ? unfinished : locked).add(request);
          }
        }
        blocked.add(locked);
      } else {
        fail(batch, failure);
      }
      synchronized (this) {
        for (int i = unfinished.size() - 1; i >= 0; i--) {
          waiting.addFirst(unfinished.get(i));
        }
        running = !waiting.isEmpty();
        if (!running) {
          return;
        }
      }
      start();
    }

    /** Without a connection no batch was taken, and all that wait would fail alike. */
    private void fail(List<R> batch, Throwable failure) {
      synchronized (this) {
        if (batch.isEmpty()) {
          batch.addAll(waiting);
          waiting.clear();
        }
      }
      batch.forEach(request -> request.future.completeExceptionally(failure));
    }
  }
}
