package dev.rollcall.tools.proof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Mail that is sent once and never again, so that no client's resending hides a broker's loss. */
final class BareMail {
  private final SigningKey key = SigningKey.generate();
  private final Address mailbox = new Address(key.pubkey(), "bare");
  private final Relay relay;
  private final Set<ErrorCode> outages;
  private final Set<Long> accepted = ConcurrentHashMap.newKeySet();
  private final Set<Long> received = new LinkedHashSet<>();
  private long next;
  private String cursor;

  BareMail(RelayUrl url) {
    this(Invite.to(url), Set.of(ErrorCode.RELAY_UNREACHABLE));
  }

  /** A request may fail with one of the outages, and in no other way. */
  BareMail(Invite invite, Set<ErrorCode> outages) {
    this.outages = outages;
    relay = new HttpRelay(invite, key, InstantSource.system(), Map.of());
  }

  void send() {
    List<Long> numbers = Stream.generate(() -> next++).limit(8).toList();
    unlessUnreachable(
        () -> {
          long expires = System.currentTimeMillis() + Limits.DEFAULT_TTL_MS;
          relay.send(
              numbers.stream()
                  .map(
                      n ->
                          new Relay.Parcel(
                              "id" + n, mailbox.toString(), expires, "{\"n\":" + n + "}"))
                  .toList());
          accepted.addAll(numbers);
        });
  }

  void receive() {
    unlessUnreachable(this::take);
  }

  long acceptedCount() {
    return accepted.size();
  }

  void assertNothingLost() {
    try (relay) {
      int taken;
      do {
        taken = take();
      } while (taken > 0);
    }
    assertThat(accepted.stream().filter(n -> !received.contains(n)))
        .as("accepted and never received")
        .isEmpty();
    assertThat(List.copyOf(received)).isSorted();
  }

  private int take() {
    Relay.Batch batch = relay.recv(mailbox, cursor, 0);
    batch.payloads().forEach(payload -> received.add(Json.parse(payload).get("n").asLong()));
    cursor = batch.cursor();
    return batch.payloads().size();
  }

  private void unlessUnreachable(Runnable request) {
    try {
      request.run();
    } catch (RollcallException e) {
      assertThat(e.code()).as(e.getMessage()).isIn(outages);
    }
  }
}
