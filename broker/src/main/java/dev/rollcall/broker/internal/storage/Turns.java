package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Work that is done in turns, one turn at a time: the waiting tasks, and then one commit of all the
 * waiting jobs. Thread-safe.
 *
 * <p>Turns run on a thread of their own, with one exception. Waking that thread, and being woken by
 * it, takes about half as long as a sync on a fast disk. So while it sleeps and commits are quick,
 * an event loop that brought only brief work takes the turn itself.
 */
final class Turns<J> {
  private static final long QUICK_COMMIT_NANOS = MILLISECONDS.toNanos(2);

  /** One slow commit is a checkpoint; this many in a row are a slow disk. */
  private static final int SLOW_COMMITS = 2;

  private enum State {
    ASLEEP,
    /** An event loop has brought work, and is reading its other sockets. */
    GATHERING,
    ON_EVENT_LOOP,
    ON_OWN_THREAD
  }

  private final Consumer<List<J>> commit;
  private final LongSupplier nanoTime;
  private final Thread thread;

  private List<Runnable> tasks = new ArrayList<>();
  private List<J> jobs = new ArrayList<>();
  private EventLoops loops = task -> false;
  private State state = State.ASLEEP;
  private boolean allBrief = true;
  private boolean closed;
  private volatile int slowCommitsInARow = SLOW_COMMITS;

  /** {@code release} runs after the last turn. */
  Turns(Consumer<List<J>> commit, Runnable release, LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    this.commit = commit;
    this.thread =
        new Thread(
            () -> {
              while (awaitWork()) {
                runTasks();
                commitJobs();
              }
              release.run();
            },
            "rollcall-database");
  }

  void start() {
    thread.start();
  }

  synchronized void gatherOn(EventLoops eventLoops) {
    loops = eventLoops;
  }

  /** Returns false once closed. */
  synchronized boolean offerTask(Runnable task, boolean brief) {
    return offer(tasks, task, brief);
  }

  /** Returns false once closed. */
  synchronized boolean offerJob(J job, boolean brief) {
    return offer(jobs, job, brief);
  }

  /** Finishes the work already given, and refuses any more. */
  void close() {
    synchronized (this) {
      closed = true;
      if (state != State.ON_EVENT_LOOP) {
        wakeThread();
      }
    }
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private <W> boolean offer(List<W> queue, W work, boolean brief) {
    if (closed) {
      return false;
    }
    queue.add(work);
    allBrief &= brief;
    if (state == State.ASLEEP) {
      state = State.GATHERING;
      if (!loops.afterReading(this::takeTurnOrWakeThread)) {
        wakeThread();
      }
    }
    return true;
  }

  private void takeTurnOrWakeThread() {
    synchronized (this) {
      if (state != State.GATHERING) {
        return;
      } else if (slowCommitsInARow == SLOW_COMMITS) {
        wakeThread();
        return;
      }
      state = State.ON_EVENT_LOOP;
    }
    try {
      runTasks();
      commitJobs();
      // What the commit started: replies, and the reads of woken polls.
      runTasks();
    } finally {
      leaveTurn();
    }
  }

  private synchronized void leaveTurn() {
    if (hasWork() || closed) {
      wakeThread();
    } else {
      fallAsleep();
    }
  }

  private void wakeThread() {
    state = State.ON_OWN_THREAD;
    LockSupport.unpark(thread);
  }

  private void fallAsleep() {
    state = State.ASLEEP;
    allBrief = true;
  }

  private boolean hasWork() {
    return !tasks.isEmpty() || !jobs.isEmpty();
  }

  private boolean awaitWork() {
    while (true) {
      synchronized (this) {
        if (state == State.ON_OWN_THREAD) {
          if (hasWork() || closed) {
            return hasWork();
          }
          fallAsleep();
        }
      }
      LockSupport.park(this);
    }
  }

  /** Asked at each step, since another thread may add lengthy work during an event loop's turn. */
  private boolean mayProceed() {
    return allBrief || state == State.ON_OWN_THREAD;
  }

  private void runTasks() {
    List<Runnable> taken;
    synchronized (this) {
      if (tasks.isEmpty() || !mayProceed()) {
        return;
      }
      taken = tasks;
      tasks = new ArrayList<>();
    }
    taken.forEach(Runnable::run);
  }

  private void commitJobs() {
    List<J> taken;
    synchronized (this) {
      if (jobs.isEmpty() || !mayProceed()) {
        return;
      }
      taken = jobs;
      jobs = new ArrayList<>();
    }
    long started = nanoTime.getAsLong();
    commit.accept(taken);
    boolean quick = nanoTime.getAsLong() - started < QUICK_COMMIT_NANOS;
    slowCommitsInARow = quick ? 0 : Math.min(SLOW_COMMITS, slowCommitsInARow + 1);
  }
}
