package dev.rollcall.client.internal.home;

import dev.rollcall.client.internal.concurrent.Signal;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The session that a client acts as: its key, its clock, and the mailboxes that it reads. */
public final class Self {
  // How one part tells this process's workers that there is something to do. Other processes'
  // workers find it on their next look at the store.
  public final Signal mailStored = new Signal();
  public final Signal mailHeld = new Signal();
  public final Signal mailQueued = new Signal();
  public final Signal receiptOwed = new Signal();
  public final Signal mailboxesChanged = new Signal();

  /** Fires when the session begins to close, while its relays and store still work. */
  public final Signal closing = new Signal();

  private final SigningKey key;
  private final Address address;
  private final InstantSource clock;
  private final Set<String> attached = ConcurrentHashMap.newKeySet();

  public Self(SigningKey key, String sessionId, InstantSource clock) {
    this.key = key;
    this.address = new Address(key.pubkey(), requireSession(sessionId));
    this.clock = clock;
  }

  /** Refuses what is no session id, and the one that receipts and pairing use. */
  public static String requireSession(String id) {
    Address.requireSessionId(id);
    if (id.equals(Address.HOME)) {
      throw ErrorCode.BAD_ADDRESS.because(
          "\"home\" is the mailbox for receipts and pairing. Choose another session id.");
    }
    return id;
  }

  public SigningKey key() {
    return key;
  }

  public Pubkey pubkey() {
    return key.pubkey();
  }

  public Address address() {
    return address;
  }

  public Address home() {
    return Address.homeOf(pubkey());
  }

  public long now() {
    return clock.millis();
  }

  /** The session's own mailbox, then those attached. */
  public List<Address> mailboxes() {
    List<Address> all = new ArrayList<>(List.of(address));
    for (String id : attached) {
      if (!id.equals(address.sessionId())) {
        all.add(new Address(pubkey(), id));
      }
    }
    return all;
  }

  public boolean reads(String sessionId) {
    return sessionId.equals(address.sessionId()) || attached.contains(sessionId);
  }

  public void attach(String sessionId) {
    if (attached.add(requireSession(sessionId))) {
      mailboxesChanged.fire();
    }
  }

  public void detach(String sessionId) {
    if (attached.remove(sessionId)) {
      mailboxesChanged.fire();
    }
  }
}
