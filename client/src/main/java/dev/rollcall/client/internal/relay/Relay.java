package dev.rollcall.client.internal.relay;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One relay's routes. Every failure is a {@code RollcallException} that names the relay. */
public interface Relay extends AutoCloseable {
  /**
   * A roster, as unchecked JSON texts.
   *
   * @param uptimeMs how long the relay has run, if it says
   * @param full whether it can list no further session
   */
  record Roster(List<String> entries, OptionalLong uptimeMs, boolean full) {}

  /** A signed message on its way. */
  record Parcel(String id, String to, long expires, String payload) {}

  /**
   * A relay's answer to mail.
   *
   * @param evicted how many older messages it dropped to make room
   * @param inMemory whether it says that a restart loses what it has
   */
  record Accepted(long evicted, boolean inMemory) {}

  /**
   * Mail, as unchecked JSON texts, and the cursor that acknowledges it.
   *
   * @param evicted how many messages the mailbox has lost, which the cursor acknowledges too
   */
  record Batch(List<String> payloads, @Nullable String cursor, long evicted) {
    public boolean isEmpty() {
      return payloads.isEmpty() && evicted == 0;
    }
  }

  /**
   * A GET, or with a body a POST.
   *
   * @param bearer a credential to show in place of the login
   * @param poll names a call that the relay may hold, so that it can be interrupted
   */
  record Call(String path, @Nullable Object body, @Nullable String bearer, @Nullable String poll) {
    public static Call get(String path) {
      return new Call(path, null, null, null);
    }

    public static Call post(String path, Object body) {
      return new Call(path, body, null, null);
    }

    public Call bearing(String credential) {
      return new Call(path, body, credential, poll);
    }

    public Call heldAs(String name) {
      return new Call(path, body, bearer, name);
    }

    @Override
    public String toString() {
      return path;
    }
  }

  RelayUrl url();

  void login();

  /** What the relay said that it supports, at the latest login. */
  Set<Feature> features();

  /** The id of the relay's database, as its latest reply gave it. */
  Optional<String> database();

  /** For a call that an older broker would misread rather than refuse. */
  default void require(Feature feature) {
    if (!features().contains(feature)) {
      // It may have been upgraded since.
      login();
      if (!features().contains(feature)) {
        throw tooOld(url(), "the feature " + feature.wireName());
      }
    }
  }

  static RollcallException tooOld(RelayUrl url, String lacking) {
    return ErrorCode.BROKER_TOO_OLD.because(
        "The broker at "
            + url
            + " is too old for that: it lacks "
            + lacking
            + ". Ask its operator to upgrade it.");
  }

  /** What the relay's clock says, if its replies tell. */
  Optional<Instant> time();

  /**
   * Grows whenever a roster or a poll shows that an identity's log may have. It is 0 until the
   * relay has told. This asks nothing.
   */
  long logChanges();

  /** The relay's mark of how all identities' logs stand, for as long as it has shown only one. */
  Optional<String> onlyLogStamp();

  void announce(String announcement);

  void unregister(Address address);

  Roster roster(@Nullable Pubkey only);

  Accepted send(List<Parcel> parcels);

  Batch recv(Address me, @Nullable String ack, long waitMs);

  /** Calls a route of a layer that stands on the relay. An empty reply reads as {@code {}}. */
  <T> T call(Call call, Class<T> reply);

  /** Hands over each line of a stream, and returns when an open one ends for any reason. */
  void stream(Call call, Consumer<String> lines);

  /** Uploads a sealed part of an attachment. */
  void putChunk(String path, byte[] chunk);

  byte[] chunk(String path);

  /** Makes the waiting calls of this name fail now. */
  void interrupt(String poll);

  /** The way to the relay, secrets included. */
  Invite access();

  /** Makes a waiting {@link #recv} for this address fail now. */
  default void interruptPoll(Address me) {
    interrupt(me.sessionId());
  }

  /** Drops the idle connections, which a sleep has probably silenced. */
  void dropConnections();

  /** Makes every call fail, now and later. */
  @Override
  void close();
}
