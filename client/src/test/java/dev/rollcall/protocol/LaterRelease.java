package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Writes what this release cannot: a sound message of a kind that it does not know. */
public final class LaterRelease {
  private LaterRelease() {}

  public static String message(SigningKey key, Address to, long now) {
    Address from = new Address(key.pubkey(), "later");
    String id = Envelope.newId();
    byte[] context = (from + "\n" + to + "\n" + id).getBytes(UTF_8);
    String sealed =
        Envelope.SEALING.seal(to.pubkey(), context, "{\"kind\":\"video\"}".getBytes(UTF_8));
    return new Envelope(id, from, to, now, now + Limits.DEFAULT_TTL_MS, sealed).sign(key);
  }
}
