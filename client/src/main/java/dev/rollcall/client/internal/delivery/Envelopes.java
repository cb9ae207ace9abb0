package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Origin;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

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

  private static final AtomicInteger ID_COUNTER =
      new AtomicInteger(ThreadLocalRandom.current().nextInt());

  /** Seals content in a blank envelope, and keeps its id, addresses and times. Thread-safe. */
  @FunctionalInterface
  interface Sealer {
    Signed seal(Envelope blank, Content content);
  }

  public Signed seal(Address from, Address to, Content content, long ttlMs) {
    return sealerFor(to).seal(blank(from, to, ttlMs), content);
  }

  /**
   * The first four digits of its id count up, and the rest are random. The ids of a burst then
   * share a few pages of the indexes at both ends, where each would have one of its own written.
   */
  Envelope blank(Address from, Address to, long ttlMs) {
    String id = HexFormat.of().toHexDigits((short) ID_COUNTER.incrementAndGet()) + Hex.random(14);
    Envelope.requireTtl(ttlMs);
    long now = self.now();
    return new Envelope(id, from, to, now, now + ttlMs, "");
  }

  /** A shared mailbox outlives the device whose key names its identity. */
  public boolean isRevoked(Address to) {
    return !to.isShared() && identities.isRevoked(to.pubkey());
  }

  /** For mail to one address, by the logs as they stand now. */
  Sealer sealerFor(Address to) {
    Pubkey own = identities.own();
    Origin origin =
        new Origin(
            own, identities.tip(own).map(StoredLogs.Tip::head).orElse(null), self.receipts());
    Pubkey key =
        to.isShared()
            ? identities.tip(to.pubkey()).map(StoredLogs.Tip::key).orElse(to.pubkey())
            : to.pubkey();
    return (blank, content) -> {
      Envelope sealed = blank.holding(origin.addTo(content.toJson()), self.pubkey(), key);
      return new Signed(sealed, sealed.sign(self.key()));
    };
  }
}
