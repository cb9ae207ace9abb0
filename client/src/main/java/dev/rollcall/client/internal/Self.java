package dev.rollcall.client.internal;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The session that a client acts as: its key, its clock, and the mailboxes that it reads. */
public final class Self {
  public static final String SHARED_SESSION = "cli";

  private final SigningKey key;
  private final Address address;
  private final InstantSource clock;
  private final Map<String, Function<Address, Optional<String>>> attached =
      new ConcurrentHashMap<>();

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
    for (String id : attached.keySet()) {
      if (!id.equals(address.sessionId())) {
        all.add(new Address(pubkey(), id));
      }
    }
    return all;
  }

  public boolean reads(String sessionId) {
    return sessionId.equals(address.sessionId()) || attached.containsKey(sessionId);
  }

  public void attach(String sessionId, Function<Address, Optional<String>> trust) {
    attached.put(requireSession(sessionId), trust);
  }

  public void detach(String sessionId) {
    attached.remove(sessionId);
  }

  /** The name under which an attached mailbox trusts a sender, peer or not. */
  public Optional<String> trustedAt(Address mailbox, Address sender) {
    if (!mailbox.isHome() && !reads(mailbox.sessionId())) {
      // Without its trust we would refuse mail that the mailbox's next reader takes.
      throw ErrorCode.CLOSED.because("The mailbox " + mailbox.sessionId() + " was detached.");
    }
    Function<Address, Optional<String>> trust = attached.get(mailbox.sessionId());
    return trust == null ? Optional.empty() : trust.apply(sender);
  }
}
