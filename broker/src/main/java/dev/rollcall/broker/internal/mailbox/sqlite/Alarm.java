package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** A timer that is set once however often it is asked. It may still ring just after a cancel. */
final class Alarm {
  private final ScheduledExecutorService timers;
  private final Runnable action;
  private @Nullable ScheduledFuture<?> pending;

  Alarm(ScheduledExecutorService timers, Runnable action) {
    this.timers = timers;
    this.action = action;
  }

  synchronized void setUnlessSet(long nanos) {
    if (pending == null) {
      pending = timers.schedule(this::ring, nanos, NANOSECONDS);
    }
  }

  synchronized void cancel() {
    if (pending != null) {
      pending.cancel(false);
      pending = null;
    }
  }

  private void ring() {
    cancel();
    action.run();
  }
}
