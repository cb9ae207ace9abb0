package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.ProjectLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Answers heartbeats from memory, and holds them until a transaction stores them. Thread-safe. */
final class Heartbeats {
  // Closer to its end, a lease is renewed on disk first, lest another broker end it meanwhile.
  private static final long MARGIN_MS = 60_000;

  /**
   * @param activeAt when it last said that it works, or 0
   * @param mayKeepClaims false if it is known to have declared no wait
   */
  record Beat(String project, String handle, long at, long activeAt, boolean mayKeepClaims) {
    Beat and(Beat other) {
      return new Beat(
          project,
          handle,
          Math.max(at, other.at),
          Math.max(activeAt, other.activeAt),
          mayKeepClaims || other.mayKeepClaims);
    }
  }

  private record Lease(String project, long seenAt, boolean resting) {}

  private final Map<String, Lease> live = new HashMap<>();

  /** By project, and then by handle. */
  private final Map<String, Map<String, Beat>> waiting = new HashMap<>();

  static boolean canWait(long seenAt, long now) {
    return now - seenAt < ProjectLimits.LEASE_MS - MARGIN_MS;
  }

  /** Takes a heartbeat whose handle a transaction has just checked. */
  synchronized void admit(Beat beat, boolean resting) {
    live.put(beat.handle(), new Lease(beat.project(), beat.at(), resting));
    keep(beat);
  }

  /** The start of a turn is left to the disk: losing it could get a working agent retired. */
  synchronized boolean tryBeat(String handle, long now, boolean active) {
    Lease lease = live.get(handle);
    if (lease == null || !canWait(lease.seenAt(), now) || (active && lease.resting())) {
      return false;
    }
    admit(new Beat(lease.project(), handle, now, active ? now : 0, true), lease.resting());
    return true;
  }

  synchronized boolean knows(String handle) {
    return live.containsKey(handle);
  }

  synchronized void keep(Beat beat) {
    waiting
        .computeIfAbsent(beat.project(), first -> new HashMap<>())
        .merge(beat.handle(), beat, Beat::and);
  }

  synchronized List<Beat> take(String project) {
    Map<String, Beat> beats = waiting.remove(project);
    return beats == null ? List.of() : List.copyOf(beats.values());
  }

  /** Those in which some wait. */
  synchronized List<String> projects() {
    return List.copyOf(waiting.keySet());
  }

  synchronized void noteResting(String handle) {
    live.computeIfPresent(
        handle, (same, lease) -> new Lease(lease.project(), lease.seenAt(), true));
  }

  synchronized void forget(String handle) {
    live.remove(handle);
  }

  synchronized void forgetAll() {
    live.clear();
  }

  synchronized void forgetOlderThanALease(long now) {
    live.values().removeIf(lease -> !canWait(lease.seenAt(), now));
  }
}
