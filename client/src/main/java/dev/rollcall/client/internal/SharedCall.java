package dev.rollcall.client.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads share a slow action, such as a commit or a request. Each caller gets the outcome of
 * a run that began after its call, and all who arrive during one run share the next.
 */
public final class SharedCall<T> {
  private final Supplier<T> action;
  private final AtomicReference<@Nullable CompletableFuture<T>> next = new AtomicReference<>();

  public SharedCall(Supplier<T> action) {
    this.action = action;
  }

  public T call() {
    CompletableFuture<T> mine = new CompletableFuture<>();
    CompletableFuture<T> gathering = next.compareAndExchange(null, mine);
    if (gathering != null) {
      return outcomeOf(gathering);
    }
    synchronized (this) {
      next.set(null);
      mine.completeAsync(action, Runnable::run);
    }
    return outcomeOf(mine);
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
