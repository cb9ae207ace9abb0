package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import java.util.IdentityHashMap;

/**
 * Counts the requests whose clients left before the answer. A connection has one request at a time,
 * so only these could pile up without limit behind a stalled database. Thread-safe.
 */
final class Backlog {
  /** A request's head, the uncounted part of its body, and its place in the database's queue. */
  private static final int BYTES_PER_REQUEST = 16 * 1024;

  private final long limit;
  private final IdentityHashMap<Route, Integer> byRoute = new IdentityHashMap<>();
  private volatile int count;

  Backlog(long bytes) {
    limit = bytes / BYTES_PER_REQUEST;
  }

  /** A route that answers from memory is never behind, and so is never refused. */
  void requireRoom(Route route) {
    if (count >= limit && isBehind(route)) {
      throw ErrorCode.BUSY.because(
          "The broker's database is %d requests behind. Try again in a moment.".formatted(count));
    }
  }

  synchronized void add(Route route) {
    byRoute.merge(route, 1, Integer::sum);
    count++;
  }

  synchronized void remove(Route route) {
    byRoute.computeIfPresent(route, (same, waiting) -> waiting == 1 ? null : waiting - 1);
    count--;
  }

  private synchronized boolean isBehind(Route route) {
    return byRoute.containsKey(route);
  }
}
