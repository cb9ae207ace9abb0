package dev.rollcall.client.internal.running;

import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Limits;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Announces a session to one relay: every 30 seconds by the wall clock, and at once when asked. */
final class Heartbeat implements Worker.Step {
  private static final long LOOK_MS = 1000;

  private final Self self;
  private final Relay relay;
  private final Announcer announcer;
  private final MailSync sync;
  private final BooleanSupplier running;
  private final Runnable tried;
  private final AtomicBoolean asked = new AtomicBoolean(true);
  private long lastAt;

  Heartbeat(
      Self self,
      Relay relay,
      Announcer announcer,
      MailSync sync,
      BooleanSupplier running,
      Runnable tried) {
    this.running = running;
    this.self = self;
    this.relay = relay;
    this.announcer = announcer;
    this.sync = sync;
    this.tried = tried;
  }

  void ask() {
    asked.set(true);
  }

  @Override
  public long run() {
    long now = self.now();
    if (asked.getAndSet(false) || Math.abs(now - lastAt) >= Limits.HEARTBEAT_MS) {
      lastAt = 0;
      try {
        // First, so that a full roster does not also keep a restart from being healed.
        sync.checkUptime(relay);
        // That may have outlasted the wait for this worker, and the session may have unregistered.
        if (running.getAsBoolean()) {
          relay.announce(announcer.announcement());
        }
      } finally {
        tried.run();
      }
      lastAt = now;
    }
    return Math.min(LOOK_MS, lastAt + Limits.HEARTBEAT_MS - now);
  }
}
