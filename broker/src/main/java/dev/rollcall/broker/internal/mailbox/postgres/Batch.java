package dev.rollcall.broker.internal.mailbox.postgres;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.mailbox.postgres.MailTable.Identity;
import dev.rollcall.broker.internal.mailbox.postgres.MailTable.NewMail;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The sends and acknowledgements that share a transaction. However many they are, it takes the same
 * few round trips, which is what lets one writer at a time keep up.
 */
final class Batch {
  static final String ARRIVAL = "mail";

  /** The driver copies a statement's payloads several times, outside the memory budget. */
  private static final long FULL_BYTES = 2 << 20;

  /** One {@code /send}, and after {@link #write} what became of it. */
  static final class Send {
    private final String sender;
    private final List<NewMail> mail;
    int evicted;
    private @Nullable RollcallException refusal;

    Send(String sender, List<SendItem> items) {
      this.sender = sender;
      this.mail =
          items.stream().map(each -> new NewMail(sender, each.to().toString(), each)).toList();
    }

    /** How many messages it evicted. */
    int outcome() {
      if (refusal != null) {
        throw refusal;
      }
      return evicted;
    }
  }

  final CompletableFuture<Void> committed = new CompletableFuture<>();

  private final MailLimits limits;
  private final List<Send> sends = new ArrayList<>();
  private final List<Cursor> acknowledgements = new ArrayList<>();
  private long bytes;

  Batch(MailLimits limits) {
    this.limits = limits;
  }

  void add(Send send) {
    sends.add(send);
    bytes += weigh(send.mail);
  }

  void add(Cursor acknowledgement) {
    acknowledgements.add(acknowledgement);
  }

  boolean isFull() {
    return bytes >= FULL_BYTES;
  }

  void write(Sql sql, long now) throws SQLException {
    Accounts accounts = new Accounts(sql);
    MailTable table = new MailTable(sql, accounts);
    table.removeCovered(acknowledgements);
    if (!sends.isEmpty()) {
      append(table, accounts, now).forEach(mailbox -> sql.signal(ARRIVAL, mailbox));
    }
    accounts.save();
  }

  /** Returns the mailboxes that were sent to. */
  private Set<String> append(MailTable table, Accounts accounts, long now) throws SQLException {
    List<NewMail> offered = sends.stream().flatMap(send -> send.mail.stream()).toList();
    Set<String> mailboxes = offered.stream().map(NewMail::recipient).collect(Collectors.toSet());
    // Expired mail must neither pass for a repeat nor cause an eviction.
    table.expire(now, mailboxes);
    Set<String> names = new HashSet<>(mailboxes);
    names.add(Accounts.ALL);
    sends.forEach(send -> names.add(send.sender));
    accounts.load(names);
    Set<Identity> queued =
        table.queued(offered.stream().map(NewMail::identity).filter(Objects::nonNull).toList());

    List<NewMail> accepted = new ArrayList<>();
    Map<String, Long> excess = new HashMap<>();
    for (Send send : sends) {
      List<NewMail> fresh = takeFresh(send, queued, now);
      long weight = weigh(fresh);
      if (refusal(accounts, send.sender, weight) != null) {
        // The earlier sends go in first, so that nothing is evicted twice.
        store(table, accepted, excess, now);
        long senderShort = accounts.bytes(send.sender) + weight - limits.bytesPerSender();
        long storeShort = accounts.bytes(Accounts.ALL) + weight - limits.bytes();
        send.evicted = table.evictOld(send.sender, senderShort, storeShort, now);
        send.refusal = refusal(accounts, send.sender, weight);
      }
      for (NewMail mail : fresh) {
        if (send.refusal == null) {
          accepted.add(mail);
          accounts.add(mail.recipient(), send.sender, 1, mail.weight());
          send.evicted += evictBeyondCap(accounts, mail.recipient(), excess);
        } else {
          queued.remove(mail.identity());
        }
      }
    }
    store(table, accepted, excess, now);
    return mailboxes;
  }

  private static void store(
      MailTable table, List<NewMail> accepted, Map<String, Long> excess, long now)
      throws SQLException {
    table.insert(accepted, now);
    table.evictOldest(excess);
    accepted.clear();
    excess.clear();
  }

  /** The items that are neither expired nor repeats. They count as queued from now on. */
  private static List<NewMail> takeFresh(Send send, Set<Identity> queued, long now) {
    List<NewMail> fresh = new ArrayList<>();
    for (NewMail mail : send.mail) {
      Identity identity = mail.identity();
      if (mail.item().expires() >= now && (identity == null || queued.add(identity))) {
        fresh.add(mail);
      }
    }
    return fresh;
  }

  private @Nullable RollcallException refusal(Accounts accounts, String sender, long weight) {
    if (weight > 0 && accounts.bytes(Accounts.ALL) + weight > limits.bytes()) {
      return limits.storeIsFull();
    }
    boolean overShare = weight > 0 && accounts.bytes(sender) + weight > limits.bytesPerSender();
    return overShare ? limits.senderIsFull() : null;
  }

  /** Notes how many messages the mailbox must lose in all, and returns how many more that is. */
  private int evictBeyondCap(Accounts accounts, String mailbox, Map<String, Long> excess) {
    long total = accounts.messages(mailbox) - limits.queueCap();
    return total <= 0
        ? 0
        : (int) (total - Objects.requireNonNullElse(excess.put(mailbox, total), 0L));
  }

  private static long weigh(List<NewMail> mail) {
    return mail.stream().mapToLong(NewMail::weight).sum();
  }
}
