package dev.rollcall.client.internal.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads share a slow action, such as a commit or a request. All who arrive during one run go
 * together in the next, on the thread of the first of them.
 */
public final class Batcher<I, O> {
  private record Batch<I, O>(List<I> inputs, CompletableFuture<List<O>> outputs) {}

  private final Function<List<I>, List<O>> action;
  private final Object gate = new Object();
  private @Nullable Batch<I, O> filling;

  /** The action gives one output for each input, in order. If it throws, it does so for all. */
  public Batcher(Function<List<I>, List<O>> action) {
    this.action = action;
  }

  public O submit(I input) {
    Batch<I, O> batch;
    int place;
    synchronized (gate) {
      batch = filling != null ? filling : new Batch<>(new ArrayList<>(), new CompletableFuture<>());
      filling = batch;
      place = batch.inputs().size();
      batch.inputs().add(input);
    }
    if (place == 0) {
      run(batch);
    }
    return SharedCall.outcomeOf(batch.outputs()).get(place);
  }

  private synchronized void run(Batch<I, O> batch) {
    synchronized (gate) {
      filling = null;
    }
    try {
      batch.outputs().complete(action.apply(batch.inputs()));
    } catch (RuntimeException | Error e) {
      batch.outputs().completeExceptionally(e);
    }
  }
}
