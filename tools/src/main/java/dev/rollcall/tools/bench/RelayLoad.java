package dev.rollcall.tools.bench;

import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.cli.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The relay alone: pairs of a sender and a receiver, with payloads that nobody signs or stores. */
final class RelayLoad implements Load {
  private static final long POLL_MS = 200;

  // If the run is killed, the relay clears up by itself.
  private static final long TTL_MS = 10 * 60_000;

  private final List<Pair> pairs = new ArrayList<>();
  private final Context context;
  private final Meter meter;
  private final int batch;

  private final class Pair {
    final Relay relay;
    final Address mailbox;
    final Window window;
    @Nullable String ack;

    Pair(Invite access, int inFlight) {
      SigningKey key = SigningKey.generate();
      relay = new HttpRelay(access, key, context.clock(), context.env());
      mailbox = new Address(key.pubkey(), "bench");
      window = new Window(inFlight);
    }

    void send() {
      if (window.enter(batch)) {
        long expires = context.clock().millis() + TTL_MS;
        relay.send(
            Stream.generate(
                    () ->
                        new Relay.Parcel(
                            Envelope.newId(),
                            mailbox.toString(),
                            expires,
                            "{\"text\":\"" + meter.text() + "\"}"))
                .limit(batch)
                .toList());
      }
    }

    int receive(long waitMs) {
      Relay.Batch mail = relay.recv(mailbox, ack, waitMs);
      ack = mail.cursor();
      mail.payloads().forEach(payload -> meter.arrived(Json.text(Json.parse(payload), "text")));
      window.leave(mail.payloads().size());
      return mail.payloads().size();
    }
  }

  RelayLoad(Context context, Invite access, Meter meter, int pairCount, int batch, int inFlight) {
    this.context = context;
    this.meter = meter;
    this.batch = batch;
    while (pairs.size() < pairCount) {
      pairs.add(new Pair(access, inFlight));
    }
  }

  @Override
  public List<Runnable> steps() {
    return pairs.stream()
        .flatMap(pair -> Stream.<Runnable>of(pair::send, () -> pair.receive(POLL_MS)))
        .toList();
  }

  @Override
  public void close() {
    for (Pair pair : pairs) {
      try (pair.relay) {
        int left;
        do {
          left = pair.receive(0);
        } while (left > 0);
      }
    }
  }
}
