package dev.rollcall.client.internal.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Conversations;
import dev.rollcall.client.internal.store.HeldMail;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.PairRequests;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.identity.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks what a relay hands over, and stores what counts before the relay is told to drop it. What
 * cannot be judged at once is held, so that it is neither lost nor in the way of other mail.
 */
public final class Receiver {
  /**
   * A message whose signature holds, and which is addressed to the mailbox that it came from.
   *
   * @param content null if it is of a kind that this release does not know
   */
  private record Opened(
      Envelope envelope,
      @Nullable Content content,
      Origin origin,
      String payload,
      long receivedAt) {
    Pubkey sender() {
      return envelope.from().pubkey();
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Receiver.class);

  private final Self self;
  private final Store store;
  private final Contacts contacts;
  private final ProjectDirectory projects;
  private final Outcomes outcomes;
  private final Copies copies;
  private final StrangerLimit strangers = new StrangerLimit();

  public Receiver(
      Self self,
      Store store,
      Contacts contacts,
      ProjectDirectory projects,
      Outcomes outcomes,
      Copies copies) {
    this.self = self;
    this.store = store;
    this.contacts = contacts;
    this.projects = projects;
    this.outcomes = outcomes;
    this.copies = copies;
  }

  /**
   * Returns once all that counts is on disk.
   *
   * @param collectHome takes in the {@code home} mailbox, where an acceptance may wait that a new
   *     peer's first text overtook
   */
  void take(Address mailbox, List<String> payloads, Runnable collectHome) {
    long now = self.now();
    List<Opened> opened = Parallel.map(payloads, payload -> open(mailbox, payload, now));
    if (!mailbox.isHome()
        && opened.stream().map(Opened::sender).distinct().anyMatch(this::mayHaveAccepted)) {
      collectHome.run();
    }
    opened.forEach(this::addPeerIfAccepting);
    Map<Address, Contacts.Grant> grants = new HashMap<>();
    opened.forEach(
        message ->
            grants.computeIfAbsent(
                message.envelope().from(), from -> contacts.mayWrite(from, mailbox)));
    if (!mailbox.isHome() && !self.reads(mailbox.sessionId())) {
      // Left at the relay, it goes to whoever reads that mailbox now.
      throw ErrorCode.CLOSED.because("The mailbox " + mailbox.sessionId() + " was detached.");
    }
    if (!opened.isEmpty()) {
      store.commitDurably(
          sql -> {
            int resent = record(sql, opened, grants);
            if (mailbox.isHome()) {
              opened.forEach(message -> mindCopies(sql, mailbox, message, grants));
            }
            return resent;
          });
      stored(mailbox);
      if (grants.values().stream().anyMatch(grant -> grant.project() != null)) {
        self.mailHeld.fire();
      }
    }
  }

  /** Judges what is held for a mailbox, once this relay has said who its senders are. */
  void judgeHeld(Relay relay, Address mailbox) {
    store
        .read(sql -> HeldMail.senders(sql, mailbox.sessionId(), Content.kindsKnown()))
        .forEach(
            (sender, latest) -> {
              Contacts.KnownProject project = contacts.mayWrite(sender, mailbox).project();
              if (project == null || projects.refresh(relay, project, sender, mailbox)) {
                judgeHeld(mailbox, sender, latest);
              }
            });
  }

  /** Only up to {@code latest}: what came since the refresh needs one of its own. */
  private void judgeHeld(Address mailbox, Address sender, long latest) {
    while (true) {
      List<HeldMail.Entry> page =
          store.read(
              sql -> HeldMail.page(sql, mailbox.sessionId(), sender, latest, Content.kindsKnown()));
      if (page.isEmpty()) {
        return;
      }
      List<Opened> opened =
          Parallel.map(page, held -> open(mailbox, held.payload(), held.receivedAt()));
      String name = contacts.mayWrite(sender, mailbox).name();
      store.commit(
          sql -> {
            page.forEach(held -> HeldMail.remove(sql, held));
            return record(sql, opened, Map.of(sender, new Contacts.Grant(name, null)));
          });
      stored(mailbox);
    }
  }

  private void mindCopies(
      Sql sql, Address mailbox, Opened message, Map<Address, Contacts.Grant> grants) {
    boolean known = Objects.requireNonNull(grants.get(message.envelope().from())).name() != null;
    if (mailbox.equals(self.home())) {
      if (known || Inbox.has(sql, message.envelope())) {
        copies.passOn(sql, message.payload());
      }
    } else if (known
        && message.envelope().to().equals(mailbox)
        && message.content() instanceof Content.Receipt receipt) {
      copies.noteReceipt(sql, message.origin(), receipt);
    }
  }

  private void stored(Address mailbox) {
    self.mailStored.fire();
    (mailbox.isHome() ? self.mailQueued : self.receiptOwed).fire();
  }

  private Optional<Opened> open(Address mailbox, String payload, long receivedAt) {
    try {
      Envelope envelope = Envelope.verify(Json.parse(payload));
      boolean passedOn = mailbox.equals(self.receipts()) && envelope.to().equals(self.home());
      if ((!envelope.to().equals(mailbox) && !passedOn)
          || !envelope.signer().equals(envelope.from().pubkey())) {
        return Optional.empty();
      }
      JsonNode plain = envelope.plaintext(self.key());
      return Optional.of(
          new Opened(
              envelope,
              Content.parse(plain).orElse(null),
              Origin.of(envelope, plain),
              payload,
              receivedAt));
    } catch (RollcallException bad) {
      LOG.debug("Skipped an item in {}: {}", mailbox.sessionId(), bad.code());
      return Optional.empty();
    }
  }

  private boolean mayHaveAccepted(Pubkey sender) {
    return contacts.peers().nameOf(sender).isEmpty()
        && store.read(sql -> PairOffers.madeTo(sql, sender));
  }

  private void addPeerIfAccepting(Opened message) {
    if (message.content() instanceof Content.PairAccept acceptance
        && message.envelope().untimely(message.receivedAt()).isEmpty()) {
      store
          .read(sql -> PairOffers.answeredBy(sql, message.sender(), acceptance))
          .ifPresent(name -> contacts.peers().addClaiming(name, message.sender()));
    }
  }

  private int record(Sql sql, List<Opened> messages, Map<Address, Contacts.Grant> grants) {
    List<SendQueue.Place> answered = new ArrayList<>();
    Map<Pubkey, Boolean> full = new HashMap<>();
    for (Opened message : messages) {
      Contacts.Grant grant = Objects.requireNonNull(grants.get(message.envelope().from()));
      Content content = message.content();
      if (content instanceof Content.Receipt receipt) {
        // What a receipt says stays true, so its age does not matter.
        answered.addAll(outcomes.apply(sql, message.sender(), receipt));
      } else if (content == null
          || (grant.project() != null && !Inbox.has(sql, message.envelope()))) {
        hold(sql, message, grant);
      } else if (grant.name() != null || strangers.allows(message.sender(), self.now())) {
        recordMail(
            sql,
            message,
            content,
            grant.name(),
            full.computeIfAbsent(message.sender(), key -> Inbox.isFullOf(sql, key)));
        Inbox.answerAt(sql, message.envelope(), message.origin().receipts());
      }
    }
    return Resending.afterReceipts(sql, answered, self.now());
  }

  private void hold(Sql sql, Opened message, Contacts.Grant grant) {
    boolean unknown = message.content() == null;
    if ((grant.name() != null || strangers.allows(message.sender(), self.now()))
        && HeldMail.hasRoom(sql, unknown)) {
      HeldMail.add(
          sql,
          message.envelope(),
          message.payload(),
          Content.kindsKnown() + (unknown ? 1 : 0),
          message.receivedAt());
    }
  }

  private void recordMail(
      Sql sql, Opened message, Content content, @Nullable String peer, boolean full) {
    Envelope envelope = message.envelope();
    long now = self.now();
    if (Inbox.has(sql, envelope)) {
      Inbox.oweAgain(sql, envelope);
      return;
    }
    Optional<String> refusal =
        envelope.untimely(message.receivedAt()).or(() -> objection(envelope, content, peer, full));
    if (refusal.isPresent()) {
      Inbox.addSettled(sql, envelope, content.kind(), Status.REJECTED, refusal.get(), now);
    } else if (content instanceof Content.Note note) {
      Inbox.addText(sql, envelope, Objects.requireNonNull(peer), note, now);
      Conversations.heard(sql, envelope, now);
    } else if (content instanceof Content.Goodbye goodbye) {
      Inbox.addUnread(
          sql, envelope, Objects.requireNonNull(peer), goodbye.kind(), goodbye.text(), now);
      Conversations.heardGoodbye(sql, envelope);
    } else if (content instanceof Content.PairRequest request) {
      PairRequests.add(sql, envelope, request, now);
    } else {
      PairOffers.useUp(sql, message.sender());
      Inbox.addSettled(sql, envelope, content.kind(), Status.READ, null, now);
    }
  }

  private static Optional<String> objection(
      Envelope envelope, Content content, @Nullable String peer, boolean full) {
    boolean request = content instanceof Content.PairRequest;
    boolean pairing = request || content instanceof Content.PairAccept;
    if (pairing != envelope.to().isHome()) {
      return Optional.of("pairing goes to the mailbox home, and text to a session");
    }
    if (!request && peer == null) {
      return Optional.of("the sender is not a peer of the recipient: ask to pair first");
    }
    return full && !pairing
        ? Optional.of("the recipient has 256 MiB of unread mail from the sender")
        : Optional.empty();
  }
}
