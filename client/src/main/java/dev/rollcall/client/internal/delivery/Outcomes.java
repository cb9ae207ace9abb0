package dev.rollcall.client.internal.delivery;

import static dev.rollcall.protocol.Text.excerpt;

import dev.rollcall.client.Recipient;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Announcers;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ForPerson;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.Status;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Records how sent mail fared, and tells its sender when that is badly. */
public record Outcomes(Self self, Contacts contacts, Announcers announcers) {
  private static final int REASON_CHARS = 200;
  private static final int EXCERPT_CHARS = 60;
  private static final int NOTICES_FOR_ONE_ADDRESS = 5;
  private static final String EVICTED = "Mail for this session was lost before it was fetched: ";

  /**
   * Applies a receipt to the messages that went to its signer, and returns where the last of them
   * stood in the queue.
   */
  List<SendQueue.Place> apply(Sql sql, Pubkey signer, Content.Receipt receipt) {
    // Any key can write a receipt, and this holds the store. What is cut off is asked after again.
    List<String> ids =
        receipt.ids().subList(0, Math.min(receipt.ids().size(), Receipts.IDS_AT_ONCE));
    List<SendQueue.Place> answered = SendQueue.lastPlaces(sql, ids, signer);
    if (receipt.status() == Status.READ) {
      Outbox.markRead(sql, ids, signer).forEach(id -> Inbox.withdrawNotice(sql, id));
    } else if (receipt.status() == Status.DELIVERED) {
      SendQueue.markDelivered(sql, ids, signer);
    } else if (receipt.status() == Status.REJECTED) {
      String reason =
          excerpt(Objects.requireNonNullElse(receipt.reason(), "no reason given"), REASON_CHARS);
      for (String id : SendQueue.onTheirWay(sql, ids, signer)) {
        fail(
            sql,
            Outbox.find(sql, id).orElseThrow(),
            reason,
            "was rejected. The recipient's reason: " + Json.string(reason));
      }
    }
    return answered;
  }

  /** Ends the mail whose time has run out, and returns how much. */
  int expire(Sql sql) {
    List<String> overdue = SendQueue.overdue(sql, self.now());
    Resending.askOnceMore(sql, self.now());
    Map<List<Object>, Outbox.Entry> latest = new LinkedHashMap<>();
    for (String id : overdue) {
      Outbox.find(sql, id)
          .ifPresent(
              sent -> {
                end(sql, sent, Status.EXPIRED, null, howItExpired(sent));
                if (sent.text() != null && sent.replacedBy() == null) {
                  latest.put(List.of(sent.session(), sent.to()), sent);
                }
              });
    }
    latest.values().forEach(sent -> mergeNotices(sql, sent));
    return overdue.size();
  }

  /** Acts on a relay's word that a mailbox lost mail. Returns whether that was news. */
  boolean evicted(Sql sql, RelayUrl relay, Address mailbox, Relay.Batch batch) {
    if (mailbox.isHome()) {
      return Resending.askAfterAll(sql, self.now());
    }
    // The relay repeats the count until the cursor is acknowledged.
    String topic = relay + " " + mailbox + " " + batch.cursor();
    String text =
        EVICTED
            + "the relay "
            + relay
            + " evicted at least "
            + batch.evicted()
            + (batch.evicted() == 1 ? " message" : " messages")
            + " to make room. Each comes again when its sender next runs Rollcall, unless it has expired.";
    return !Inbox.hasUnreadNotice(sql, mailbox, EVICTED)
        && Inbox.addNoticeOnce(sql, mailbox, topic, text, self.now());
  }

  boolean refusedByRelay(Sql sql, String id, String refusal) {
    Optional<Outbox.Entry> sent =
        Outbox.find(sql, id).filter(entry -> entry.status() == Status.PENDING);
    String reason = excerpt(refusal, REASON_CHARS);
    sent.ifPresent(
        entry -> fail(sql, entry, reason, "was refused by the relay: " + Json.string(reason)));
    return sent.isPresent();
  }

  /** Ends mail that is on its way to a revoked device or a former member. */
  boolean recipientGone(Sql sql, String id, String reason) {
    Optional<Outbox.Entry> sent = Outbox.find(sql, id);
    if (sent.isPresent() && sent.get().text() != null) {
      fail(sql, sent.get(), reason, "was not read: " + reason);
    } else {
      // The other devices have a pairing request too, and nobody waits for word of a receipt.
      Outbox.settle(sql, id, Status.REJECTED, reason);
    }
    return sent.isPresent();
  }

  private void fail(Sql sql, Outbox.Entry sent, String reason, String what) {
    if (self.now() > sent.expires()) {
      end(sql, sent, Status.EXPIRED, null, howItExpired(sent));
    } else {
      end(sql, sent, Status.REJECTED, reason, what);
    }
  }

  private void end(
      Sql sql, Outbox.Entry sent, Status outcome, @Nullable String reason, String what) {
    Outbox.settle(sql, sent.id(), outcome, reason);
    if (ForPerson.KINDS.contains(sent.kind())) {
      // A device may sleep for weeks, so only an answer that came too late is news.
      if (outcome == Status.REJECTED && sent.kind().equals(ForPerson.Answered.KIND)) {
        Inbox.addNotice(
            sql,
            self.shared(),
            Envelope.newId(),
            "An answer of yours " + what + ".",
            sent.id(),
            self.now());
      }
      return;
    }
    if (sent.replacedBy() != null || sent.kind().equals(Content.PairAccept.KIND)) {
      return;
    }

    String text =
        sent.text() == null
            ? "Your request to pair with " + peerOf(sent) + " " + what + "."
            : "Your message to "
                + recipientOf(sent)
                + ", "
                + Json.string(excerpt(sent.text(), EXCERPT_CHARS))
                + ", "
                + what
                + ". To try again: rollcall resend "
                + sent.id();
    Inbox.addNotice(sql, mailboxToTell(sql, sent), Envelope.newId(), text, sent.id(), self.now());
  }

  /** Puts one notice in the place of many unread ones of expiry. */
  private void mergeNotices(Sql sql, Outbox.Entry latest) {
    Address mailbox = mailboxToTell(sql, latest);
    List<Long> notices = Inbox.noticesOfExpiry(sql, mailbox, latest.to());
    if (notices.size() > NOTICES_FOR_ONE_ADDRESS) {
      notices.forEach(seq -> Inbox.remove(sql, seq));
      String text =
          "Many of your messages to "
              + recipientOf(latest)
              + " have expired with no word that they were read: "
              + Outbox.countExpired(sql, latest.to())
              + " so far. `rollcall status` lists them, and `rollcall resend ID` tries one again.";
      Inbox.addNotice(sql, mailbox, Envelope.newId(), text, latest.id(), self.now());
    }
  }

  private Address mailboxToTell(Sql sql, Outbox.Entry sent) {
    boolean ended = !self.reads(sent.session()) && announcers.hasEnded(sql, sent.session());
    return ended ? self.shared() : new Address(self.pubkey(), sent.session());
  }

  private String peerOf(Outbox.Entry sent) {
    return contacts.peerName(sent.to().pubkey()).orElse(sent.to().pubkey().abbreviated());
  }

  private Recipient recipientOf(Outbox.Entry sent) {
    return Recipient.at(sent.to(), Objects.requireNonNullElse(sent.label(), peerOf(sent)));
  }

  /** A receipt can go astray, so silence does not show that it is unread. */
  private static String howItExpired(Outbox.Entry sent) {
    return switch (sent.status()) {
      case PENDING -> "expired before a relay took it";
      case DELIVERED -> "was delivered, but expired with no word that it was read";
      default -> "expired, and no receipt came";
    };
  }
}
