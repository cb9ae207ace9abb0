package dev.rollcall.client.internal.concurrent;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Keeps a few steps under way at once, so that the network, the disk and the cipher overlap. */
public final class Pipeline {
  private static final int UNDER_WAY = 6;

  private Pipeline() {}

  /**
   * Prepares each step, and takes its result, in order and on the caller's thread. The first
   * failure ends it.
   */
  public static <T> void run(int steps, IntFunction<Supplier<T>> prepare, Consumer<T> take) {
    ExecutorService threads = Executors.newFixedThreadPool(UNDER_WAY, new Daemons("transfer"));
    Deque<CompletableFuture<T>> underWay = new ArrayDeque<>();
    try {
      for (int next = 0; next < steps || !underWay.isEmpty(); ) {
        if (next < steps && underWay.size() < UNDER_WAY) {
          underWay.add(CompletableFuture.supplyAsync(prepare.apply(next++), threads));
        } else {
          take.accept(SharedCall.outcomeOf(underWay.remove()));
        }
      }
    } finally {
      threads.shutdownNow();
    }
  }
}
