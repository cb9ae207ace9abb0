package dev.rollcall.tools.proof;

import static org.awaitility.Awaitility.await;

import dev.rollcall.tools.testing.Running;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Steps that repeat, each on a thread of its own, while a test breaks things. */
final class Workload implements AfterEachCallback {
  private final List<CompletableFuture<Void>> loops = new CopyOnWriteArrayList<>();
  private final Random random = new Random(1);
  private volatile boolean running = true;

  void repeat(Runnable step) {
    Runnable loop =
        () -> {
          while (running) {
            step.run();
            // Paced, so that the killed have the processor to come back.
            LockSupport.parkNanos(2_000_000);
          }
        };
    loops.add(CompletableFuture.runAsync(loop, task -> new Thread(task).start()));
  }

  /** Waits until the counter has grown by some random amount, or throws what a step threw. */
  void awaitProgress(LongSupplier counter) {
    long target = counter.getAsLong() + 1 + random.nextInt(20);
    await()
        .atMost(Running.PATIENCE)
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              loops.stream().filter(Future::isDone).forEach(CompletableFuture::join);
              return counter.getAsLong() >= target;
            });
  }

  void finish() {
    running = false;
    loops.forEach(CompletableFuture::join);
  }

  @Override
  public void afterEach(ExtensionContext test) {
    running = false;
  }
}
