package dev.rollcall.broker.internal.projects;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Those who wait for a signal, each under the keys that concern it. Thread-safe. */
final class Index<T> {
  private final Map<String, Set<T>> byKey = new HashMap<>();

  synchronized void add(T item, List<String> keys) {
    keys.forEach(key -> byKey.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(item));
  }

  synchronized void remove(T item, List<String> keys) {
    for (String key : keys) {
      byKey.computeIfPresent(key, (same, all) -> all.remove(item) && all.isEmpty() ? null : all);
    }
  }

  synchronized int count(String key) {
    return byKey.getOrDefault(key, Set.of()).size();
  }

  synchronized List<T> under(String key) {
    return List.copyOf(byKey.getOrDefault(key, Set.of()));
  }

  synchronized List<T> all() {
    return byKey.values().stream().flatMap(Set::stream).distinct().toList();
  }
}
