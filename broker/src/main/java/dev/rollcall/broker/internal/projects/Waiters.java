package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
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

  private record Poll(
      String mailbox, long after, boolean evenIfQuiet, CompletableFuture<Woken> woken)
      implements Waiter {
    @Override
    public void wake(Topics.@Nullable NewsSignal signal) {
      if (signal != null
          && signal.news().seq() > after
          && !mailbox.equals(signal.except())
          && (evenIfQuiet || signal.news().reason() != Wake.TIMEOUT)) {
        woken.complete(signal.news());
      }
    }

    /** Its next poll finds out what happened. */
    @Override
    public void recheck() {
      woken.complete(Woken.NOT);
    }
  }

  private static final int POLLS_PER_AGENT = 16;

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

  /**
   * Parks an agent's poll until news after an event comes for an audience, or its handle ends. Call
   * it within the transaction that looked, so that no commit falls in between.
   *
   * @param audiences the first is the agent's own, under which its polls are counted
   */
  void parkPoll(
      StoredAgent agent,
      List<String> audiences,
      long after,
      boolean evenIfQuiet,
      CompletableFuture<Woken> woken) {
    if (count(audiences.get(0)) >= POLLS_PER_AGENT) {
      throw ErrorCode.RATE_LIMITED.because(
          "An agent may wait " + POLLS_PER_AGENT + " times at once. End the other waits.");
    }
    List<String> keys = Stream.concat(audiences.stream(), Stream.of(agent.handle())).toList();
    woken.thenRun(park(new Poll(agent.mailbox(), after, evenIfQuiet, woken), keys));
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
