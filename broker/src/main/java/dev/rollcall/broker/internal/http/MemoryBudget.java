package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the memory of all requests, what is parsed from them, and replies. Thread-safe. */
final class MemoryBudget {
  /** What every connection may hold uncounted, so that small requests pass whatever others hold. */
  static final int FREE_BYTES = 4096;

  private final long capacity;
  private final AtomicLong taken = new AtomicLong();

  MemoryBudget(long capacity) {
    this.capacity = capacity;
  }

  /** The part of a reply that counts. */
  static int charge(int bodyBytes) {
    return Math.max(0, bodyBytes - FREE_BYTES);
  }

  /**
   * Raises a holder's charge, if that leaves room for a few more of its size. So when large holders
   * stall, smaller ones still pass.
   */
  boolean tryTake(long held, long wanted) {
    long more = wanted - held;
    if (more > 0 && taken.addAndGet(more) + spareBeside(wanted) > capacity) {
      giveBack(more);
      return false;
    }
    return true;
  }

  void giveBack(long bytes) {
    if (bytes > 0) {
      taken.addAndGet(-bytes);
    }
  }

  RollcallException exhausted() {
    return ErrorCode.BUSY.because(
        "The broker holds its limit of "
            + (capacity >> 20)
            + " MiB of requests and replies in flight. Try again in a moment.");
  }

  private long spareBeside(long bytes) {
    return Math.min(3 * bytes, capacity / 4);
  }

  /** What one request holds, from its first byte until its handler has answered. Thread-safe. */
  final class Share {
    private long bytes = -FREE_BYTES;
    private boolean released;

    /** Throws if there is no room. */
    synchronized void add(long more) {
      long wanted = Math.max(0, bytes + more);
      if (released) {
        return;
      } else if (wanted + spareBeside(wanted) > capacity) {
        throw ErrorCode.TOO_LARGE.because(
            "This request needs %d MiB of memory, more than the broker can give to one. Send less at once, or give the broker a larger heap."
                .formatted(1 + (wanted >> 20)));
      } else if (!tryTake(Math.max(0, bytes), wanted)) {
        throw exhausted();
      }
      bytes += more;
    }

    synchronized void release() {
      giveBack(bytes);
      bytes = 0;
      released = true;
    }
  }
}
