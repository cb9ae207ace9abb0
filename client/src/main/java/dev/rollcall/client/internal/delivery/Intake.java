package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Peers;
import dev.rollcall.client.internal.Cores;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.Signals;
import dev.rollcall.client.internal.store.Conversations;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.PairRequests;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.internal.store.Transit;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks what a relay hands over, and stores what counts before the relay is told to drop it. */
public final class Intake {
  /** A message whose signature holds, and which is addressed to the mailbox that it came from. */
  private record Opened(Envelope envelope, Content content) {
    Pubkey sender() {
      return envelope.from().pubkey();
    }
  }

  /** With this home's name for its sender, if it trusts them. */
  private record Judged(Envelope envelope, Content content, Optional<String> peer) {}

  private static final Logger LOG = LoggerFactory.getLogger(Intake.class);

  private final Self self;
  private final Store store;
  private final Peers peers;
  private final BiConsumer<String, Pubkey> befriend;
  private final Outcomes outcomes;
  private final Signals signals;
  private final StrangerLimit strangers = new StrangerLimit();

  public Intake(
      Self self,
      Store store,
      Peers peers,
      BiConsumer<String, Pubkey> befriend,
      Outcomes outcomes,
      Signals signals) {
    this.self = self;
    this.store = store;
    this.peers = peers;
    this.befriend = befriend;
    this.outcomes = outcomes;
    this.signals = signals;
  }

  /**
   * Returns once all that counts is on disk.
   *
   * @param collectHome takes in the {@code home} mailbox, where an acceptance may wait that a new
   *     peer's first text overtook
   */
  void take(Address mailbox, List<String> payloads, Runnable collectHome) {
    List<Opened> opened = Cores.map(payloads, payload -> open(mailbox, payload));
    if (!mailbox.isHome()
        && opened.stream().map(Opened::sender).distinct().anyMatch(this::mayHaveAccepted)) {
      collectHome.run();
    }
    List<Judged> judged = new ArrayList<>();
    for (Opened message : opened) {
      if (message.content() instanceof Content.PairAccept acceptance) {
        store
            .read(sql -> PairOffers.answeredBy(sql, message.sender(), acceptance))
            .filter(name -> message.envelope().untimely(self.now()).isEmpty())
            .ifPresent(name -> befriend.accept(name, message.sender()));
      }
      Optional<String> peer =
          self.trustedAt(mailbox, message.envelope().from())
              .or(() -> peers.nameOf(message.sender()));
      judged.add(new Judged(message.envelope(), message.content(), peer));
    }
    if (!judged.isEmpty()) {
      store.commitDurably(sql -> record(sql, judged, self.now()));
      signals.mailStored().fire();
      (mailbox.isHome() ? signals.mailQueued() : signals.receiptOwed()).fire();
    }
  }

  private Optional<Opened> open(Address mailbox, String payload) {
    try {
      Envelope envelope = Envelope.verify(Json.parse(payload));
      return envelope.to().toString().equals(mailbox.toString())
          ? envelope.open(self.key()).map(content -> new Opened(envelope, content))
          : Optional.empty();
    } catch (RollcallException bad) {
      LOG.debug("Skipped an item in {}: {}", mailbox.sessionId(), bad.code());
      return Optional.empty();
    }
  }

  private boolean mayHaveAccepted(Pubkey sender) {
    return peers.nameOf(sender).isEmpty() && store.read(sql -> PairOffers.madeTo(sql, sender));
  }

  private int record(Sql sql, List<Judged> messages, long now) {
    List<Transit.Place> answered = new ArrayList<>();
    for (Judged message : messages) {
      Envelope envelope = message.envelope();
      if (message.content() instanceof Content.Receipt receipt) {
        // What a receipt says stays true, so its age does not matter.
        answered.addAll(outcomes.apply(sql, envelope.from().pubkey(), receipt));
      } else if (message.peer().isPresent() || strangers.allows(envelope.from().pubkey(), now)) {
        recordMail(sql, message, now);
      }
    }
    return Resending.afterReceipts(sql, answered, now);
  }

  private void recordMail(Sql sql, Judged message, long now) {
    Envelope envelope = message.envelope();
    Content content = message.content();
    if (Inbox.has(sql, envelope)) {
      Inbox.oweAgain(sql, envelope);
      return;
    }
    Optional<String> refusal = envelope.untimely(now).or(() -> objection(message));
    if (refusal.isPresent()) {
      Inbox.addSettled(sql, envelope, content.kind(), Status.REJECTED, refusal.get(), now);
    } else if (content instanceof Content.Note note) {
      Inbox.addText(sql, envelope, message.peer().orElseThrow(), note, now);
      Conversations.heard(sql, envelope, now);
    } else if (content instanceof Content.Goodbye goodbye) {
      Inbox.addUnread(
          sql, envelope, message.peer().orElseThrow(), goodbye.kind(), goodbye.text(), now);
      Conversations.heardGoodbye(sql, envelope);
    } else if (content instanceof Content.PairRequest request) {
      PairRequests.add(sql, envelope, request, now);
    } else {
      PairOffers.useUp(sql, envelope.from().pubkey());
      Inbox.addSettled(sql, envelope, content.kind(), Status.READ, null, now);
    }
  }

  private static Optional<String> objection(Judged message) {
    boolean request = message.content() instanceof Content.PairRequest;
    boolean pairing = request || message.content() instanceof Content.PairAccept;
    if (pairing != message.envelope().to().isHome()) {
      return Optional.of("pairing goes to the mailbox home, and text to a session");
    }
    return request || message.peer().isPresent()
        ? Optional.empty()
        : Optional.of("the sender is not a peer of the recipient: ask to pair first");
  }
}
