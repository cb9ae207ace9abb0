package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Mail that stayed unread for a while, in {@link Run}s.
 *
 * <p>Mail leaves the front of a mailbox by its {@code removedThrough} alone, which the journal
 * keeps. A run is deleted once all of it is behind that mark. One that straddles the mark is only
 * {@link #trim}med when the journal is about to forget it. All counts here are of what is after the
 * marks.
 */
final class Archive {
  private record Spent(long lastSeq, String sender, long weight) {}

  private record Aged(long receivedAt, OldMail.Row row) {}

  private static final Comparator<Aged> OLDEST_FIRST =
      Comparator.comparingLong(Aged::receivedAt).thenComparingLong(aged -> aged.row.seq());

  private final RunTable table;
  private final List<Spent> spent = new ArrayList<>();

  /** By sender, the weight of what is gone but still in the table. */
  private final Map<String, Long> goneBytes = new HashMap<>();

  private long messages;
  private long bytes;

  Archive(RunTable table) throws SQLException {
    this.table = table;
    messages = table.messages();
    bytes = table.bytes();
  }

  long messages() {
    return messages;
  }

  long bytes() {
    return bytes;
  }

  long bytesFrom(String sender) throws SQLException {
    return table.bytesFrom(sender) - goneBytes.getOrDefault(sender, 0L);
  }

  Map<String, Long> bytesBySender() throws SQLException {
    Map<String, Long> all = table.bytesBySender();
    goneBytes.forEach((sender, gone) -> addTo(all, sender, -gone));
    return all;
  }

  /** Tells a mailbox that is new in memory how much it has here, and when that starts to expire. */
  void summarize(Mailbox mailbox) throws SQLException {
    RunTable.Totals totals = messages == 0 ? null : table.totals(mailbox.addressText);
    if (totals != null) {
      mailbox.archived = totals.messages();
      mailbox.earliestExpiry = totals.earliestExpiry();
    }
  }

  void add(Mailbox mailbox, Run run) throws SQLException {
    table.insert(mailbox.addressText, run);
    count(mailbox, run.size, run.weight(0, run.size));
  }

  /** Keeps the headers of what it served, for the acknowledgement, and the last run whole. */
  void read(Mailbox mailbox, Page.Builder page, long now) throws SQLException {
    if (mailbox.archived == 0) {
      return;
    }
    long after = mailbox.removedThrough;
    for (Run run : mailbox.runs) {
      table.loadPayloads(run);
      if (!offer(run, mailbox, page, now)) {
        return;
      }
      after = run.lastSeq();
    }
    table.scan(
        mailbox.addressText, after, run -> mailbox.runs.add(run) && offer(run, mailbox, page, now));
  }

  void indexIds(Mailbox mailbox, IdIndex ids) throws SQLException {
    if (mailbox.archived > 0) {
      table.scanHeaders(
          mailbox.addressText,
          mailbox.removedThrough,
          run -> {
            for (int i = 0; i < run.size; i++) {
              String id = run.id(i);
              if (id != null) {
                ids.add(IdIndex.hash(run.sender, id), run.seq(i), mailbox.removedThrough);
              }
            }
            return true;
          });
    }
  }

  /** The run that has this message, if any has. */
  @Nullable Run runWith(Mailbox mailbox, long seq) throws SQLException {
    Run run = mailbox.archived == 0 ? null : table.firstAfter(mailbox.addressText, seq - 1);
    return run != null && run.countThrough(seq) > run.countThrough(seq - 1) ? run : null;
  }

  long oldestSeq(Mailbox mailbox) throws SQLException {
    Run run = oldestRun(mailbox);
    return run.seq(run.countThrough(mailbox.removedThrough));
  }

  /** Moves the mailbox's mark up to {@code seq}, in memory only. */
  void removeThrough(Mailbox mailbox, long seq) throws SQLException {
    while (mailbox.archived > 0 && mailbox.removedThrough < seq) {
      Run run = oldestRun(mailbox);
      int from = run.countThrough(mailbox.removedThrough);
      int to = run.countThrough(seq);
      count(mailbox, from - to, -run.weight(from, to));
      addTo(goneBytes, run.sender, run.weight(from, to));
      mailbox.removedThrough = Math.min(seq, run.lastSeq());
      mailbox.untrimmed = to > 0 && to < run.size;
      if (to == run.size) {
        mailbox.runs.removeFirst();
        spent.add(new Spent(run.lastSeq(), run.sender, run.weight(0, run.size)));
      }
    }
    mailbox.removedThrough = Math.max(mailbox.removedThrough, seq);
  }

  /** Deletes the runs that are wholly behind their marks. */
  void deleteSpent() throws SQLException {
    for (Spent run : spent) {
      table.delete(run.lastSeq);
      addTo(goneBytes, run.sender, -run.weight);
    }
    spent.clear();
  }

  /** Rewrites the mailbox's oldest run without what is behind the mark. */
  void trim(Mailbox mailbox) throws SQLException {
    if (mailbox.untrimmed) {
      remove(mailbox, oldestRun(mailbox), index -> false);
    }
  }

  void removeExpired(Mailbox mailbox, long runSeq, long now) throws SQLException {
    Run run = requireNonNull(runWith(mailbox, runSeq));
    remove(mailbox, run, index -> run.expires(index) < now);
  }

  /** Also lowers the mailbox's {@code earliestExpiry} to that of what stays. */
  void removeExpired(Mailbox mailbox, long now) throws SQLException {
    if (mailbox.archived > 0) {
      deleteSpent();
      for (RunTable.Key key : table.withExpired(mailbox.addressText, now)) {
        removeExpired(mailbox, key.seq(), now);
      }
      RunTable.Totals left = table.totals(mailbox.addressText);
      if (left != null) {
        mailbox.earliestExpiry = Math.min(mailbox.earliestExpiry, left.earliestExpiry());
      }
    }
  }

  /** Returns how many messages the run still had. */
  int removeRun(Mailbox mailbox, long runSeq) throws SQLException {
    return remove(mailbox, requireNonNull(runWith(mailbox, runSeq)), index -> true);
  }

  void removeEach(Mailbox mailbox, NavigableSet<Long> seqs) throws SQLException {
    for (Long seq = seqs.first(); seq != null; ) {
      Run run = requireNonNull(runWith(mailbox, seq));
      remove(mailbox, run, index -> seqs.contains(run.seq(index)));
      seq = seqs.higher(run.lastSeq());
    }
  }

  /** As {@link OldMail.Source}, given each address's mark. */
  List<OldMail.Row> oldest(
      @Nullable String sender, long before, long limit, ToLongFunction<String> removedThrough)
      throws SQLException {
    NavigableSet<Aged> found = new TreeSet<>(OLDEST_FIRST);
    table.scanLasting(
        sender,
        before,
        (address, run) -> {
          boolean hadEnough = found.size() >= limit;
          boolean hasOlder = false;
          long mark = removedThrough.applyAsLong(address);
          for (int i = 0; i < run.size; i++) {
            if (run.isLasting(i) && run.receivedAt(i) < before) {
              OldMail.Row row =
                  new OldMail.Row(run.seq(i), address, run.sender, run.weight(i, i + 1));
              Aged aged = new Aged(run.receivedAt(i), row);
              hasOlder |= !hadEnough || OLDEST_FIRST.compare(aged, found.last()) < 0;
              if (row.seq() > mark && found.add(aged) && found.size() > limit) {
                found.pollLast();
              }
            }
          }
          return hasOlder;
        });
    return found.stream().map(Aged::row).collect(Collectors.toCollection(ArrayList::new));
  }

  /** Rewrites a run without some messages, and returns how many of those were not gone already. */
  private int remove(Mailbox mailbox, Run run, IntPredicate unwanted) throws SQLException {
    int gone = run.countThrough(mailbox.removedThrough);
    Run.Builder rest = new Run.Builder(run.sender);
    int kept = 0;
    for (int i = gone; i < run.size; i++) {
      if (!unwanted.test(i)) {
        table.loadPayloads(run);
        rest.add(run.message(i));
        kept++;
      }
    }
    table.delete(run.lastSeq());
    count(mailbox, gone - run.size, -run.weight(gone, run.size));
    addTo(goneBytes, run.sender, -run.weight(0, gone));
    mailbox.untrimmed &= gone == 0;
    mailbox.runs.clear();
    if (kept > 0) {
      add(mailbox, rest.build());
    }
    return run.size - gone - kept;
  }

  private Run oldestRun(Mailbox mailbox) throws SQLException {
    if (mailbox.runs.isEmpty()) {
      mailbox.runs.add(
          requireNonNull(table.firstAfter(mailbox.addressText, mailbox.removedThrough)));
    }
    return mailbox.runs.getFirst();
  }

  private void count(Mailbox mailbox, int moreMessages, long moreBytes) {
    mailbox.archived += moreMessages;
    messages += moreMessages;
    bytes += moreBytes;
  }

  /** Returns whether the page wants more. */
  private static boolean offer(Run run, Mailbox mailbox, Page.Builder page, long now) {
    for (int i = run.countThrough(mailbox.removedThrough); i < run.size; i++) {
      if (run.expires(i) >= now && !page.offer(run.seq(i), run.payload(i), run.receivedAt(i))) {
        return false;
      }
    }
    run.payloads = null;
    return true;
  }

  private static void addTo(Map<String, Long> totals, String key, long amount) {
    if (totals.merge(key, amount, Long::sum) == 0) {
      totals.remove(key);
    }
  }
}
