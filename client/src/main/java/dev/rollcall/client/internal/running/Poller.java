package dev.rollcall.client.internal.running;

import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Limits;
import org.jspecify.annotations.Nullable;

/** Keeps a long poll on one mailbox at one relay. */
final class Poller implements Worker.Step {
  // A relay that answers at once with nothing must not be asked in a tight loop.
  private static final long REST_WHEN_EMPTY_MS = 100;

  private final Relay relay;
  private final Address mailbox;
  private final MailSync sync;
  private final Runnable reconnected;
  private @Nullable String ack;
  private boolean broken;

  Poller(Relay relay, Address mailbox, MailSync sync, Runnable reconnected) {
    this.relay = relay;
    this.mailbox = mailbox;
    this.sync = sync;
    this.reconnected = reconnected;
  }

  @Override
  public long run() {
    // After a failure, a poll that does not wait shows at once whether the relay is back.
    boolean wasBroken = broken;
    broken = true;
    String given = ack;
    // A cursor that the relay refuses is not given twice: what it covered comes again, and is
    // known.
    ack = null;
    Relay.Batch batch = sync.poll(relay, mailbox, given, wasBroken ? 0 : Limits.DEFAULT_WAIT_MS);
    broken = false;
    if (wasBroken) {
      reconnected.run();
    }
    if (batch.isEmpty()) {
      return wasBroken ? 0 : REST_WHEN_EMPTY_MS;
    }
    ack = batch.cursor();
    return 0;
  }
}
