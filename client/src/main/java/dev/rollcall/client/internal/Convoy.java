package dev.rollcall.client.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets threads share a slow action, such as a commit or a request. All who arrive during one run go
 * together in the next, on the thread of the first of them.
 */
public final class Convoy<I, O> {
  private record Trip<I, O>(List<I> inputs, CompletableFuture<List<O>> outputs) {}

  private final Function<List<I>, List<O>> action;
  private final Object gate = new Object();
  private @Nullable Trip<I, O> boarding;

  /** The action gives one output for each input, in order. If it throws, it does so for all. */
  public Convoy(Function<List<I>, List<O>> action) {
    this.action = action;
  }

  public O ride(I input) {
    Trip<I, O> trip;
    int seat;
    synchronized (gate) {
      trip = boarding != null ? boarding : new Trip<>(new ArrayList<>(), new CompletableFuture<>());
      boarding = trip;
      seat = trip.inputs().size();
      trip.inputs().add(input);
    }
    if (seat == 0) {
      drive(trip);
    }
    return SharedCall.outcomeOf(trip.outputs()).get(seat);
  }

  private synchronized void drive(Trip<I, O> trip) {
    synchronized (gate) {
      boarding = null;
    }
    trip.outputs().completeAsync(() -> action.apply(trip.inputs()), Runnable::run);
  }
}
