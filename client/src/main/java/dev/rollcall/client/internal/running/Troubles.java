package dev.rollcall.client.internal.running;

import dev.rollcall.client.RelayListener;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.HashMap;
import java.util.Map;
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

  Troubles(@Nullable RelayListener listener) {
    this.listener = listener != null ? listener : LOGGING;
  }

  synchronized void report(Worker worker, RuntimeException failure) {
    RollcallException problem =
        failure instanceof RollcallException known
            ? known
            : ErrorCode.INTERNAL.because(failure.toString(), failure);
    boolean news = !current.containsValue(problem.code());
    current.put(worker, problem.code());
    if (news) {
      tell(() -> listener.trouble(problem));
    }
  }

  synchronized void clear(Worker worker) {
    if (current.remove(worker) != null && current.isEmpty()) {
      tell(listener::recovered);
    }
  }

  synchronized void forget(Worker worker) {
    current.remove(worker);
  }

  private static void tell(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      LOG.warn("The relay listener failed", e);
    }
  }
}
