package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.PathPattern;
import dev.rollcall.protocol.projects.ReservationPage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A project's reservations in memory, kept up by reading what has changed. Any thread may look at
 * any time, and waits for nothing.
 */
public final class ReservationCopy {
  private static final int FRESH_STARTS = 3;

  private final Map<String, HeldReservation> byId = new ConcurrentHashMap<>();

  // Each is filed under its pattern's plain start or end, whichever is longer, so that a look for a
  // path costs the same however many there are.
  private final Map<String, Set<String>> byStart = new ConcurrentHashMap<>();
  private final Map<String, Set<String>> byEnd = new ConcurrentHashMap<>();

  // Guarded by this.
  private final Map<String, Long> versions = new HashMap<>();
  private long version;
  private long checksum;

  /** Returns the version that the copy then has. */
  public synchronized long refresh(PoolCalls calls) {
    return readOn(calls, fetch(calls));
  }

  /** The same, from a page that follows {@link #version}. */
  public synchronized long readOn(PoolCalls calls, ReservationPage first) {
    ReservationPage page = first;
    int starts = 0;
    while (true) {
      apply(calls, page);
      if (!page.more()) {
        if (page.checksum() == checksum) {
          return version;
        }
        if (++starts > FRESH_STARTS) {
          throw ErrorCode.RELAY_REFUSED.because(
              "The broker's reservations do not add up to its checksum.");
        }
        List.copyOf(versions.keySet()).forEach(this::remove);
        version = 0;
      }
      page = fetch(calls);
    }
  }

  public synchronized long version() {
    return version;
  }

  public List<HeldReservation> all() {
    return List.copyOf(byId.values());
  }

  /** Those of any repository whose pattern covers a {@link Worktree.Place}'s name. */
  public List<HeldReservation> covering(String name) {
    if (name.isEmpty() || name.endsWith("/")) {
      return all().stream().filter(held -> name.isEmpty() || held.pattern().covers(name)).toList();
    }
    List<HeldReservation> found = new ArrayList<>();
    for (int cut = 0; cut <= name.length(); cut++) {
      addCovering(byStart.getOrDefault(name.substring(0, cut), Set.of()), name, found);
      addCovering(byEnd.getOrDefault(name.substring(cut), Set.of()), name, found);
    }
    return found;
  }

  private void addCovering(Set<String> ids, String name, List<HeldReservation> found) {
    for (String id : ids) {
      HeldReservation held = byId.get(id);
      if (held != null
          && name.startsWith(held.pattern().start())
          && name.endsWith(held.pattern().end())
          && held.pattern().covers(name)) {
        found.add(held);
      }
    }
  }

  private ReservationPage fetch(PoolCalls calls) {
    return calls.call(
        Relay.Call.get(calls.projectPath() + "/reservations?since=" + version),
        ReservationPage.class);
  }

  private void apply(PoolCalls calls, ReservationPage page) {
    ProjectTexts texts = null;
    for (ReservationPage.Change change : page.changes()) {
      if (change.text() == null) {
        remove(change.id());
        continue;
      }
      if (texts == null) {
        texts = calls.opening().texts();
      }
      HeldReservation.open(texts, change).ifPresentOrElse(this::file, () -> unfile(change.id()));
      checksum += change.version() - versions.getOrDefault(change.id(), 0L);
      versions.put(change.id(), change.version());
    }
    if (page.more() && page.version() <= version) {
      throw ErrorCode.RELAY_REFUSED.because("The broker's pages of reservations do not move on.");
    }
    version = page.version();
  }

  private void remove(String id) {
    checksum -= versions.getOrDefault(id, 0L);
    versions.remove(id);
    unfile(id);
  }

  private void file(HeldReservation held) {
    HeldReservation before = byId.get(held.id());
    // A renewed one stays in sight throughout.
    if (before != null && !before.content().pattern().equals(held.content().pattern())) {
      unfile(held.id());
    }
    byId.put(held.id(), held);
    indexOf(held.pattern())
        .computeIfAbsent(keyOf(held.pattern()), first -> ConcurrentHashMap.newKeySet(1))
        .add(held.id());
  }

  private void unfile(String id) {
    HeldReservation held = byId.remove(id);
    if (held != null) {
      indexOf(held.pattern())
          .computeIfPresent(
              keyOf(held.pattern()), (key, ids) -> ids.remove(id) && ids.isEmpty() ? null : ids);
    }
  }

  private Map<String, Set<String>> indexOf(PathPattern pattern) {
    return pattern.end().length() > pattern.start().length() ? byEnd : byStart;
  }

  private static String keyOf(PathPattern pattern) {
    return pattern.end().length() > pattern.start().length() ? pattern.end() : pattern.start();
  }
}
