package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.Letter;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The mailboxes, over journal and archive. In each one, all archived mail is older than all
 * journalled mail. Owned by the database's thread.
 *
 * <p>A transaction is {@link #begin}, any changes, and {@link #finish}. Memory changes along the
 * way, so an instance whose transaction failed is thrown away.
 */
final class Tiers implements Journal.Replay {
  /** How much one transaction of a sweep does, so that mail never waits long for it. */
  private static final int SWEEP_MESSAGES = 1000;

  private static final int IDLE_MAILBOXES = 16_384;
  private static final int SLACK_BYTES = 4 << 20;

  private final MailLimits limits;
  private final long journalHeapBytes;
  private final Journal journal;
  private final Archive archive;
  private final Map<Address, Mailbox> mailboxes = new HashMap<>();
  private final Map<String, Sender> senders = new HashMap<>();

  /** Mailboxes whose {@code removedThrough} is ahead of the disk. */
  private final Set<Mailbox> unsettled = new LinkedHashSet<>();

  private long lastSeq;
  private long journalMessages;
  private long journalBytes;
  private int forgetIdleAt = IDLE_MAILBOXES;

  Tiers(Sql sql, MailLimits limits, long journalHeapBytes) throws SQLException {
    this.limits = limits;
    this.journalHeapBytes = journalHeapBytes;
    this.archive = new Archive(sql);
    this.journal = new Journal(sql);
    lastSeq = archive.lastSeq();
    journal.replay(this);
  }

  long lastSeq() {
    return lastSeq;
  }

  void continueAfter(long seq) {
    lastSeq = Math.max(lastSeq, seq);
  }

  long messages() {
    return journalMessages + archive.messages();
  }

  long bytes() {
    return journalBytes + archive.bytes();
  }

  long nextRowId() {
    return journal.nextId();
  }

  @Override
  public Sender sender(String key) {
    return senders.computeIfAbsent(key, Sender::new);
  }

  @Override
  public Mailbox mailbox(Address address) throws SQLException {
    Mailbox mailbox = mailboxes.get(address);
    if (mailbox == null) {
      if (mailboxes.size() >= forgetIdleAt) {
        forgetIdleMailboxes();
      }
      mailbox = new Mailbox(address);
      archive.summarize(mailbox);
      mailboxes.put(address, mailbox);
    }
    return mailbox;
  }

  @Override
  public void queue(Mail mail) {
    mail.mailbox.add(mail);
    mail.sender.journalBytes += mail.weight();
    journalBytes += mail.weight();
    journalMessages++;
    lastSeq = Math.max(lastSeq, mail.seq);
  }

  @Override
  public void dequeueThrough(Mailbox mailbox, long seq) {
    Mail oldest;
    while ((oldest = mailbox.oldestJournalled()) != null && oldest.seq <= seq) {
      release(mailbox.removeOldest());
    }
  }

  void read(Mailbox mailbox, Page.Builder page, long now) throws SQLException {
    archive.read(mailbox, page, now);
    for (Mail mail : mailbox.journalled()) {
      if (page.isFull()) {
        break;
      } else if (mail.expires >= now) {
        page.offer(mail.seq, mail.payload(), mail.receivedAt);
      }
    }
  }

  /** Changes memory only, and says whether there is something for the next transaction to save. */
  boolean removeThrough(Mailbox mailbox, long seq) {
    if (seq <= mailbox.removedThrough || mailbox.size() == 0) {
      return false;
    }
    mailbox.removedThrough = seq;
    dequeueThrough(mailbox, seq);
    unsettled.add(mailbox);
    return true;
  }

  void begin() throws SQLException {
    for (Mailbox mailbox : unsettled) {
      archive.removeAcknowledged(mailbox);
    }
  }

  /** Says why the letters cannot be stored, or null if they can. */
  @Nullable RollcallException refusal(Sender sender, List<Letter> letters, long now)
      throws SQLException {
    long weight = 0;
    for (Letter letter : letters) {
      weight += MailLimits.weigh(letter.payload().length());
    }
    if (fitsStore(weight) && fitsSender(sender, weight)) {
      return null;
    }
    // Close to a limit it is worth counting exactly: repeats and expired mail take no room.
    expire(now);
    weight = 0;
    for (Letter letter : letters) {
      if (isNew(mailbox(letter.to()), sender, letter, now)) {
        weight += MailLimits.weigh(letter.payload().length());
      }
    }
    if (weight > 0 && !fitsStore(weight)) {
      return limits.storeIsFull();
    }
    return weight > 0 && !fitsSender(sender, weight) ? limits.senderIsFull() : null;
  }

  /** Fills in {@code recipients}, and returns how many messages it evicted. */
  int append(Sender sender, List<Letter> letters, long now, List<Address> recipients)
      throws SQLException {
    int evicted = 0;
    Mailbox mailbox = null;
    for (Letter letter : letters) {
      if (mailbox == null || !mailbox.address.equals(letter.to())) {
        mailbox = mailbox(letter.to());
        recipients.add(mailbox.address);
      }
      if (isNew(mailbox, sender, letter, now)) {
        Payload payload = letter.payload();
        Mail mail =
            new Mail(
                mailbox, lastSeq + 1, sender, letter.id(), now, letter.expires(), payload.length());
        journal.add(mail, payload);
        queue(mail);
        evicted += evictBeyondCap(mailbox);
      }
    }
    return evicted;
  }

  /**
   * Does one step of a sweep: removes expired mail, and archives the rows before {@code rowId}.
   *
   * @return whether there is more to do
   */
  boolean sweep(long now, long rowId) throws SQLException {
    if (expire(now)) {
      return true;
    }
    int moved = 0;
    for (Journal.Row row = journal.oldest();
        row != null && row.id < rowId;
        row = journal.oldest()) {
      if (moved >= SWEEP_MESSAGES) {
        return true;
      }
      // A large payload costs as much as many small ones.
      moved += row.queued == 0 ? 0 : row.queued + row.bytes.length / 4096;
      retire(row);
    }
    forgetIdleMailboxes();
    senders.values().removeIf(sender -> sender.journalBytes == 0);
    return false;
  }

  void finish() throws SQLException {
    unsettled.forEach(journal::addRemoval);
    unsettled.clear();
    journal.seal();
    Journal.Row row;
    while ((row = journal.oldest()) != null && (row.queued == 0 || journalIsTooLong())) {
      retire(row);
    }
    journal.save();
  }

  /** Past its bound, or mostly read mail that a few unread messages are holding in place. */
  private boolean journalIsTooLong() {
    long size = journal.heapBytes();
    return size > journalHeapBytes || size > SLACK_BYTES + 4 * journalBytes;
  }

  private boolean fitsStore(long weight) {
    return bytes() + weight <= limits.bytes();
  }

  private boolean fitsSender(Sender sender, long weight) throws SQLException {
    long room = limits.bytesPerSender() - sender.journalBytes - weight;
    return room >= archive.bytes() || room >= archive.bytesFrom(sender);
  }

  private boolean isNew(Mailbox mailbox, Sender sender, Letter letter, long now)
      throws SQLException {
    // Expired mail must neither pass for a repeat nor cause an eviction.
    expire(mailbox, now);
    String id = letter.id();
    return letter.expires() >= now
        && (id == null || !(mailbox.hasJournalled(sender, id) || archive.has(mailbox, sender, id)));
  }

  private int evictBeyondCap(Mailbox mailbox) throws SQLException {
    int excess = mailbox.size() - limits.queueCap();
    if (excess <= 0) {
      return 0;
    }
    archive.removeOldest(mailbox, excess);
    while (mailbox.size() > limits.queueCap()) {
      removeThrough(mailbox, requireNonNull(mailbox.oldestJournalled()).seq);
    }
    return excess;
  }

  /** Returns whether the archive may hold more expired mail. */
  private boolean expire(long now) throws SQLException {
    List<Address> recipients = archive.removeExpired(now, SWEEP_MESSAGES);
    for (Address recipient : recipients) {
      Mailbox mailbox = mailboxes.get(recipient);
      if (mailbox != null) {
        mailbox.archived--;
      }
    }
    if (recipients.size() == SWEEP_MESSAGES) {
      return true;
    }
    for (Mailbox mailbox : mailboxes.values()) {
      expire(mailbox, now);
    }
    return false;
  }

  // The journal needs no record of this: what a replay brings back is still expired.
  private void expire(Mailbox mailbox, long now) throws SQLException {
    if (mailbox.earliestExpiry < now) {
      mailbox.removeExpired(now).forEach(this::release);
      archive.removeExpired(mailbox, now);
    }
  }

  /** Drops the journal's oldest row, after moving what is unread in it to the archive. */
  private void retire(Journal.Row row) throws SQLException {
    for (int i = 0; row.queued > 0; i++) {
      Mail mail = row.mail.get(i);
      if (mail.isQueued()) {
        archive.add(mail);
        dequeueThrough(mail.mailbox, mail.seq);
      }
    }
    journal.dropOldest();
  }

  private void release(Mail mail) {
    mail.markGone();
    mail.sender.journalBytes -= mail.weight();
    journalBytes -= mail.weight();
    journalMessages--;
  }

  private void forgetIdleMailboxes() {
    mailboxes
        .values()
        .removeIf(mailbox -> mailbox.oldestJournalled() == null && !unsettled.contains(mailbox));
    forgetIdleAt = mailboxes.size() + IDLE_MAILBOXES;
  }
}
