package dev.rollcall.tools.cli;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Tells a long-running command when to stop. */
public interface StopRequest {
  /** Completes when the command should stop. From the first call on, a signal waits for it. */
  CompletableFuture<Void> watch();

  /** The same, for a loop that pauses between its rounds. */
  default CountDownLatch latch() {
    CountDownLatch stop = new CountDownLatch(1);
    watch().thenRun(stop::countDown);
    return stop;
  }
}
