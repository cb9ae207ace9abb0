package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.identity.Origin;

/** Seals and signs all that this home sends. */
public record Envelopes(Self self) {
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

  /** Keeps the envelope's id, addresses and times. */
  Signed seal(Envelope envelope, Content content) {
    Origin origin = new Origin(self.pubkey(), null, self.receipts());
    Envelope sealed =
        envelope.holding(origin.addTo(content.toJson()), self.pubkey(), envelope.to().pubkey());
    return new Signed(sealed, sealed.sign(self.key()));
  }
}
