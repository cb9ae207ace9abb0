package dev.rollcall.broker.internal.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.EventLoop;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * One movable deadline, owned by an event loop. Moving it later costs no scheduling, which matters
 * because every request moves it several times.
 */
final class Deadline {
  private final EventLoop loop;
  private final Runnable onExpiry;
  private long dueNanos;
  private long alarmNanos;
  private @Nullable ScheduledFuture<?> alarm;

  Deadline(EventLoop loop, Runnable onExpiry) {
    this.loop = loop;
    this.onExpiry = onExpiry;
  }

  void expireIn(long millis) {
    dueNanos = System.nanoTime() + MILLISECONDS.toNanos(millis);
    if (alarm == null || dueNanos - alarmNanos < 0) {
      setAlarm();
    }
  }

  void cancel() {
    if (alarm != null) {
      alarm.cancel(false);
      alarm = null;
    }
  }

  private void setAlarm() {
    cancel();
    alarmNanos = dueNanos;
    alarm = loop.schedule(this::ring, dueNanos - System.nanoTime(), NANOSECONDS);
  }

  private void ring() {
    alarm = null;
    if (dueNanos - System.nanoTime() > 0) {
      setAlarm();
    } else {
      onExpiry.run();
    }
  }
}
