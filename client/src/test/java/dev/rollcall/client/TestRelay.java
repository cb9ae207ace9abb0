package dev.rollcall.client;

import dev.rollcall.broker.Broker;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RelayUrl;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A real broker that can be stopped, and started again at the same URL. */
final class TestRelay implements AutoCloseable {
  private final InstantSource clock;
  private final RelayUrl url;
  private Broker broker;

  TestRelay(InstantSource clock) {
    this(clock, settings -> settings);
  }

  TestRelay(InstantSource clock, UnaryOperator<Broker.Builder> settings) {
    this.clock = clock;
    broker = settings.apply(Broker.builder().port(0).clock(clock)).start();
    url = broker.url();
  }

  String url() {
    return url.toString();
  }

  /** Starts it anew, with no mail unless the settings name a database. */
  void restart(UnaryOperator<Broker.Builder> settings) {
    close();
    broker = settings.apply(Broker.builder().port(url.port()).clock(clock)).start();
  }

  void restart() {
    restart(settings -> settings);
  }

  Relay connect(HomeFolder home) {
    return new HttpRelay(Invite.to(url), home.key(), clock, Map.of());
  }

  /** Queues any payload, under a new id so that the broker keeps every copy. */
  void post(HomeFolder as, Address to, String payload) {
    try (Relay relay = connect(as)) {
      relay.send(
          List.of(
              new Relay.Parcel(
                  Envelope.newId(), to.toString(), clock.millis() + Limits.MAX_TTL_MS, payload)));
    }
  }

  @Override
  public void close() {
    broker.close();
  }
}
