package dev.rollcall.client;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Two homes become peers: one asks, and a person at the other compares the key and accepts. */
public interface Pairing {
  /**
   * Someone's request to become a peer.
   *
   * @param name what they call themselves, which proves nothing: compare the key
   */
  record Request(String id, Pubkey key, String name, long ts) {}

  /**
   * A request of this home's that nobody has accepted.
   *
   * @param reason why it was rejected
   */
  record Asked(Pubkey key, long ts, Status status, @Nullable String reason) {}

  /**
   * Asks a key, or the listed identity with this name.
   *
   * @param alias what to call them once they accept; null for the name that they give
   */
  Sent request(String keyOrName, @Nullable String alias);

  /** Whether this home has asked someone, and {@link Rollcall#sync} may bring the answer. */
  boolean awaitsAnswer();

  /** The latest request to each who was asked and has not accepted, oldest first. */
  List<Asked> asked();

  /**
   * The requests that are stored and unanswered, oldest first. {@link Rollcall#sync} fetches more.
   */
  List<Request> requests();

  /**
   * Makes the one who asked a peer, and tells them.
   *
   * @param which their name, their key or a prefix of it; null if only one has asked
   * @param alias what to call them; null for the name that they gave
   */
  Peer accept(@Nullable String which, @Nullable String alias);

  /** Refuses a request, and tells the one who asked. {@code which} is as for {@link #accept}. */
  Request reject(@Nullable String which);
}
