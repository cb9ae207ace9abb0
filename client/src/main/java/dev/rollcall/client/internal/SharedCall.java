package dev.rollcall.client.internal;

import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/**
 * A {@link Convoy} without cargo: each caller gets the result of a run that began after its call.
 */
public final class SharedCall<T> {
  private final Convoy<SharedCall<T>, T> convoy;

  public SharedCall(Supplier<T> action) {
    convoy = new Convoy<>(callers -> Collections.nCopies(callers.size(), action.get()));
  }

  public T call() {
    return convoy.ride(this);
  }

  /** Waits, and throws a failure as it was thrown. */
  public static <T> T outcomeOf(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
