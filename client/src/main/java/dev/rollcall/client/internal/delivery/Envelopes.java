package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Origin;

/** Seals and signs all that this home sends. */
public record Envelopes(Self self, Identities identities) {
  /**
   * @param payload the JSON that travels
   */
  public record Signed(Envelope envelope, String payload) {
    public Relay.Parcel parcel() {
      return new Relay.Parcel(envelope.id(), envelope.to().toString(), envelope.expires(), payload);
    }
  }

  public Signed seal(Address from, Address to, Content content, long ttlMs) {
    return seal(Envelope.blank(from, to, self.now(), ttlMs), content);
  }

  /** A shared mailbox outlives the device whose key names its identity. */
  public boolean isRevoked(Address to) {
    return !to.isShared() && identities.isRevoked(to.pubkey());
  }

  /** Keeps the envelope's id, addresses and times. */
  Signed seal(Envelope envelope, Content content) {
    Pubkey own = identities.own();
    Origin origin =
        new Origin(
            own, identities.tip(own).map(StoredLogs.Tip::head).orElse(null), self.receipts());
    Address to = envelope.to();
    Pubkey key =
        to.isShared()
            ? identities.tip(to.pubkey()).map(StoredLogs.Tip::key).orElse(to.pubkey())
            : to.pubkey();
    Envelope sealed = envelope.holding(origin.addTo(content.toJson()), self.pubkey(), key);
    return new Signed(sealed, sealed.sign(self.key()));
  }
}
