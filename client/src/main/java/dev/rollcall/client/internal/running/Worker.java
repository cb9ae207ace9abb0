package dev.rollcall.client.internal.running;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** A thread that repeats one step, and backs off while it fails. */
public final class Worker {
  @FunctionalInterface
  public interface Step {
    /** Returns how many milliseconds to rest, unless woken. */
    long run();
  }

  private static final long FIRST_BACKOFF_MS = 400;
  private static final long LONGEST_BACKOFF_MS = 4000;

  private final Thread thread;
  private final Semaphore wakeUps = new Semaphore(0);
  private final CountDownLatch stopped = new CountDownLatch(1);

  Worker(String name, Step step, Troubles troubles) {
    thread = new Thread(() -> repeat(step, troubles), "rollcall-" + name);
  }

  void start() {
    thread.start();
  }

  boolean isCurrent() {
    return thread.equals(Thread.currentThread());
  }

  public void wake() {
    if (wakeUps.availablePermits() == 0) {
      wakeUps.release();
    }
  }

  /** Lets the current step finish, and starts no other. */
  public void stop() {
    stopped.countDown();
    wake();
  }

  /** Returns whether the thread has ended. A worker never waits for itself. */
  boolean awaitEnd(long ms) {
    try {
      if (!isCurrent()) {
        thread.join(Math.max(ms, 1));
        return !thread.isAlive();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return true;
  }

  /** Cuts its call short again and again, since it may have been just about to make one. */
  public void interruptUntilEnded(Runnable interrupt, long deadlineNanos) {
    do {
      interrupt.run();
    } while (!awaitEnd(10) && System.nanoTime() - deadlineNanos < 0);
  }

  private void repeat(Step step, Troubles troubles) {
    int failures = 0;
    while (stopped.getCount() > 0) {
      try {
        try {
          long restMs = step.run();
          failures = 0;
          troubles.clear(this);
          if (wakeUps.tryAcquire(restMs, TimeUnit.MILLISECONDS)) {
            wakeUps.drainPermits();
          }
        } catch (RuntimeException | Error e) {
          // An Error too, or the session would stay listed and hear nothing.
          // One failure is routine: proxies cut long polls, and idle connections go stale.
          if (++failures > 1 && stopped.getCount() > 0) {
            troubles.report(this, e);
          }
          stopped.await(backoffMs(failures), TimeUnit.MILLISECONDS);
        }
      } catch (InterruptedException byAHandler) {
        // Only stop() ends a worker, or one careless handler would end the mail.
      }
    }
    troubles.forget(this);
  }

  // Jittered, so that a restarted relay's clients do not all come back in the same instant.
  private static long backoffMs(int failures) {
    long ceiling = Math.min(FIRST_BACKOFF_MS << Math.min(failures - 1, 8), LONGEST_BACKOFF_MS);
    return ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling);
  }
}
