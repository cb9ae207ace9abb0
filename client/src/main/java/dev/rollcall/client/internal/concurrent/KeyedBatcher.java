package dev.rollcall.client.internal.concurrent;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * A {@link Batcher} for each key that is in use, so that one key's slow run holds up no other's.
 */
public final class KeyedBatcher<K, I, O> {
  private record InUse<I, O>(Batcher<I, O> batcher, int callers) {}

  private final BiFunction<K, List<I>, List<O>> action;
  private final Map<K, InUse<I, O>> byKey = new HashMap<>();

  public KeyedBatcher(BiFunction<K, List<I>, List<O>> action) {
    this.action = action;
  }

  public O submit(K key, I input) {
    Batcher<I, O> batcher = count(key, 1);
    try {
      return batcher.submit(input);
    } finally {
      count(key, -1);
    }
  }

  private synchronized Batcher<I, O> count(K key, int change) {
    InUse<I, O> before = byKey.remove(key);
    if (before == null) {
      before = new InUse<>(new Batcher<>(inputs -> action.apply(key, inputs)), 0);
    }
    if (before.callers() + change > 0) {
      byKey.put(key, new InUse<>(before.batcher(), before.callers() + change));
    }
    return before.batcher();
  }
}
