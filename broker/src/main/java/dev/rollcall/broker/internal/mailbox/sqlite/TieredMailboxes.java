package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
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
  private static final int SWEEP_RUNS = 250;

  private static final int SLACK_BYTES = 4 << 20;
  private static final int SLACK_BYTES_PER_UNTRIMMED = 4096;

  /** A send of this weight fills a row of the archive well enough. */
  private static final int LEAST_DIRECT_WEIGHT = 8192;

  /** A reader is not about to catch up once so many sends of a size are waiting. */
  private static final int LEAST_SENDS_BEHIND = 4;

  private final Sql sql;
  private final MailLimits limits;
  private final long journalHeapBytes;
  private final Journal journal;
  private final RunTable runs;
  private final Archive archive;
  private final KnownMailboxes mailboxes;
  private final Map<String, SenderUsage> senders = new HashMap<>();

  /** Mailboxes whose {@code removedThrough} is ahead of the disk. */
  private final Set<Mailbox> unsettled = new LinkedHashSet<>();

  private final Map<String, Long> unsavedEvictions = new HashMap<>();

  private long lastSeq;
  private long journalMessages;
  private long journalBytes;

  TieredMailboxes(Sql sql, MailLimits limits, long journalHeapBytes) throws SQLException {
    this.sql = sql;
    this.limits = limits;
    this.journalHeapBytes = journalHeapBytes;
    this.runs = new RunTable(sql);
    this.archive = new Archive(runs);
    this.mailboxes = new KnownMailboxes(archive, journalHeapBytes, this::isIdle);
    this.journal = new Journal(sql);
    lastSeq = runs.lastSeq();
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
    return mailboxes.get(address);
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

  @Override
  public void removedThrough(Mailbox mailbox, long seq) throws SQLException {
    // No new message may have a number that is behind a mark.
    continueAfter(seq);
    archive.removeThrough(mailbox, seq);
    dequeueThrough(mailbox, seq);
    mailboxes.used(mailbox);
  }

  void read(Mailbox mailbox, Page.Builder page, long now) throws SQLException {
    archive.read(mailbox, page, now);
    mailboxes.used(mailbox);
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
  boolean removeThrough(Mailbox mailbox, long seq) throws SQLException {
    if (seq <= mailbox.removedThrough || mailbox.size() == 0) {
      return false;
    }
    unsettled.add(mailbox);
    removedThrough(mailbox, seq);
    return true;
  }

  void begin() throws SQLException {
    archive.deleteSpent();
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
      Mailbox mailbox = mailbox(item.to());
      if (isNew(mailbox, sender, item, now, false)) {
        weight += MailLimits.weigh(item.payload().length());
      }
      mailboxes.used(mailbox);
    }
    return weight == 0
        ? Room.ENOUGH
        : new Room(evictOld(sender, weight, now), refusal(sender, weight));
  }

  /** Fills in {@code recipients}, and returns how many messages it evicted. */
  int append(SenderUsage sender, List<SendItem> items, long now, List<Address> recipients)
      throws SQLException {
    int evicted = 0;
    for (int next = 0; next < items.size(); ) {
      Mailbox mailbox = mailbox(items.get(next).to());
      recipients.add(mailbox.address);
      List<JournalEntry> added = new ArrayList<>();
      for (; next < items.size() && items.get(next).to().equals(mailbox.address); next++) {
        SendItem item = items.get(next);
        if (isNew(mailbox, sender, item, now, true)) {
          JournalEntry mail =
              new JournalEntry(
                  mailbox, lastSeq + 1, sender, item.id(), now, item.expires(), item.payload());
          queue(mail);
          added.add(mail);
          evicted += evictBeyondCap(mailbox);
        }
      }
      store(mailbox, added);
      mailboxes.used(mailbox);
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
      if (moved >= SWEEP_RUNS) {
        return true;
      }
      // A large payload costs as much as many small ones.
      moved += row.queued == 0 ? 0 : row.bytes.length / Run.MOST_BYTES;
      moved += retire(row);
    }
    mailboxes.forgetIdle();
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
    archive.deleteSpent();
    int evicted = 0;
    for (RunTable.Key run : runs.from(sender, SWEEP_RUNS)) {
      Mailbox mailbox = mailbox(Address.parse(run.address()));
      evicted += countEvicted(mailbox, archive.removeRun(mailbox, run.seq()));
    }
    return evicted;
  }

  void finish() throws SQLException {
    Evictions.add(sql, unsavedEvictions);
    unsavedEvictions.clear();
    archive.deleteSpent();
    unsettled.forEach(journal::addRemoval);
    unsettled.clear();
    journal.seal();
    Journal.Row row;
    while ((row = journal.oldest()) != null && journalIsTooLong()) {
      retire(row);
    }
    journal.seal();
    while ((row = journal.oldest()) != null && row.isSpent()) {
      journal.dropOldest();
    }
    journal.save();
  }

  /** Past its bound, or mostly read mail that a few unread messages are holding in place. */
  private boolean journalIsTooLong() {
    long size = journal.heapBytes();
    long slack = SLACK_BYTES + (long) SLACK_BYTES_PER_UNTRIMMED * journal.untrimmed();
    return size > journalHeapBytes || size > slack + 4 * journalBytes;
  }

  private @Nullable RollcallException refusal(SenderUsage sender, long weight) throws SQLException {
    if (bytes() + weight > limits.bytes()) {
      return limits.storeIsFull();
    }
    long room = limits.bytesPerSender() - sender.journalBytes - weight;
    boolean fits = room >= archive.bytes() || room >= archive.bytesFrom(sender.key);
    return fits ? null : limits.senderIsFull();
  }

  private int evictOld(SenderUsage sender, long weight, long now) throws SQLException {
    // Old mail is still in the journal if the broker was stopped meanwhile.
    Journal.Row row;
    while ((row = journal.oldest()) != null
        && (row.queued == 0 || row.mail.get(0).receivedAt < now - OldMail.AGE_MS)) {
      retire(row);
    }
    long sent = sender.journalBytes + archive.bytesFrom(sender.key);
    archive.deleteSpent();
    List<OldMail.Row> old =
        OldMail.toEvict(
            (from, before, limit) -> archive.oldest(from, before, limit, mailboxes::removedThrough),
            sender.key,
            sent + weight - limits.bytesPerSender(),
            bytes() + weight - limits.bytes(),
            now);
    return evict(old);
  }

  private int evict(List<OldMail.Row> old) throws SQLException {
    Map<String, NavigableSet<Long>> seqsByAddress = new HashMap<>();
    for (OldMail.Row mail : old) {
      seqsByAddress.computeIfAbsent(mail.recipient(), address -> new TreeSet<>()).add(mail.seq());
    }
    for (Map.Entry<String, NavigableSet<Long>> seqs : seqsByAddress.entrySet()) {
      Mailbox mailbox = mailbox(Address.parse(seqs.getKey()));
      archive.removeEach(mailbox, seqs.getValue());
      countEvicted(mailbox, seqs.getValue().size());
    }
    return old.size();
  }

  /** With {@code taking}, the item's id is noted as that of the next message if it is new. */
  private boolean isNew(
      Mailbox mailbox, SenderUsage sender, SendItem item, long now, boolean taking)
      throws SQLException {
    // Expired mail must neither pass for a repeat nor cause an eviction.
    expire(mailbox, now);
    String id = item.id();
    if (item.expires() < now || id == null) {
      return item.expires() >= now;
    }
    IdIndex ids = idsOf(mailbox);
    int hash = IdIndex.hash(sender.key, id);
    boolean repeat =
        ids.anyMatch(hash, mailbox.removedThrough, seq -> isAt(mailbox, seq, sender, id));
    if (taking && !repeat) {
      ids.add(hash, lastSeq + 1, mailbox.removedThrough);
    }
    return !repeat;
  }

  private IdIndex idsOf(Mailbox mailbox) throws SQLException {
    IdIndex ids = mailbox.ids;
    if (ids == null || ids.isTooLargeFor(mailbox.size())) {
      ids = new IdIndex();
      archive.indexIds(mailbox, ids);
      for (JournalEntry mail : mailbox.journalled()) {
        String id = mail.id();
        if (id != null) {
          ids.add(IdIndex.hash(mail.sender.key, id), mail.seq, mailbox.removedThrough);
        }
      }
      mailbox.ids = ids;
    }
    return ids;
  }

  private boolean isAt(Mailbox mailbox, long seq, SenderUsage sender, String id)
      throws SQLException {
    JournalEntry mail = mailbox.journalledAt(seq);
    if (mail != null) {
      return mail.sender.equals(sender) && id.equals(mail.id());
    }
    Run run = archive.runWith(mailbox, seq);
    if (run == null) {
      requireNonNull(mailbox.ids).forget(IdIndex.hash(sender.key, id), seq);
      return false;
    }
    return run.sender.equals(sender.key) && id.equals(run.id(run.countThrough(seq - 1)));
  }

  /** Mail for a reader who is far behind skips the journal, and so is written once. */
  private void store(Mailbox mailbox, List<JournalEntry> added) throws SQLException {
    boolean direct =
        mailbox.archived > 0
            && mailbox.size() >= LEAST_SENDS_BEHIND * added.size()
            && added.stream().mapToLong(JournalEntry::weight).sum() >= LEAST_DIRECT_WEIGHT;
    for (JournalEntry mail : added) {
      while (direct && mail.isQueued()) {
        archiveOldest(mailbox);
      }
      if (mail.isQueued()) {
        journal.add(mail);
      }
    }
  }

  private int evictBeyondCap(Mailbox mailbox) throws SQLException {
    int excess = mailbox.size() - limits.queueCap();
    while (mailbox.size() > limits.queueCap()) {
      removeThrough(
          mailbox,
          mailbox.archived > 0
              ? archive.oldestSeq(mailbox)
              : requireNonNull(mailbox.oldestJournalled()).seq);
    }
    return excess > 0 ? countEvicted(mailbox, excess) : 0;
  }

  private int countEvicted(Mailbox mailbox, int messages) {
    mailbox.mayHaveEvictions = true;
    unsavedEvictions.merge(mailbox.addressText, (long) messages, Long::sum);
    return messages;
  }

  /** Returns whether the archive may hold more expired mail. */
  private boolean expire(long now) throws SQLException {
    archive.deleteSpent();
    List<RunTable.Key> expired = runs.withExpired(now, SWEEP_RUNS);
    for (RunTable.Key run : expired) {
      archive.removeExpired(mailbox(Address.parse(run.address())), run.seq(), now);
    }
    if (expired.size() == SWEEP_RUNS) {
      return true;
    }
    for (Mailbox mailbox : mailboxes.all()) {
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

  /**
   * Drops the journal's oldest row, after bringing the archive up to date with it.
   *
   * @return how many runs that wrote
   */
  private int retire(Journal.Row row) throws SQLException {
    int written = row.untrimmed.size();
    for (Mailbox mailbox : row.untrimmed) {
      archive.trim(mailbox);
    }
    for (int i = 0; row.queued > 0; i++) {
      JournalEntry mail = row.mail.get(i);
      for (; mail.isQueued(); written++) {
        archiveOldest(mail.mailbox);
      }
    }
    journal.dropOldest();
    return written;
  }

  /** Moves as much as makes one run, from whichever rows it is in. */
  private void archiveOldest(Mailbox mailbox) throws SQLException {
    JournalEntry oldest = requireNonNull(mailbox.oldestJournalled());
    Run.Builder builder = new Run.Builder(oldest.sender.key);
    for (JournalEntry mail : mailbox.journalled()) {
      if (!builder.offer(mail.sender.key, mail.toMessage())) {
        break;
      }
    }
    Run run = builder.build();
    archive.add(mailbox, run);
    dequeueThrough(mailbox, run.lastSeq());
    // Also for mail that skipped the journal: a replay must not bring back older, expired mail.
    journal.addMove(mailbox, run.lastSeq());
  }

  private void release(JournalEntry mail) {
    mail.markGone();
    mail.sender.journalBytes -= mail.weight();
    journalBytes -= mail.weight();
    journalMessages--;
  }

  private boolean isIdle(Mailbox mailbox) {
    return mailbox.oldestJournalled() == null
        && mailbox.removalRow == null
        && !unsettled.contains(mailbox);
  }
}
