package dev.rollcall.broker.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The test's thread plays the event loop. */
class TurnsTest {
  private static final long SLOW_NANOS = 5_000_000;

  private final AtomicLong nanos = new AtomicLong();
  private final AtomicBoolean released = new AtomicBoolean();
  private final Queue<Runnable> deferred = new ConcurrentLinkedQueue<>();
  private final Thread eventLoop = Thread.currentThread();

  @AutoClose
  private final Turns<Runnable> turns =
      new Turns<>(jobs -> jobs.forEach(Runnable::run), () -> released.set(true), nanos::get);

  @BeforeEach
  void start() {
    turns.gatherOn(deferred::add);
    turns.start();
    assertThat(committer(true, 0)).as("before the disk's speed is known").isNotSameAs(eventLoop);
  }

  @Test
  void anEventLoopDoesOnlyBriefWork() {
    assertThat(committer(true, 0)).isSameAs(eventLoop);
    assertThat(committer(false, 0)).isNotSameAs(eventLoop);
    assertThat(committer(true, 0)).isSameAs(eventLoop);
  }

  @Test
  void aSlowDiskIsKeptAwayFromEventLoopsUntilItIsQuickAgain() {
    committer(true, SLOW_NANOS);
    assertThat(committer(true, SLOW_NANOS)).isSameAs(eventLoop);

    assertThat(committer(true, SLOW_NANOS)).isNotSameAs(eventLoop);
    assertThat(committer(true, 0)).isNotSameAs(eventLoop);
    assertThat(committer(true, 0)).isSameAs(eventLoop);
  }

  @Test
  void lengthyWorkThatComesDuringAnEventLoopsTurnGoesToTheThread() {
    CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    turns.offerJob(
        () -> turns.offerTask(() -> ranOn.complete(Thread.currentThread()), false), true);

    deferred.remove().run();

    assertThat(ranOn.join()).isNotSameAs(eventLoop);
  }

  @Test
  void closingFinishesWorkThatAnEventLoopNeverCameBackTo() {
    AtomicBoolean done = new AtomicBoolean();
    turns.offerJob(() -> done.set(true), true);

    turns.close();

    assertThat(done).isTrue();
    assertThat(released).isTrue();
    assertThat(turns.offerJob(() -> {}, true)).isFalse();
  }

  /** Commits one job, and returns its thread once that is done with the turn. */
  private Thread committer(boolean brief, long takesNanos) {
    CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    turns.offerJob(
        () -> {
          nanos.addAndGet(takesNanos);
          ranOn.complete(Thread.currentThread());
        },
        brief);
    deferred.remove().run();
    Thread thread = ranOn.join();
    await().until(() -> thread.equals(eventLoop) || thread.getState() == Thread.State.WAITING);
    return thread;
  }
}
