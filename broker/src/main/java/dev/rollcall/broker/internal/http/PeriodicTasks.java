package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats what a broker does unasked, until its timers end. No task may block. */
public record PeriodicTasks(ScheduledExecutorService timers) {
  private static final Logger LOG = LoggerFactory.getLogger(PeriodicTasks.class);

  /**
   * Pauses after each round. No caller sees a failure, so the first of a series is logged.
   *
   * @param what completes "The broker cannot"
   */
  public void repeat(String what, long pauseMs, Supplier<CompletableFuture<?>> task) {
    schedule(what, pauseMs, task, false);
  }

  private void schedule(
      String what, long pauseMs, Supplier<CompletableFuture<?>> task, boolean logged) {
    Runnable round =
        () ->
            task.get()
                .whenComplete(
                    (done, failure) ->
                        schedule(
                            what,
                            pauseMs,
                            task,
                            failure != null && (logged || log(what, failure))));
    timers.schedule(round, pauseMs, TimeUnit.MILLISECONDS);
  }

  /** Leaves out the database's failures, which it logs itself. */
  private static boolean log(String what, Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (!(cause instanceof RollcallException refusal)) {
      LOG.error("The broker cannot {}", what, cause);
    } else if (refusal.code() == ErrorCode.STORAGE_FAILED
        || refusal.code() == ErrorCode.STORAGE_FULL) {
      return false;
    } else {
      LOG.error("The broker cannot {}: {}", what, refusal.getMessage());
    }
    return true;
  }
}
