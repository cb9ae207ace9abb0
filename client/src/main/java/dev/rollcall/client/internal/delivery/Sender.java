package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.concurrent.KeyedBatcher;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.home.Self;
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
import java.util.Arrays;
import java.util.Collections;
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
 * Finds a message's way, seals it and posts it. Concurrent senders to one destination share all
 * that work but the sealing.
 */
public final class Sender {

  private static final Content WITHDRAWN =
      new Content.Goodbye("The question is withdrawn: nobody waits for its answer.");

  private final Self self;
  private final Envelopes envelopes;
  private final Store store;
  private final Addressing addressing;
  private final History history;
  private final Forwarder forwarder;
  private final MailSync sync;
  private final Posting posting;
  private final KeyedBatcher<Draft, Optional<Sent>> alike = new KeyedBatcher<>(this::sendAlike);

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
    posting = new Posting(history, forwarder);
  }

  public Sent send(Draft draft) {
    requireSendable(draft);
    if (!draft.files().isEmpty()) {
      // An upload may be long, and must hold up no other mail.
      return sendNew(asAnswerIfOwed(List.of(draft)), false).get(0);
    }
    Optional<Sent> sent;
    do {
      sent = alike.submit(destinationOf(draft), draft);
    } while (sent.isEmpty());
    return sent.get();
  }

  /** Sends a question from this session, which must serve nothing else. */
  public Sent ask(Draft draft) {
    requireSendable(draft);
    return sendNew(List.of(draft), true).get(0);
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

  /** A question takes one answer, so the drafts after that get no result, and must try again. */
  private List<Optional<Sent>> sendAlike(List<Draft> drafts) {
    List<Optional<Sent>> sent = new ArrayList<>();
    sendNew(asAnswerIfOwed(drafts), false).forEach(one -> sent.add(Optional.of(one)));
    sent.addAll(Collections.nCopies(drafts.size() - sent.size(), Optional.empty()));
    return sent;
  }

  /** Mail for someone who waits for an answer is that answer, unless it names another way. */
  private List<Draft> asAnswerIfOwed(List<Draft> drafts) {
    Draft draft = drafts.get(0);
    if (draft.inReplyTo() != null || draft.session() != null) {
      return drafts;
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
    return owed.isEmpty() ? drafts : List.of(draft.replyingTo(owed.get(0)));
  }

  /** All of a draft that decides its way. No record, whose first hash costs a command 12 ms. */
  private static List<?> destinationOf(Draft draft) {
    String peer = draft.to() instanceof Recipient.ToPeer named ? named.name() : null;
    return Arrays.asList(draft.to().toString(), peer, draft.session(), draft.inReplyTo());
  }

  /** Checked before it joins others, so that a bad one fails alone. */
  private static void requireSendable(Draft draft) {
    if (draft.text().isEmpty() && draft.files().isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because("The text is empty, so nothing was sent. Give a text.");
    }
    Text.requireWithinLimit(draft.text());
    Envelope.requireTtl(ttlMs(draft, Limits.DEFAULT_TTL_MS));
  }

  /** The drafts have one destination, and one with files is alone. */
  private List<Sent> sendNew(List<Draft> drafts, boolean question) {
    Draft first = drafts.get(0);
    Addressing.Way way = findNew(first);
    List<Attachment> files = List.of();
    if (!first.files().isEmpty()) {
      files = forwarder.files().sealAndUpload(first.files());
      // It may have changed during the upload.
      way = findNew(first);
    }
    return send(way, drafts, files, null, question);
  }

  private Addressing.Way findNew(Draft draft) {
    try {
      return addressing.find(self.address(), draft, null);
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.UNKNOWN_PEER
          || (!store.read(PairOffers::anyOpen)
              && envelopes.identities().tip(self.identity()).isEmpty())) {
        throw e;
      }
      // The name may be that of someone whose acceptance waits at the relay, or whom another device
      // added.
      sync.exchange(List.of());
      return addressing.find(self.address(), draft, null);
    }
  }

  public Sent resend(String id, @Nullable String session) {
    // A receipt that waits at the relay may show that it was read after all.
    sync.exchange(List.of());
    Outbox.Entry old = history.entry(id);
    if (old.status() == Status.READ) {
      throw ErrorCode.ALREADY_READ.because(
          "Message "
              + old.id()
              + " was read, so there is nothing to send again. Send a new one if there is more to say.");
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
    Draft draft = new Draft(to, old.text(), session, old.inReplyTo(), ttl).withUrgent(old.urgent());
    Addressing.Way way = addressing.find(self.mailbox(old.session()), draft, old);
    if (!identityAt(old.to()).equals(identityAt(way.to()))) {
      throw ErrorCode.KEY_CHANGED.because(
          to
              + " is now under another key than that message was for. If it is meant for them, send it anew.");
    }
    // Naming the first of the family links them all, even where one in between never arrives.
    return send(way, List.of(draft), old.attachments(), old.family(), false).get(0);
  }

  /**
   * Sends pairing content to each of an identity's devices, and reports on the first. {@code also}
   * gets each id, in the transaction that stores it.
   */
  Sent sendToHomes(
      Pubkey key, Predicate<Pubkey> devices, Content content, BiConsumer<Sql, String> also) {
    List<Posting.Bundle> bundles = new ArrayList<>();
    for (Addressing.Way way : addressing.toHomes(self.address(), key)) {
      if (devices.test(way.to().pubkey())) {
        Envelopes.Signed signed = envelopes.seal(way.from(), way.to(), content, way.ttlMs());
        bundles.add(
            new Posting.Bundle(
                way,
                null,
                List.of(new Posting.Letter(content, signed)),
                (sql, envelope) -> also.accept(sql, envelope.id())));
      }
    }
    if (bundles.isEmpty()) {
      throw ErrorCode.DEVICE_REVOKED.because("That device was revoked, so nothing was sent.");
    }
    return posting.postAll(bundles).get(0).get(0);
  }

  private List<Sent> send(
      Addressing.Way way,
      List<Draft> drafts,
      List<Attachment> files,
      @Nullable String replaces,
      boolean question) {
    Draft first = drafts.get(0);
    String named = first.inReplyTo();
    String answered =
        named == null
            ? null
            : history.received(way.to().pubkey(), named).map(Inbox.Entry::id).orElse(named);
    String label =
        first.to() instanceof Recipient.InProject
            ? Naming.fold(first.to().toString())
            : addressing.contacts().peerName(way.to().pubkey()).orElse(null);
    Envelopes.Sealer sealer = envelopes.sealerFor(way.to());
    List<Posting.Letter> letters =
        Parallel.map(
            drafts,
            draft -> {
              Content note =
                  new Content.Note(
                      draft.text(), answered, replaces, question, draft.urgent(), files);
              Envelope blank = envelopes.blank(way.from(), way.to(), ttlMs(draft, way.ttlMs()));
              return Optional.of(new Posting.Letter(note, sealer.seal(blank, note)));
            });
    return posting.post(
        new Posting.Bundle(
            way,
            label,
            letters,
            question ? (sql, envelope) -> {} : (sql, envelope) -> wrote(sql, envelope, answered)));
  }

  private static long ttlMs(Draft draft, long usualMs) {
    return draft.ttl() == null ? usualMs : TimeUnit.MILLISECONDS.convert(draft.ttl());
  }

  private static void wrote(Sql sql, Envelope envelope, @Nullable String answered) {
    if (answered == null || !OpenQuestions.answer(sql, answered, envelope.to())) {
      Correspondents.wrote(sql, envelope);
    }
  }

  private Pubkey identityAt(Address address) {
    return envelopes.identities().identityOf(address.pubkey());
  }
}
