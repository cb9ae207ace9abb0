package dev.rollcall.client.internal.concurrent;

import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/**
 * A {@link Batcher} without inputs: each caller gets the result of a run that began after its call.
 */
public final class SharedCall<T> {
  private final Batcher<SharedCall<T>, T> batcher;

  public SharedCall(Supplier<T> action) {
    batcher = new Batcher<>(callers -> Collections.nCopies(callers.size(), action.get()));
  }

  public T call() {
    return batcher.submit(this);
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
