package dev.rollcall.client.internal.home;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.concurrent.Signal;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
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

  private final HomeFolder home;
  private final SigningKey key;
  private final Address address;
  private final Address shared;
  private final Address receipts;
  private final InstantSource clock;
  private final boolean inMemory;
  private final Set<String> attached = ConcurrentHashMap.newKeySet();

  /**
   * @param inMemory whether it keeps its mail to itself, and so must get its own receipts
   */
  public Self(HomeFolder home, String sessionId, InstantSource clock, boolean inMemory) {
    this.home = home;
    this.key = home.key();
    this.receipts =
        Address.receiptsOf(key.pubkey(), inMemory ? Envelope.newId() : home.files().fingerprint());
    this.shared = new Address(key.pubkey(), home.sharedSession());
    this.address =
        sessionId.equals(Rollcall.SHARED_SESSION)
            ? shared
            : new Address(
                sessionId.equals(Address.PERSON) ? home.identity() : key.pubkey(),
                requireSession(sessionId));
    this.clock = clock;
    this.inMemory = inMemory;
  }

  /** Refuses what is no session id, and the one that receipts and pairing use. */
  public static String requireSession(String id) {
    Address.requireSessionId(id);
    if (Address.isHome(id)) {
      throw ErrorCode.BAD_ADDRESS.because(
          "\"" + id + "\" is the mailbox for receipts and pairing. Choose another session id.");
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

  /** The mailbox of the session that the home's commands share. */
  public Address shared() {
    return shared;
  }

  public Address home() {
    return Address.homeOf(pubkey());
  }

  /** This home's alone, although a copy of it or another home of a bot has the same key. */
  public Address receipts() {
    return receipts;
  }

  /**
   * What comes to {@code home} is for the home's store, so one in memory takes it only if there is
   * none.
   */
  public boolean takesHomeMail() {
    return !inMemory || !home.hasStore();
  }

  public SeatOwner owner() {
    return new SeatOwner(home);
  }

  public Pubkey identity() {
    return home.identity();
  }

  /**
   * The address of one of this home's mailboxes. Those that devices share are under the identity.
   */
  public Address mailbox(String id) {
    return id.equals(address.sessionId())
        ? address
        : new Address(Address.isShared(id) ? identity() : pubkey(), id);
  }

  public long now() {
    return clock.millis();
  }

  /** The session's own mailbox, then those attached. */
  public List<Address> mailboxes() {
    List<Address> all = new ArrayList<>(List.of(address));
    for (String id : attached) {
      if (!id.equals(address.sessionId())) {
        all.add(mailbox(id));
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
