package dev.rollcall.broker.internal.storage;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** A histogram of how long commits took, from asking for the lock to the sync. Thread-safe. */
public final class CommitTimes {
  /** Each bucket's upper bound, in seconds. */
  private static final double[] BOUNDS = {
    0.00025,
    0.0005,
    0.001,
    0.0025,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    10,
    Double.POSITIVE_INFINITY
  };

  private final AtomicLongArray counts = new AtomicLongArray(BOUNDS.length);
  private final AtomicLong totalNanos = new AtomicLong();

  public void add(long nanos) {
    int bucket = 0;
    while (nanos / 1e9 > BOUNDS[bucket]) {
      bucket++;
    }
    counts.incrementAndGet(bucket);
    totalNanos.addAndGet(nanos);
  }

  public double[] upperBoundsSeconds() {
    return BOUNDS.clone();
  }

  public long[] counts() {
    return IntStream.range(0, BOUNDS.length).mapToLong(counts::get).toArray();
  }

  public double totalSeconds() {
    return totalNanos.get() / 1e9;
  }
}
