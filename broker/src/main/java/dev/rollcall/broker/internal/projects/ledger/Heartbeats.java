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
   */
  record Beat(String handle, long at, long activeAt) {
    Beat and(Beat other) {
      return new Beat(handle, Math.max(at, other.at), Math.max(activeAt, other.activeAt));
    }
  }

  private record Lease(long seenAt, boolean resting) {}

  private final Map<String, Lease> live = new HashMap<>();
  private Map<String, Beat> waiting = new HashMap<>();

  static boolean canWait(long seenAt, long now) {
    return now - seenAt < ProjectLimits.LEASE_MS - MARGIN_MS;
  }

  /** Takes a heartbeat whose handle a transaction has just checked. */
  synchronized void admit(Beat beat, boolean resting) {
    live.put(beat.handle(), new Lease(beat.at(), resting));
    keep(beat);
  }

  /** The start of a turn is left to the disk: losing it could get a working agent retired. */
  synchronized boolean tryBeat(String handle, long now, boolean active) {
    Lease lease = live.get(handle);
    if (lease == null || !canWait(lease.seenAt(), now) || (active && lease.resting())) {
      return false;
    }
    admit(new Beat(handle, now, active ? now : 0), lease.resting());
    return true;
  }

  synchronized boolean knows(String handle) {
    return live.containsKey(handle);
  }

  synchronized void keep(Beat beat) {
    waiting.merge(beat.handle(), beat, Beat::and);
  }

  synchronized void drainTo(List<Beat> taker) {
    if (anyWaits()) {
      taker.addAll(waiting.values());
      waiting = new HashMap<>();
    }
  }

  synchronized boolean anyWaits() {
    return !waiting.isEmpty();
  }

  synchronized void noteResting(String handle) {
    live.computeIfPresent(handle, (same, lease) -> new Lease(lease.seenAt(), true));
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
