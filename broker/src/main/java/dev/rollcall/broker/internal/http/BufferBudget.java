package dev.rollcall.broker.internal.http;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bytes of all requests and replies in flight. Thread-safe. */
final class BufferBudget {
  /** What every connection may hold uncounted, so that small requests pass whatever others hold. */
  static final int FREE_BYTES = 4096;

  private final long capacity;
  private final AtomicLong taken = new AtomicLong();

  BufferBudget(long capacity) {
    this.capacity = capacity;
  }

  /** The part of a body that counts. */
  static int charge(int bodyBytes) {
    return Math.max(0, bodyBytes - FREE_BYTES);
  }

  /**
   * Raises a holder's charge, if that leaves room for a few more of its size. So when large holders
   * stall, smaller ones still pass.
   */
  boolean tryTake(int held, int wanted) {
    int more = wanted - held;
    if (more > 0 && taken.addAndGet(more) + Math.min(3L * wanted, capacity / 4) > capacity) {
      giveBack(more);
      return false;
    }
    return true;
  }

  void giveBack(int bytes) {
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
}
