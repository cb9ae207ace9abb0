package dev.rollcall.client.internal.running;

import dev.rollcall.client.internal.delivery.Envelopes;
import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Correspondents;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Limits;
import java.time.Duration;
import java.util.List;

/** How a session leaves once its workers have stopped: it unregisters, then says goodbye. */
public record Departure(
    Self self,
    Envelopes envelopes,
    Store store,
    Relays relays,
    Announcer announcer,
    MailSync sync) {
  private static final Duration UNREGISTERING = Duration.ofMillis(1500);
  private static final Content GOODBYE = new Content.Goodbye("This session has ended.");

  public void leave() {
    boolean last = announcer.leave();
    if (last) {
      relays.tellWithin(UNREGISTERING, relay -> relay.unregister(self.address()));
    }
    // A successor may have started meanwhile, and it would be unlisted until its next heartbeat.
    boolean succeeded = last && !announcer.leave();
    List<Relay.Parcel> goodbyes = last && !succeeded ? goodbyes() : List.of();
    sync.queueReceipts();
    relays.tellWithin(
        MailSync.PARTING,
        relay -> {
          if (succeeded) {
            relay.announce(announcer.announcement());
          }
          sync.forward(relay);
          if (!goodbyes.isEmpty()) {
            relay.send(goodbyes);
          }
        });
  }

  // Goodbyes skip the outbox: one that came late could follow the session's return.
  private List<Relay.Parcel> goodbyes() {
    return store.read(sql -> Correspondents.partners(sql, self.address().sessionId())).stream()
        .filter(partner -> !partner.equals(self.address()) && !envelopes.isRevoked(partner))
        .limit(Limits.BATCH_ITEMS)
        .map(
            partner ->
                envelopes.seal(self.address(), partner, GOODBYE, Limits.DEFAULT_TTL_MS).parcel())
        .toList();
  }
}
