package dev.rollcall.client.internal.running;

import dev.rollcall.client.RelayListener;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the listener of each kind of trouble once, however many workers meet it, and when all is
 * well again.
 */
final class Troubles {
  private static final Logger LOG = LoggerFactory.getLogger(Rollcall.class);
  private static final RelayListener LOGGING =
      new RelayListener() {
        @Override
        public void trouble(RollcallException problem) {
          LOG.warn(
              "{} Trying on.",
              problem.getMessage(),
              problem.code() == ErrorCode.INTERNAL ? problem : null);
        }

        @Override
        public void recovered() {
          LOG.info("Working again.");
        }
      };

  private final RelayListener listener;
  private final Map<Worker, ErrorCode> current = new HashMap<>();

  private final Queue<Runnable> untold = new ArrayDeque<>();
  private boolean telling;

  Troubles(@Nullable RelayListener listener) {
    this.listener = listener != null ? listener : LOGGING;
  }

  void report(Worker worker, Throwable failure) {
    RollcallException problem =
        failure instanceof RollcallException known
            ? known
            : ErrorCode.INTERNAL.because(failure.toString(), failure);
    synchronized (this) {
      if (!current.containsValue(problem.code())) {
        untold.add(() -> listener.trouble(problem));
      }
      current.put(worker, problem.code());
    }
    tell();
  }

  void clear(Worker worker) {
    synchronized (this) {
      if (current.remove(worker) != null && current.isEmpty()) {
        untold.add(listener::recovered);
      }
    }
    tell();
  }

  synchronized void forget(Worker worker) {
    current.remove(worker);
  }

  /**
   * In order and under no lock: a worker that finds another telling leaves its news to that one.
   */
  private void tell() {
    for (Runnable call = next(false); call != null; call = next(true)) {
      try {
        call.run();
      } catch (RuntimeException | Error e) {
        LOG.warn("The relay listener failed", e);
      }
    }
  }

  private synchronized @Nullable Runnable next(boolean isTeller) {
    if (telling && !isTeller) {
      return null;
    }
    telling = !untold.isEmpty();
    return untold.poll();
  }
}
