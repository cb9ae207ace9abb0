package dev.rollcall.client.internal.concurrent;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A {@link Batcher} for each key that is in use, so that one key's slow run holds up no other's.
 */
public final class KeyedBatcher<I, O> {
  private record InUse<I, O>(Batcher<I, O> batcher, int callers) {}

  private final Function<List<I>, List<O>> action;
  private final Map<Object, InUse<I, O>> byKey = new HashMap<>();

  public KeyedBatcher(Function<List<I>, List<O>> action) {
    this.action = action;
  }

  public O submit(Object key, I input) {
    Batcher<I, O> batcher = count(key, 1);
    try {
      return batcher.submit(input);
    } finally {
      count(key, -1);
    }
  }

  private synchronized Batcher<I, O> count(Object key, int change) {
    InUse<I, O> before = byKey.remove(key);
    if (before == null) {
      before = new InUse<>(new Batcher<>(action), 0);
    }
    if (before.callers() + change > 0) {
      byKey.put(key, new InUse<>(before.batcher(), before.callers() + change));
    }
    return before.batcher();
  }
}
