package dev.rollcall.tools.cli;

import java.util.concurrent.CompletableFuture;

/** Tells a long-running command when to wind up. */
public interface StopRequest {
  /** Completes when the command should stop. From the first call on, a signal waits for it. */
  CompletableFuture<Void> watch();
}
