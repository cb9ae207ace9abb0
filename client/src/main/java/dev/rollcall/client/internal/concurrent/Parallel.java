package dev.rollcall.client.internal.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** Spreads cryptography over the cores, when there is enough of it to pay for the threads. */
public final class Parallel {
  private static final int WORTH_SHARING = 16;

  private Parallel() {}

  /** The results that are present, in the order of their inputs. */
  public static <A, B> List<B> map(List<A> inputs, Function<A, Optional<B>> work) {
    List<Optional<B>> results = new ArrayList<>(inputs.size());
    if (inputs.size() < WORTH_SHARING) {
      inputs.forEach(input -> results.add(work.apply(input)));
    } else {
      results.addAll(share(inputs, work));
    }
    List<B> present = new ArrayList<>(results.size());
    results.forEach(result -> result.ifPresent(present::add));
    return present;
  }

  /** A parallel stream would do, but its caller spins while the pool serves another's stream. */
  private static <A, B> List<B> share(List<A> inputs, Function<A, B> work) {
    List<CompletableFuture<B>> results = new ArrayList<>(inputs.size());
    inputs.forEach(input -> results.add(new CompletableFuture<>()));
    AtomicInteger next = new AtomicInteger();
    Runnable takeTurns =
        () -> {
          for (int i = next.getAndIncrement(); i < inputs.size(); i = next.getAndIncrement()) {
            A input = inputs.get(i);
            results.get(i).completeAsync(() -> work.apply(input), Runnable::run);
          }
        };
    for (int helpers = Math.min(ForkJoinPool.getCommonPoolParallelism(), inputs.size() / 4);
        helpers > 0;
        helpers--) {
      ForkJoinPool.commonPool().execute(takeTurns);
    }
    takeTurns.run();
    return results.stream().map(SharedCall::outcomeOf).toList();
  }
}
