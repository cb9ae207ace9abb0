package dev.rollcall.tools.bench;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import java.util.Collections;
import java.util.List;

/**
 * Sealing, signing, verifying and opening on every core, and nothing else: the library's ceiling.
 */
record CryptoLoad(Meter meter) implements Load {
  @Override
  public List<Runnable> steps() {
    SigningKey sender = SigningKey.generate();
    SigningKey recipient = SigningKey.generate();
    Address from = new Address(sender.pubkey(), "bench");
    Address to = new Address(recipient.pubkey(), "bench");
    Runnable roundTrip =
        () -> {
          String wire =
              Envelope.seal(from, to, new Content.Note(meter.text(), null, null), 0, 1)
                  .sign(sender);
          meter.arrived(
              ((Content.Note) Envelope.verify(Json.parse(wire)).open(recipient).orElseThrow())
                  .text());
        };
    return Collections.nCopies(Runtime.getRuntime().availableProcessors(), roundTrip);
  }

  @Override
  public void close() {}
}
