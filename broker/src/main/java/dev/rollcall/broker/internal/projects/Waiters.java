package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.storage.Database;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The polls and streams that wait on this broker for a commit, whichever broker makes it. Each is
 * parked under the keys that concern it, and holds no thread. Thread-safe.
 */
final class Waiters {
  /** Called on any thread, and must not block. */
  interface Waiter {
    /**
     * The log of the project, or the news for the audience, that it is parked under has grown.
     *
     * @param news null for a log
     */
    void wake(Topics.@Nullable NewsSignal news);

    /** The handle that it is parked under has ended, or signals were missed. */
    void recheck();
  }

  // More are woken on another thread, so that the reply to whoever caused it need not wait for
  // them.
  private static final int WOKEN_IN_LINE = 32;

  private final Map<String, Set<Waiter>> byKey = new HashMap<>();

  Waiters(Database database) {
    database.listen(
        Topics.LOG,
        project -> under(project).forEach(waiter -> waiter.wake(null)),
        this::recheckAll);
    database.listen(Topics.NEWS, detail -> wake(Topics.NewsSignal.parse(detail)), this::recheckAll);
    database.listen(
        Topics.ENDED, handle -> under(handle).forEach(Waiter::recheck), this::recheckAll);
  }

  /** Returns what ends the wait. */
  synchronized Runnable park(Waiter waiter, List<String> keys) {
    keys.forEach(key -> byKey.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(waiter));
    return () -> remove(waiter, keys);
  }

  synchronized int count(String key) {
    return byKey.getOrDefault(key, Set.of()).size();
  }

  private void wake(Topics.NewsSignal news) {
    List<Waiter> audience = under(news.audience());
    Runnable wakeAll = () -> audience.forEach(waiter -> waiter.wake(news));
    if (audience.size() <= WOKEN_IN_LINE) {
      wakeAll.run();
    } else {
      CompletableFuture.runAsync(wakeAll);
    }
  }

  private void recheckAll() {
    all().forEach(Waiter::recheck);
  }

  private synchronized void remove(Waiter waiter, List<String> keys) {
    for (String key : keys) {
      byKey.computeIfPresent(key, (same, all) -> all.remove(waiter) && all.isEmpty() ? null : all);
    }
  }

  private synchronized List<Waiter> under(String key) {
    return List.copyOf(byKey.getOrDefault(key, Set.of()));
  }

  private synchronized List<Waiter> all() {
    return byKey.values().stream().flatMap(Set::stream).distinct().toList();
  }
}
