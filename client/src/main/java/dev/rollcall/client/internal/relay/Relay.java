package dev.rollcall.client.internal.relay;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One relay's routes. Every failure is a {@code RollcallException} that names the relay. */
public interface Relay extends AutoCloseable {
  /**
   * A roster, as unchecked JSON texts.
   *
   * @param uptimeMs how long the relay has run, if it says
   */
  record Roster(List<String> entries, OptionalLong uptimeMs) {}

  /** A signed message on its way. */
  record Parcel(String id, String to, long expires, String payload) {}

  /** Mail, as unchecked JSON texts, and the cursor that acknowledges it. */
  record Batch(List<String> payloads, @Nullable String cursor) {}

  RelayUrl url();

  void login();

  /** What the relay's clock says, if its replies tell. */
  Optional<Instant> time();

  void announce(String announcement);

  void unregister(Address address);

  Roster roster(@Nullable Pubkey only);

  void send(List<Parcel> parcels);

  Batch recv(Address me, @Nullable String ack, long waitMs);

  /** Calls another route as the logged-in key, for the layers that stand on a relay. */
  JsonNode call(String method, String path, @Nullable Object body);

  /** Makes a waiting {@link #recv} for this address fail now. */
  void interruptPoll(Address me);

  /** Drops the idle connections, which a sleep has probably silenced. */
  void dropConnections();

  /** Makes every call fail, now and later. */
  @Override
  void close();
}
