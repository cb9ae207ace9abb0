package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.devices.ProfileSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Liveness;
import dev.rollcall.client.internal.store.Retention;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The steps that keep mail moving. A started session's workers repeat them; a visit runs them once.
 */
public final class MailSync {
  /** How long closing waits for the relays to take what is left. */
  public static final Duration PARTING = Duration.ofSeconds(3);

  // Enough for a full mailbox of the largest messages. A relay that never runs dry must not hold
  // us.
  private static final int MAX_BATCHES = 2048;

  private static final Relay.Batch NO_MAIL = new Relay.Batch(List.of(), null, 0);

  private final Self self;
  private final Envelopes envelopes;
  private final ProfileSync profile;
  private final Store store;
  private final Relays relays;
  private final Directory directory;
  private final Receiver receiver;
  private final Forwarder forwarder;
  private final Outcomes outcomes;
  private final Liveness liveness;
  private volatile boolean exchanged;

  public MailSync(
      Envelopes envelopes,
      ProfileSync profile,
      Store store,
      Relays relays,
      Directory directory,
      Receiver receiver,
      Forwarder forwarder,
      Outcomes outcomes,
      Liveness liveness) {
    this.self = envelopes.self();
    this.envelopes = envelopes;
    this.profile = profile;
    this.store = store;
    this.relays = relays;
    this.directory = directory;
    this.receiver = receiver;
    this.forwarder = forwarder;
    this.outcomes = outcomes;
    this.liveness = liveness;
  }

  /**
   * Takes in receipts and these mailboxes, then sends whatever is due. Reports how the taking in
   * went.
   */
  public Reach exchange(List<Address> mailboxes) {
    exchanged = true;
    receiver.retryHeld();
    // Only this short first request decides which relays are waited for; a full mailbox may take
    // long.
    Reach listed =
        relays.ask(Relays.Patience.BRIEF, relay -> directory.fetch(relay, self.pubkey())).reach();
    Reach reach =
        relays
            .askAgain(
                listed,
                relay -> {
                  profile.catchUp(relay);
                  return collect(relay, mailboxes);
                })
            .reach();
    Reach judged = relays.askAgain(reach, relay -> judgeHeld(relay, mailboxes)).reach();
    settle();
    relays.askAgain(reach, forwarder::forward);
    return judged;
  }

  /** Takes in one batch, acknowledging the one before. Returns it, with the cursor to give next. */
  public Relay.Batch poll(Relay relay, Address mailbox, @Nullable String ack, long waitMs) {
    Relay.Batch batch = isLeft(mailbox) ? NO_MAIL : relay.recv(mailbox, ack, waitMs);
    // Again, since the home may have got its store during the wait.
    if (isLeft(mailbox)) {
      return NO_MAIL;
    }
    if (!batch.payloads().isEmpty()) {
      receiver.take(relay, mailbox, batch.payloads(), () -> drain(relay, self.home()));
    }
    if (batch.evicted() > 0) {
      store.commitDurably(sql -> outcomes.evicted(sql, relay.url(), mailbox, batch));
      (mailbox.isHome() ? self.mailQueued : self.mailStored).fire();
    }
    return batch;
  }

  public void judgeHeld(Relay relay) {
    judgeHeld(relay, self.mailboxes());
  }

  public void forward(Relay relay) {
    forwarder.forward(relay);
  }

  /** Notices a restart, after which the relay is sent again what has no receipt. */
  public void checkUptime(Relay relay) {
    directory.fetch(relay, self.pubkey());
    self.mailQueued.fire();
    profile.catchUp(relay);
  }

  /** What a started session does each second. */
  public void upkeep() {
    if (hasOverdue()) {
      // After a sleep, the receipts that would spare a false notice wait at the relay.
      relays.ask(Relays.Patience.BRIEF, relay -> collect(relay, List.of()));
    }
    settle();
  }

  /** Returns for how many messages. */
  public int queueReceipts() {
    int messages = Receipts.queue(envelopes, store);
    if (messages > 0) {
      self.mailQueued.fire();
    }
    return messages;
  }

  public void sendReceipts() {
    queueReceipts();
    relays.ask(Relays.Patience.BRIEF, forwarder::forward);
  }

  /** A visit that reached a relay leaves nothing pending and no receipt untaken. */
  public void finishVisit() {
    Receipts.queue(envelopes, store);
    if (!relays.lastAnswered()) {
      return;
    }
    boolean collects = !exchanged;
    boolean shares = collects || profile.hasChanges();
    if (shares || relays.all().stream().anyMatch(forwarder::isBehind)) {
      relays.tellWithin(
          PARTING,
          relay -> {
            if (collects) {
              collect(relay, List.of());
              settle();
            }
            forwarder.forward(relay);
            if (shares) {
              profile.catchUp(relay);
            }
          });
    }
  }

  private boolean isLeft(Address mailbox) {
    return mailbox.equals(self.home()) && !self.takesHomeMail();
  }

  private Relay judgeHeld(Relay relay, List<Address> mailboxes) {
    receiver.judgeHeld(relay, self.receipts());
    receiver.judgeHeld(relay, self.home());
    mailboxes.forEach(mailbox -> receiver.judgeHeld(relay, mailbox));
    return relay;
  }

  private Relay collect(Relay relay, List<Address> mailboxes) {
    // First, since it may name a copy of this home, which is owed what comes next.
    drain(relay, self.receipts());
    drain(relay, self.home());
    mailboxes.forEach(mailbox -> drain(relay, mailbox));
    return relay;
  }

  private void drain(Relay relay, Address mailbox) {
    Relay.Batch batch = poll(relay, mailbox, null, 0);
    for (int i = 0; i < MAX_BATCHES && !batch.isEmpty(); i++) {
      batch = poll(relay, mailbox, batch.cursor(), 0);
    }
  }

  /** The local half: expiry, probes, receipts and tidying. */
  private void settle() {
    if (hasOverdue()) {
      store.commitDurably(outcomes::expire);
      self.mailStored.fire();
      self.mailQueued.fire();
    }
    if (Resending.probe(store, self.now())) {
      self.mailQueued.fire();
    }
    queueReceipts();
    if (store.read(sql -> Retention.isDue(sql, self.now()))) {
      store.commit(sql -> Retention.run(sql, Retention.Bounds.STANDARD, self.now()));
      liveness.sweep();
      forwarder.files().tidy();
    }
  }

  private boolean hasOverdue() {
    return !store.read(sql -> SendQueue.overdue(sql, self.now())).isEmpty();
  }
}
