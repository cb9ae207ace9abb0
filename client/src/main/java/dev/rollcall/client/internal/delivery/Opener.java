package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.devices.ProfileSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.HeldMail;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens what a relay hands over, and checks its signers against their identities' logs. */
public record Opener(Self self, Store store, Contacts contacts, ProfileSync profile) {
  private static final Logger LOG = LoggerFactory.getLogger(Opener.class);

  /**
   * Messages by what the logs say of their signers. Those of revoked or false devices are in
   * neither.
   *
   * @param unproven those whose sender has seen more of its log than the relay shows
   */
  record Checked(List<Opened> standing, List<Opened> unproven) {}

  private record Verified(Envelope envelope, HeldMail.Entry item) {}

  /** Leaves out what is forged, misplaced, or not for this home to open. */
  List<Opened> open(Relay relay, Address mailbox, List<HeldMail.Entry> items) {
    List<Verified> verified =
        Parallel.map(items, item -> orSkip(mailbox, () -> verify(mailbox, item)));
    if (verified.stream()
        .map(one -> one.envelope().sealedTo())
        .distinct()
        .anyMatch(key -> !key.equals(self.pubkey()) && identities().secret(key).isEmpty())) {
      identities().refreshEach(relay, Set.of(identities().own()));
    }
    return Parallel.map(verified, one -> orSkip(mailbox, () -> unseal(one)));
  }

  /**
   * @param asked whose logs to read on in first
   */
  Checked check(Relay relay, List<Opened> messages, Predicate<Opened> asked) {
    Set<Pubkey> keys = new HashSet<>();
    Set<Pubkey> logs = new HashSet<>();
    for (Opened message : messages) {
      if (asked.test(message)) {
        keys.add(message.envelope().signer());
        logs.add(message.origin().identity());
      }
    }
    keys.forEach(key -> logs.add(identities().identityOf(key)));
    Map<Pubkey, RollcallException> failed = identities().refreshChanged(relay, logs);
    failed.forEach(this::tellOfFork);
    if (messages.stream()
        .filter(one -> asked.test(one) && !one.envelope().to().isHome())
        .map(Opened::sender)
        .distinct()
        .anyMatch(sender -> contacts.peerName(sender).isEmpty())) {
      // Another device may have just made the sender a peer.
      profile.catchUp(relay);
    }
    Checked checked = new Checked(new ArrayList<>(), new ArrayList<>());
    Map<List<Object>, List<Opened>> placeOfAlike = new HashMap<>();
    for (Opened message : messages) {
      Head head = message.origin().head();
      List<Object> claims =
          List.of(
              message.envelope().from(),
              message.envelope().signer(),
              message.origin().identity(),
              head == null ? "" : head.seq() + " " + head.hash());
      placeOfAlike
          .computeIfAbsent(claims, unused -> place(message, failed.keySet(), checked))
          .add(message);
    }

    return checked;
  }

  /**
   * The list in which a message belongs, as do all that claim the same. A refused one gets a list
   * that nobody reads.
   */
  private List<Opened> place(Opened message, Set<Pubkey> unread, Checked checked) {
    Pubkey signer = message.envelope().signer();
    Pubkey identity = identities().identityOf(signer);
    Head head = message.origin().head();
    if (identities().isRevoked(signer)) {
      LOG.debug("Skipped mail from a revoked device");
    } else if (unread.contains(identity)
        || (head != null && !identities().holds(message.origin().identity(), head))) {
      return checked.unproven();
    } else if (signer.equals(message.sender())
        || (identity.equals(message.sender()) && message.envelope().from().isShared())) {
      return checked.standing();
    }
    return new ArrayList<>();
  }

  private Optional<Verified> verify(Address mailbox, HeldMail.Entry item) {
    Envelope envelope = Envelope.verify(Json.parse(item.payload()));
    boolean passedOnByACopy = mailbox.equals(self.receipts()) && envelope.to().equals(self.home());
    return envelope.to().equals(mailbox) || passedOnByACopy
        ? Optional.of(new Verified(envelope, item))
        : Optional.empty();
  }

  private Optional<Opened> unseal(Verified one) {
    Envelope envelope = one.envelope();
    Optional<SigningKey> key =
        envelope.sealedTo().equals(self.pubkey())
            ? Optional.of(self.key())
            : identities().secret(envelope.sealedTo()).map(GroupKey::signingKey);
    return key.map(envelope::plaintext)
        .map(
            plain ->
                new Opened(
                    envelope,
                    Content.parse(plain).orElse(null),
                    Origin.of(envelope, plain),
                    one.item().payload(),
                    one.item().receivedAt()));
  }

  private Identities identities() {
    return contacts.identities();
  }

  private void tellOfFork(Pubkey identity, RollcallException failure) {
    identities()
        .tip(identity)
        .filter(tip -> failure.code() == ErrorCode.CHAIN_CHANGED)
        .ifPresent(
            tip -> {
              String text =
                  "Mail from "
                      + identity
                      + " is held back, since a relay shows another history of their devices than this home has seen. If you know why, run `rollcall device trust "
                      + identity
                      + "`.";
              store.commit(sql -> Inbox.tellPerson(sql, self, "fork " + tip.head(), text));
            });
  }

  private static <T> Optional<T> orSkip(Address mailbox, Supplier<Optional<T>> step) {
    try {
      return step.get();
    } catch (RollcallException bad) {
      if (bad.code() == ErrorCode.CLOSED || bad.mayPass()) {
        throw bad;
      }
      LOG.debug("Skipped an item in {}: {}", mailbox.sessionId(), bad.code());
      return Optional.empty();
    }
  }
}
