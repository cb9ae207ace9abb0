package dev.rollcall.broker.internal.trust;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the settings, which another process may change. It looks again when a request needs it
 * and the last look is stale, so a change holds at once and an idle broker does nothing.
 * Thread-safe.
 */
public final class AccessWatch implements Supplier<AccessSettings> {
  private static final Logger LOG = LoggerFactory.getLogger(AccessWatch.class);
  private static final long FRESH_NANOS = MILLISECONDS.toNanos(20);

  private final Supplier<AccessSettings> source;
  private volatile AccessSettings current;
  private volatile long readAtNanos = System.nanoTime();
  private boolean failing;

  public AccessWatch(Supplier<AccessSettings> source) {
    this.source = source;
    this.current = source.get();
  }

  @Override
  public AccessSettings get() {
    if (System.nanoTime() - readAtNanos > FRESH_NANOS) {
      refresh();
    }
    return current;
  }

  /** Returns once every broker's last look is stale, so that its next request sees a change. */
  public static void awaitNextRead() {
    long began = System.nanoTime();
    while (System.nanoTime() - began <= FRESH_NANOS) {
      LockSupport.parkNanos(FRESH_NANOS);
    }
  }

  private synchronized void refresh() {
    long began = System.nanoTime();
    try {
      AccessSettings read = source.get();
      if (!read.equals(current)) {
        current = read;
      }
      failing = false;
    } catch (RollcallException e) {
      if (!failing) {
        LOG.warn("Keeping the access token and names in use: {}", e.getMessage());
      }
      failing = true;
    }
    readAtNanos = began;
  }
}
