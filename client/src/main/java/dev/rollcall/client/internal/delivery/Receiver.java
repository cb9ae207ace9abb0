package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Correspondents;
import dev.rollcall.client.internal.store.HeldMail;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.OpenQuestions;
import dev.rollcall.client.internal.store.PairOffers;
import dev.rollcall.client.internal.store.PairRequests;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks what a relay hands over, and stores what counts before the relay is told to drop it. What
 * cannot be judged at once is held, so that it is neither lost nor in the way of other mail.
 */
public final class Receiver {
  private static final long UNPROVEN_RETRY_MS = 30_000;
  private static final int RETRIES_REMEMBERED = 8192;

  private final Self self;
  private final Store store;
  private final Opener opener;
  private final Contacts contacts;
  private final ProjectDirectory projects;
  private final Outcomes outcomes;
  private final Copies copies;
  private final ItemReceiver items;
  private final StrangerLimit strangers = new StrangerLimit();
  private final Map<List<Object>, Long> leftUnprovenAt = new ConcurrentHashMap<>();

  public Receiver(
      Opener opener,
      Contacts contacts,
      ProjectDirectory projects,
      Outcomes outcomes,
      Copies copies) {
    this.self = opener.self();
    this.store = opener.store();
    this.opener = opener;
    this.contacts = contacts;
    this.projects = projects;
    this.outcomes = outcomes;
    this.copies = copies;
    items = new ItemReceiver(self, contacts.identities());
  }

  /**
   * Returns once all that counts is on disk.
   *
   * @param collectHome takes in the {@code home} mailbox, where an acceptance may wait that a new
   *     peer's first text overtook
   */
  void take(Relay relay, Address mailbox, List<String> payloads, Runnable collectHome) {
    long now = self.now();
    List<Opened> all =
        opener.open(
            relay,
            mailbox,
            payloads.stream().map(payload -> new HeldMail.Entry(0, now, payload)).toList());
    // A project's mail is held first, and its signers' logs are read when it is judged.
    Map<Address, Boolean> direct = new HashMap<>();
    Opener.Checked checked =
        opener.check(
            relay,
            all,
            message ->
                direct.computeIfAbsent(
                    message.envelope().from(),
                    from -> contacts.mayWrite(from, mailbox).project() == null));
    List<Opened> opened = checked.standing();
    List<Pubkey> senders = opened.stream().map(Opened::sender).distinct().toList();
    if (!mailbox.isHome() && senders.stream().anyMatch(this::mayHaveAccepted)) {
      collectHome.run();
    }
    boolean forPerson = mailbox.sessionId().equals(Address.PERSON);
    if (forPerson && senders.stream().anyMatch(key -> contacts.peerName(key).isEmpty())) {
      // No one project is the person's, so any may have the sender.
      projects.refreshAll(relay);
    }
    opened.forEach(this::addPeerIfAccepting);
    Map<Address, Contacts.Permission> grants = new HashMap<>();
    opened.forEach(
        message ->
            grants.computeIfAbsent(
                message.envelope().from(), from -> contacts.mayWrite(from, mailbox)));
    if (!mailbox.isHome() && !forPerson && !self.reads(mailbox.sessionId())) {
      // Left at the relay, it goes to whoever reads that mailbox now.
      throw ErrorCode.CLOSED.because("The mailbox " + mailbox.sessionId() + " was detached.");
    }
    if (!all.isEmpty()) {
      store.commitDurably(
          sql -> {
            int resent = record(sql, opened, grants);
            for (Opened message : checked.unproven()) {
              Address claimed =
                  new Address(message.origin().identity(), message.envelope().from().sessionId());
              hold(sql, message, contacts.mayWrite(claimed, mailbox), true);
            }

            if (mailbox.isHome()) {
              opened.forEach(message -> mindCopies(sql, mailbox, message, grants));
            }
            return resent;
          });
      stored(mailbox);
      if (!checked.unproven().isEmpty()
          || grants.values().stream().anyMatch(grant -> grant.project() != null)) {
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
              List<Object> which = List.of(relay, mailbox, sender, latest);
              if (Math.abs(self.now() - leftUnprovenAt.getOrDefault(which, 0L)) >= UNPROVEN_RETRY_MS
                  && judgeHeld(relay, mailbox, sender, latest)) {
                if (leftUnprovenAt.size() >= RETRIES_REMEMBERED) {
                  retryHeld();
                }
                leftUnprovenAt.put(which, self.now());
              }
            });
  }

  /** Ends the pause before mail that could not be proven is tried again. */
  void retryHeld() {
    leftUnprovenAt.clear();
  }

  /**
   * Only up to {@code latest}: what came since the refresh needs one of its own. Returns whether
   * some must wait for a later try.
   */
  private boolean judgeHeld(Relay relay, Address mailbox, Address sender, long latest) {
    boolean unproven = false;
    boolean refreshed = false;
    for (List<HeldMail.Entry> page = held(mailbox, sender, 0, latest);
        !page.isEmpty();
        page = held(mailbox, sender, page.get(page.size() - 1).seq(), latest)) {
      Opener.Checked checked =
          opener.check(relay, opener.open(relay, mailbox, page), message -> true);
      unproven |= !checked.unproven().isEmpty();
      if (!refreshed && !checked.standing().isEmpty()) {
        Contacts.KnownProject project = contacts.mayWrite(sender, mailbox).project();
        try {
          if (project != null
              && !projects.refresh(relay, project, contacts.underIdentity(sender), mailbox)) {
            return true;
          }
        } catch (RollcallException e) {
          if (project == null || e.mayPass() || e.code() == ErrorCode.CLOSED) {
            throw e;
          }
          // One project's lasting fault must not keep other senders' mail from being judged.
          tellOfFault(project, e);
          return true;
        }
        refreshed = true;
      }
      release(mailbox, sender, page, checked);
    }
    return unproven;
  }

  private void tellOfFault(Contacts.KnownProject project, RollcallException fault) {
    String topic = "held " + project.id() + " " + fault.code();
    String text =
        "Mail from the project " + project.name() + " is held back. " + fault.quotedMessage();
    if (store.commit(sql -> Inbox.tellPerson(sql, self, topic, text))) {
      self.mailStored.fire();
    }
  }

  private List<HeldMail.Entry> held(Address mailbox, Address sender, long after, long latest) {
    return store.read(
        sql ->
            HeldMail.page(sql, mailbox.sessionId(), sender, after, latest, Content.kindsKnown()));
  }

  private void release(
      Address mailbox, Address sender, List<HeldMail.Entry> page, Opener.Checked checked) {
    checked.standing().forEach(this::addPeerIfAccepting);
    Contacts.Permission grant =
        new Contacts.Permission(contacts.mayWrite(sender, mailbox).name(), null);
    Set<String> staying =
        checked.unproven().stream().map(Opened::payload).collect(Collectors.toSet());
    store.commit(
        sql -> {
          page.stream()
              .filter(held -> !staying.contains(held.payload()))
              .forEach(held -> HeldMail.remove(sql, held));
          return record(sql, checked.standing(), Map.of(sender, grant));
        });
    stored(mailbox);
  }

  private void mindCopies(
      Sql sql, Address mailbox, Opened message, Map<Address, Contacts.Permission> grants) {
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

  private boolean mayHaveAccepted(Pubkey sender) {
    return contacts.peerName(sender).isEmpty() && store.read(sql -> PairOffers.madeTo(sql, sender));
  }

  private void addPeerIfAccepting(Opened message) {
    if (message.content() instanceof Content.PairAccept acceptance
        && message.envelope().untimely(message.receivedAt()).isEmpty()) {
      store
          .read(sql -> PairOffers.answeredBy(sql, message.sender(), acceptance))
          .filter(name -> contacts.peerName(message.sender()).isEmpty())
          .ifPresent(name -> contacts.peers().addClaiming(name, identityOf(message)));
    }
  }

  private Pubkey identityOf(Opened message) {
    return contacts.identities().identityOf(message.envelope().signer());
  }

  private int record(Sql sql, List<Opened> messages, Map<Address, Contacts.Permission> grants) {
    List<SendQueue.Place> answered = new ArrayList<>();
    Map<Pubkey, Boolean> full = new HashMap<>();
    Correspondents.Hearing heard = new Correspondents.Hearing(sql, self.now());
    for (Opened message : messages) {
      Contacts.Permission grant = Objects.requireNonNull(grants.get(message.envelope().from()));
      Content content = message.content();
      if (content instanceof Content.Receipt receipt) {
        // What a receipt says stays true, so its age does not matter.
        Stream.of(message.sender(), identityOf(message))
            .distinct()
            .forEach(key -> answered.addAll(outcomes.apply(sql, key, receipt)));
      } else if (content == null
          || (grant.project() != null && !Inbox.has(sql, message.envelope()))) {
        hold(sql, message, grant, content == null);
      } else if (isAnswered(message, grant)
          && !Inbox.oweAgain(sql, message.envelope(), message.origin().receipts())) {
        boolean isFull = full.computeIfAbsent(message.sender(), key -> Inbox.isFullOf(sql, key));
        recordMail(sql, message, content, grant.name(), isFull, heard);
      }
    }
    return Resending.afterReceipts(sql, answered, self.now());
  }

  private boolean isAnswered(Opened message, Contacts.Permission grant) {
    return grant.name() != null
        || (message.content() instanceof ForPerson news
            && items.counts(message.envelope().signer(), news))
        || strangers.allows(message.sender(), self.now());
  }

  private void hold(Sql sql, Opened message, Contacts.Permission grant, boolean mayWaitLong) {
    boolean unknown = message.content() == null;
    Envelope envelope = message.envelope();
    // A new member looks like a stranger until the project is asked, once for all that they wrote.
    boolean withinLimit = grant.name() != null || strangers.allows(message.sender(), self.now());
    if ((withinLimit || (grant.project() != null && HeldMail.hasMoreLike(sql, envelope)))
        && HeldMail.hasRoom(sql, mayWaitLong || !withinLimit)) {
      HeldMail.add(
          sql,
          envelope,
          message.payload(),
          Content.kindsKnown() + (unknown ? 1 : 0),
          message.receivedAt());
    }
  }

  private void recordMail(
      Sql sql,
      Opened message,
      Content content,
      @Nullable String peer,
      boolean full,
      Correspondents.Hearing heard) {
    Envelope envelope = message.envelope();
    long now = self.now();

    Address receipts = message.origin().receipts();
    Optional<String> refusal =
        envelope
            .untimely(message.receivedAt())
            .or(
                () ->
                    content instanceof ForPerson news
                        ? items.take(sql, envelope, news)
                        : objection(envelope, content, peer, full));
    if (refusal.isPresent()) {
      Inbox.addSettled(sql, envelope, content.kind(), Status.REJECTED, refusal.get(), now);
    } else if (content instanceof Content.Note note) {
      Inbox.addText(sql, envelope, Objects.requireNonNull(peer), note, receipts, now);
      // A question's session takes only its answer, so later mail must not be routed there.
      if (!note.question()) {
        heard.text(envelope);
      }
      return;

    } else if (content instanceof Content.Goodbye goodbye) {
      if (OpenQuestions.withdraw(sql, envelope.from())) {
        Inbox.addSettled(sql, envelope, goodbye.kind(), Status.READ, null, now);
      } else {
        Inbox.addUnread(
            sql, envelope, Objects.requireNonNull(peer), goodbye.kind(), goodbye.text(), now);
      }
      heard.goodbye(envelope);
    } else if (content instanceof ForPerson) {
      Inbox.addSettled(sql, envelope, content.kind(), Status.READ, null, now);
    } else if (content instanceof Content.PairRequest request) {
      PairRequests.add(sql, envelope, request, now);
    } else {
      contacts
          .identities()
          .devices(identityOf(message))
          .forEach(device -> PairOffers.useUp(sql, device));
      Inbox.addSettled(sql, envelope, content.kind(), Status.READ, null, now);
    }
    Inbox.answerAt(sql, envelope, receipts);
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
