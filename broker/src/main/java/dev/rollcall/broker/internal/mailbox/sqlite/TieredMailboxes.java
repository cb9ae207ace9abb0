package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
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
final class TieredMailboxes implements Journal.Replay {
  /** How much one transaction of a sweep does, so that mail never waits long for it. */
  private static final int SWEEP_MESSAGES = 1000;

  private static final int IDLE_MAILBOXES = 16_384;
  private static final int SLACK_BYTES = 4 << 20;

  private final Sql sql;
  private final MailLimits limits;
  private final long journalHeapBytes;
  private final Journal journal;
  private final Archive archive;
  private final Map<Address, Mailbox> mailboxes = new HashMap<>();
  private final Map<String, SenderUsage> senders = new HashMap<>();

  /** Mailboxes whose {@code removedThrough} is ahead of the disk. */
  private final Set<Mailbox> unsettled = new LinkedHashSet<>();

  private final Map<String, Long> unsavedEvictions = new HashMap<>();

  private long lastSeq;
  private long journalMessages;
  private long journalBytes;
  private int forgetIdleAt = IDLE_MAILBOXES;

  TieredMailboxes(Sql sql, MailLimits limits, long journalHeapBytes) throws SQLException {
    this.sql = sql;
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
  public SenderUsage sender(String key) {
    return senders.computeIfAbsent(key, SenderUsage::new);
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
  public void queue(JournalEntry mail) {
    mail.mailbox.add(mail);
    mail.sender.journalBytes += mail.weight();
    journalBytes += mail.weight();
    journalMessages++;
    lastSeq = Math.max(lastSeq, mail.seq);
  }

  @Override
  public void dequeueThrough(Mailbox mailbox, long seq) {
    JournalEntry oldest;
    while ((oldest = mailbox.oldestJournalled()) != null && oldest.seq <= seq) {
      release(mailbox.removeOldest());
    }
  }

  void read(Mailbox mailbox, Page.Builder page, long now) throws SQLException {
    archive.read(mailbox, page, now);
    for (JournalEntry mail : mailbox.journalled()) {
      if (page.isFull()) {
        break;
      } else if (mail.expires >= now) {
        page.offer(mail.seq, mail.payload(), mail.receivedAt);
      }
    }
  }

  Evictions.Count evictions(Mailbox mailbox) throws SQLException {
    Evictions.Count count =
        mailbox.mayHaveEvictions ? Evictions.of(sql, mailbox.address) : Evictions.Count.NONE;
    mailbox.mayHaveEvictions = count.total() > 0;
    return count;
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

  /** Whether the items may be stored, and how many old messages gave way to them. */
  record Room(int evicted, @Nullable RollcallException refusal) {
    static final Room ENOUGH = new Room(0, null);
  }

  Room makeRoom(SenderUsage sender, List<SendItem> items, long now) throws SQLException {
    long weight = 0;
    for (SendItem item : items) {
      weight += MailLimits.weigh(item.payload().length());
    }
    if (refusal(sender, weight) == null) {
      return Room.ENOUGH;
    }
    // Close to a limit it is worth counting exactly: repeats and expired mail take no room.
    expire(now);
    weight = 0;
    for (SendItem item : items) {
      if (isNew(mailbox(item.to()), sender, item, now)) {
        weight += MailLimits.weigh(item.payload().length());
      }
    }
    return weight == 0
        ? Room.ENOUGH
        : new Room(evictOld(sender, weight, now), refusal(sender, weight));
  }

  /** Fills in {@code recipients}, and returns how many messages it evicted. */
  int append(SenderUsage sender, List<SendItem> items, long now, List<Address> recipients)
      throws SQLException {
    int evicted = 0;
    Mailbox mailbox = null;
    for (SendItem item : items) {
      if (mailbox == null || !mailbox.address.equals(item.to())) {
        mailbox = mailbox(item.to());
        recipients.add(mailbox.address);
      }
      if (isNew(mailbox, sender, item, now)) {
        Payload payload = item.payload();
        JournalEntry mail =
            new JournalEntry(
                mailbox, lastSeq + 1, sender, item.id(), now, item.expires(), payload.length());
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

  Map<String, Long> bytesBySender() throws SQLException {
    Map<String, Long> bytes = archive.bytesBySender();
    senders.values().stream()
        .filter(sender -> sender.journalBytes > 0)
        .forEach(sender -> bytes.merge(sender.key, sender.journalBytes, Long::sum));
    return bytes;
  }

  /** Returns how many messages, which is 0 once the sender has none. */
  int evictSomeFrom(String sender) throws SQLException {
    // Only the archive can lose mail from the middle of a mailbox.
    Journal.Row row;
    while (sender(sender).journalBytes > 0 && (row = journal.oldest()) != null) {
      retire(row);
    }
    return evict(OldMail.someFrom(sql, sender));
  }

  void finish() throws SQLException {
    Evictions.add(sql, unsavedEvictions);
    unsavedEvictions.clear();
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

  private @Nullable RollcallException refusal(SenderUsage sender, long weight) throws SQLException {
    if (bytes() + weight > limits.bytes()) {
      return limits.storeIsFull();
    }
    long room = limits.bytesPerSender() - sender.journalBytes - weight;
    boolean fits = room >= archive.bytes() || room >= archive.bytesFrom(sender);
    return fits ? null : limits.senderIsFull();
  }

  private int evictOld(SenderUsage sender, long weight, long now) throws SQLException {
    // Old mail is still in the journal if the broker was stopped meanwhile.
    Journal.Row row;
    while ((row = journal.oldest()) != null
        && (row.queued == 0 || row.mail.get(0).receivedAt < now - OldMail.AGE_MS)) {
      retire(row);
    }
    long sent = sender.journalBytes + archive.bytesFrom(sender);
    List<OldMail.Row> old =
        OldMail.toEvict(
            sql,
            sender.key,
            sent + weight - limits.bytesPerSender(),
            bytes() + weight - limits.bytes(),
            now);
    return evict(old);
  }

  private int evict(List<OldMail.Row> old) throws SQLException {
    for (OldMail.Row mail : old) {
      Mailbox mailbox = mailbox(Address.parse(mail.recipient()));
      archive.removeOne(mailbox, mail.seq());
      countEvicted(mailbox, 1);
    }
    return old.size();
  }

  private boolean isNew(Mailbox mailbox, SenderUsage sender, SendItem item, long now)
      throws SQLException {
    // Expired mail must neither pass for a repeat nor cause an eviction.
    expire(mailbox, now);
    String id = item.id();
    return item.expires() >= now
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
    countEvicted(mailbox, excess);
    return excess;
  }

  private void countEvicted(Mailbox mailbox, long messages) {
    mailbox.mayHaveEvictions = true;
    unsavedEvictions.merge(mailbox.address.toString(), messages, Long::sum);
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
      JournalEntry mail = row.mail.get(i);
      if (mail.isQueued()) {
        archive.add(mail);
        dequeueThrough(mail.mailbox, mail.seq);
      }
    }
    journal.dropOldest();
  }

  private void release(JournalEntry mail) {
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
