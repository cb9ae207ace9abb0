package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.concurrent.Batcher;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Correspondents;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.OpenQuestions;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Seals a message, stores it, and only then offers it to the relays. Concurrent senders go
 * together.
 */
public final class Sender {
  /**
   * @param label what this home calls the recipient
   * @param also runs in the transaction that stores it
   */
  private record Outgoing(
      Addressing.Way way,
      Content content,
      long ttlMs,
      @Nullable String label,
      BiConsumer<Sql, Envelope> also) {
    // Checked here, so that a bad one fails alone.
    Outgoing {
      Envelope.requireTtl(ttlMs);
      way.to().pubkey().requireUsable();
    }

    Sent sent(String id, Status status, @Nullable String reason) {
      return sent(id, status, reason, 0, false);
    }

    Sent sent(String id, Status status, @Nullable String reason, long evicted, boolean inMemory) {
      Routing.Route route = way.route();
      return new Sent(
          id,
          way.to(),
          status,
          route.presence(),
          route.ageMs(),
          route.liveSibling(),
          reason,
          evicted,
          inMemory,
          route.wakeable());
    }
  }

  private record Sealed(Outgoing message, Envelope envelope, String payload) {}

  private static final Content WITHDRAWN =
      new Content.Goodbye("The question is withdrawn: nobody waits for its answer.");

  private final Self self;
  private final Envelopes envelopes;
  private final Store store;
  private final Addressing addressing;
  private final History history;
  private final Forwarder forwarder;
  private final MailSync sync;
  private final Batcher<Outgoing, Sent> batcher = new Batcher<>(this::postAll);

  public Sender(
      Self self,
      Store store,
      Envelopes envelopes,
      Addressing addressing,
      History history,
      Forwarder forwarder,
      MailSync sync) {
    this.self = self;
    this.store = store;
    this.envelopes = envelopes;
    this.addressing = addressing;
    this.history = history;
    this.forwarder = forwarder;
    this.sync = sync;
  }

  public Sent send(Draft draft) {
    return send(asAnswerIfOwed(draft), false);
  }

  /** Sends a question from this session, which must serve nothing else. */
  public Sent ask(Draft draft) {
    return send(draft, true);
  }

  /** Sends a question no further, and tells its recipient that nobody waits any more. */
  public void withdraw(String id) {
    Outbox.Entry question = history.entry(id);
    Envelopes.Signed goodbye =
        envelopes.seal(self.address(), question.to(), WITHDRAWN, Limits.MAX_TTL_MS);
    store.commitDurably(
        sql -> {
          if (SendQueue.has(sql, id)) {
            Outbox.settle(sql, id, Status.EXPIRED, "it was withdrawn");
          }
          SendQueue.addReceipt(sql, goodbye.envelope(), goodbye.payload());
          return id;
        });
    self.mailQueued.fire();
  }

  /** Mail for someone who waits for an answer is that answer, unless it names another way. */
  private Draft asAnswerIfOwed(Draft draft) {
    if (draft.inReplyTo() != null || draft.session() != null) {
      return draft;
    }
    Set<Address> mailboxes = new HashSet<>(self.mailboxes());
    if (draft.to() instanceof Recipient.InProject) {
      addressing.projects().ownAgent().ifPresent(mailboxes::add);
    }
    List<String> owed =
        store.read(sql -> OpenQuestions.read(sql, mailboxes, self.now())).stream()
            .filter(question -> question.isFrom(draft.to()))
            .map(OpenQuestions.Question::id)
            .toList();
    if (owed.size() > 1) {
      throw ErrorCode.BAD_REQUEST.because(
          "%s waits for the answers to %s. Send it again as a reply to one of them."
              .formatted(
                  draft.to(), owed.stream().map(Text::shortId).collect(Collectors.joining(", "))));
    }
    return owed.isEmpty() ? draft : draft.replyingTo(owed.get(0));
  }

  private Sent send(Draft draft, boolean question) {
    if (draft.text().isEmpty() && draft.files().isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because("The text is empty, so nothing was sent.");
    }
    try {
      return sendNew(draft, question);
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.UNKNOWN_PEER
          || (!store.read(PairOffers::anyOpen)
              && envelopes.identities().tip(self.identity()).isEmpty())) {
        throw e;
      }
      // The name may be that of someone whose acceptance waits at the relay, or whom another device
      // added.
      sync.exchange(List.of());
      return sendNew(draft, question);
    }
  }

  private Sent sendNew(Draft draft, boolean question) {
    List<Attachment> files = List.of();
    if (!draft.files().isEmpty()) {
      // Refused now if it ever will be. The way is found again after the upload, which may be long.
      Text.requireWithinLimit(draft.text());
      Envelope.requireTtl(ttlMs(draft, addressing.find(self.address(), draft, null)));
      files = forwarder.files().sealAndUpload(draft.files());
    }
    return send(self.address(), draft, files, null, question);
  }

  public Sent resend(String id, @Nullable String session) {
    // A receipt that waits at the relay may show that it was read after all.
    sync.exchange(List.of());
    Outbox.Entry old = history.entry(id);
    if (old.status() == Status.READ) {
      throw ErrorCode.ALREADY_READ.because(
          "Message " + old.id() + " was read, so there is nothing to send again.");
    }
    if (old.text() == null) {
      throw ErrorCode.UNKNOWN_MESSAGE.because("Only text can be sent again. To pair, ask anew.");
    }
    // By name, so that whoever was removed since is refused as on a first send.
    String name =
        Stream.of(history.nameOf(old), old.label())
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(old.to().pubkey().toString());
    Recipient to =
        session == null && !envelopes.isRevoked(old.to())
            ? Recipient.at(old.to(), name)
            : Recipient.parse(name);
    forwarder.files().upload(old.attachments());
    Duration ttl = Duration.ofMillis(Math.max(old.expires() - old.ts(), Limits.DEFAULT_TTL_MS));
    return send(
        self.mailbox(old.session()),
        new Draft(to, old.text(), session, old.inReplyTo(), ttl).withUrgent(old.urgent()),
        old.attachments(),
        old,
        false);
  }

  /**
   * Sends pairing content to each of an identity's devices, and reports on the first. {@code also}
   * gets each id, in the transaction that stores it.
   */
  Sent sendToHomes(
      Pubkey key, Predicate<Pubkey> devices, Content content, BiConsumer<Sql, String> also) {
    List<Outgoing> messages =
        addressing.toHomes(self.address(), key).stream()
            .filter(way -> devices.test(way.to().pubkey()))
            .map(
                way ->
                    new Outgoing(
                        way,
                        content,
                        way.ttlMs(),
                        null,
                        (sql, envelope) -> also.accept(sql, envelope.id())))
            .toList();
    if (messages.isEmpty()) {
      throw ErrorCode.DEVICE_REVOKED.because("That device was revoked, so nothing was sent.");
    }
    return postAll(messages).get(0);
  }

  private Sent send(
      Address from,
      Draft draft,
      List<Attachment> files,
      Outbox.@Nullable Entry replaced,
      boolean question) {
    Addressing.Way way = addressing.find(from, draft, replaced);
    if (replaced != null && !identityAt(replaced.to()).equals(identityAt(way.to()))) {
      throw ErrorCode.KEY_CHANGED.because(
          draft.to()
              + " is now under another key than that message was for. If it is meant for them, send it anew.");
    }
    String answered = draft.inReplyTo();
    if (answered != null) {
      answered =
          history.received(way.to().pubkey(), answered).map(Inbox.Entry::id).orElse(answered);
    }
    // Naming the first of the family links them all, even where one in between never arrives.
    Content.Note note =
        new Content.Note(
            draft.text(),
            answered,
            replaced == null ? null : replaced.family(),
            question,
            draft.urgent(),
            files);

    String label =
        draft.to() instanceof Recipient.InProject named
            ? Naming.fold(named.toString())
            : addressing.contacts().peerName(way.to().pubkey()).orElse(null);
    return batcher.submit(
        new Outgoing(
            way,
            note,
            ttlMs(draft, way),
            label,
            question ? (sql, envelope) -> {} : (sql, envelope) -> wrote(sql, envelope, note)));
  }

  private static long ttlMs(Draft draft, Addressing.Way way) {
    return draft.ttl() == null ? way.ttlMs() : TimeUnit.MILLISECONDS.convert(draft.ttl());
  }

  private static void wrote(Sql sql, Envelope envelope, Content.Note note) {
    if (note.inReplyTo() == null || !OpenQuestions.answer(sql, note.inReplyTo(), envelope.to())) {
      Correspondents.wrote(sql, envelope);
    }
  }

  private Pubkey identityAt(Address address) {
    return envelopes.identities().identityOf(address.pubkey());
  }

  private List<Sent> postAll(List<Outgoing> messages) {
    List<Sealed> all = Parallel.map(messages, message -> Optional.of(seal(message)));
    store.commitDurably(
        sql -> {
          for (Sealed sealed : all) {
            Outbox.add(
                sql, sealed.envelope(), sealed.message().content(), sealed.message().label());
            SendQueue.add(sql, sealed.envelope(), sealed.payload());
            sealed.message().also().accept(sql, sealed.envelope());
          }
          return all;
        });
    Reach latest = messages.get(messages.size() - 1).way().lookedUp();
    Relays.Answers<Forwarder.Taken> offered =
        latest.answered().isEmpty()
            ? new Relays.Answers<>(List.of(), latest)
            : forwarder.offer(all.stream().map(one -> one.envelope().id()).toList());
    List<Sent> sent = new ArrayList<>();
    for (Sealed sealed : all) {
      String id = sealed.envelope().id();
      Forwarder.Taken first = offered.values().isEmpty() ? null : offered.values().get(0);
      sent.add(
          first != null && first.ids().contains(id)
              ? sealed
                  .message()
                  .sent(id, Status.BUS_ACCEPTED, null, first.evicted(), first.inMemory())
              : lookUp(sealed.message(), id, offered.reach()));
    }
    return sent;
  }

  private Sealed seal(Outgoing message) {
    Envelopes.Signed signed =
        envelopes.seal(
            message.way().from(), message.way().to(), message.content(), message.ttlMs());
    return new Sealed(message, signed.envelope(), signed.payload());
  }

  /** Another thread or process may have carried it, or a relay may have refused it for good. */
  private Sent lookUp(Outgoing message, String id, Reach firstOffer) {
    // Pending though a relay answered: that one refused it, and another may yet take it.
    boolean refused =
        !firstOffer.answered().isEmpty() && history.entry(id).status() == Status.PENDING;
    Reach offered = refused ? forwarder.forwardToAll(Relays.Patience.BRIEF).reach() : firstOffer;
    Outbox.Entry stored = history.entry(id);
    return switch (stored.status()) {
      case PENDING -> {
        self.mailQueued.fire();
        yield message.sent(
            id,
            Status.PENDING,
            offered.problems().values().stream()
                .map(RollcallException::getMessage)
                .collect(Collectors.joining(" ")));
      }
      case BUS_ACCEPTED, DELIVERED, READ -> message.sent(id, Status.BUS_ACCEPTED, null);
      case EXPIRED, REJECTED -> message.sent(id, stored.status(), stored.reason());
    };
  }
}
