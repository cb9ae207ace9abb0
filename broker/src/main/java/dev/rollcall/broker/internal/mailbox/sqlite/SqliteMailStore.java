package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Usage;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@link MailStore} on SQLite. It gathers waiting sends into one transaction, and serves reads
 * between transactions, so that a reader only ever sees what is synced. All but the open batch and
 * its wanted size is owned by the database's thread.
 */
public final class SqliteMailStore implements MailStore {
  public static final long DEFAULT_JOURNAL_HEAP_BYTES =
      Math.min(96 << 20, Runtime.getRuntime().maxMemory() / 8);

  private static final List<String> SCHEMA =
      List.of(
          Journal.SCHEMA + SingleRows.SCHEMA + Cursors.SCHEMA,
          OldMail.INDEX,
          SingleRows.FOR_TRANSFER_ONLY + RunTable.SCHEMA);
  private static final long SAVE_ACKNOWLEDGEMENTS_NANOS = MILLISECONDS.toNanos(200);

  private static final long SPARE_BYTES_WHEN_QUIET = 1 << 20;

  private final SqliteDatabase database;
  private final MailLimits limits;
  private final long journalHeapBytes;
  private final InstantSource clock;
  private final Cursors cursors;
  private final Alarm commitAlarm;
  private final Alarm arrivalsAlarm;
  private final Alarm acknowledgementsAlarm;

  private volatile Consumer<Address> onArrival = address -> {};
  private final CommitSize commitSize = new CommitSize();
  private @Nullable Batch open;

  /** Null after a failed transaction, until it is loaded again from what the disk holds. */
  private @Nullable TieredMailboxes tiers;

  private final Map<Address, Long> unsavedAcknowledgements = new HashMap<>();
  private final Arrivals arrivals = new Arrivals(System.nanoTime());

  private long lastSeq;
  private long evicted;
  private long seqAtLastSweep;
  private long rowIdAtLastSweep;

  /** {@code journalHeapBytes} bounds the journal, and so memory and the time to start. */
  public SqliteMailStore(
      SqliteDatabase database,
      MailLimits limits,
      long journalHeapBytes,
      InstantSource clock,
      ScheduledExecutorService timers) {
    this.database = database;
    this.limits = limits;
    this.journalHeapBytes = journalHeapBytes;
    this.clock = clock;
    commitAlarm = new Alarm(timers, this::submit);
    arrivalsAlarm = new Alarm(timers, () -> database.execute(this::tellArrivalsWhenDue));
    acknowledgementsAlarm = new Alarm(timers, () -> database.execute(this::saveAcknowledgements));
    database.migrate("mail", SCHEMA);
    database.migrate(Evictions.LAYER, Evictions.SCHEMA);
    SingleRows.archiveAll(database);
    cursors = database.transactNow(this::startRun);
  }

  @Override
  public synchronized CompletableFuture<Integer> append(String sender, List<SendItem> items) {
    PendingSend send = new PendingSend(sender, items);
    List<PendingSend> waiting = openBatch().sends;
    waiting.add(send);
    if (send.isLarge() || commitSize.isComplete(waiting.size())) {
      submit();
    } else {
      commitAlarm.setUnlessSet(CommitSize.LONGEST_WAIT_NANOS);
    }
    return send.result;
  }

  @Override
  public CompletableFuture<Page> read(Address address, @Nullable String ack, int max) {
    Evictions.Mark mark = Evictions.Mark.in(ack);
    if (mark == null) {
      return readPage(address, ack, null, max);
    }
    // Mail can be read on a full disk. The count then comes again after a later page.
    return acknowledgeEvictions(address, mark)
        .exceptionally(failure -> false)
        .thenCompose(saved -> readPage(address, ack, mark, max));
  }

  private CompletableFuture<Page> readPage(
      Address address, @Nullable String ack, Evictions.@Nullable Mark mark, int max) {
    return database.read(
        sql -> {
          TieredMailboxes current = tiers(sql);
          Mailbox mailbox = current.mailbox(address);
          long acknowledged = ack == null ? 0 : acknowledge(current, mailbox, ack);
          Page.Builder page = new Page.Builder(max, acknowledged);
          current.read(mailbox, page, clock.millis());
          return current
              .evictions(mailbox)
              .after(mark)
              .reportIn(page.build(seq -> cursors.write(mailbox.checksum, seq)));
        });
  }

  @Override
  public CompletableFuture<Void> acknowledge(Address address, String cursor) {
    Evictions.Mark mark = Evictions.Mark.in(cursor);
    return CompletableFuture.allOf(
        database.read(sql -> acknowledge(tiers(sql), tiers(sql).mailbox(address), cursor)),
        mark == null
            ? CompletableFuture.completedFuture(false)
            : acknowledgeEvictions(address, mark));
  }

  private CompletableFuture<Boolean> acknowledgeEvictions(Address address, Evictions.Mark mark) {
    return database.transact(sql -> Evictions.acknowledge(sql, address, mark));
  }

  @Override
  public void onArrival(Consumer<Address> listener) {
    onArrival = listener;
  }

  /** Also archives the mail that was already waiting at the previous sweep. */
  @Override
  public CompletableFuture<Void> sweep() {
    Batch step = commitSoon(true);
    return step.done.thenCompose(
        done -> step.sweepUnfinished ? sweep() : database.reclaim(step.spareBytes));
  }

  @Override
  public CompletableFuture<Usage> usage() {
    return database.read(sql -> new Usage(tiers(sql).messages(), tiers(sql).bytes(), evicted));
  }

  @Override
  public CompletableFuture<Map<String, Long>> bytesBySender() {
    return database.read(sql -> tiers(sql).bytesBySender());
  }

  @Override
  public synchronized CompletableFuture<Void> evictAllFrom(String sender) {
    Batch step = openBatch();
    step.sendersToFree.add(sender);
    submit();
    return step.done.thenCompose(
        done -> step.freed > 0 ? evictAllFrom(sender) : CompletableFuture.completedFuture(null));
  }

  @Override
  public void close() {
    // A failure was logged by the database, and only means that some mail is served again.
    commitSoon(false).done.exceptionally(failure -> null).join();
  }

  private Cursors startRun(Sql sql) throws SQLException {
    TieredMailboxes loaded = tiers(sql);
    Cursors run = new Cursors(sql, loaded.lastSeq());
    loaded.continueAfter(run.afterSeq());
    lastSeq = loaded.lastSeq();
    return run;
  }

  private TieredMailboxes tiers(Sql sql) throws SQLException {
    if (tiers == null) {
      TieredMailboxes loaded = new TieredMailboxes(sql, limits, journalHeapBytes);
      loaded.continueAfter(lastSeq);
      for (Map.Entry<Address, Long> ack : unsavedAcknowledgements.entrySet()) {
        loaded.removeThrough(loaded.mailbox(ack.getKey()), ack.getValue());
      }
      tiers = loaded;
    }
    return tiers;
  }

  /** Returns the last sequence number that the cursor covers. */
  private long acknowledge(TieredMailboxes current, Mailbox mailbox, String cursor)
      throws SQLException {
    long seq = Math.min(cursors.read(mailbox.checksum, Evictions.withoutMark(cursor)), lastSeq);
    if (current.removeThrough(mailbox, seq)) {
      unsavedAcknowledgements.put(mailbox.address, seq);
      acknowledgementsAlarm.setUnlessSet(SAVE_ACKNOWLEDGEMENTS_NANOS);
    }
    return seq;
  }

  /** Under load they ride along with the next send, and the timer finds nothing to do. */
  private void saveAcknowledgements() {
    if (!unsavedAcknowledgements.isEmpty()) {
      commitSoon(false);
    }
  }

  private void tellArrivalsWhenDue() {
    long now = System.nanoTime();
    long left = arrivals.nanosLeft(now);
    if (left == 0) {
      arrivalsAlarm.cancel();
      arrivals.take(now).forEach(onArrival);
    } else {
      arrivalsAlarm.setUnlessSet(left);
    }
  }

  /** The batch that has not yet been written. It takes more until its commit starts. */
  private synchronized Batch openBatch() {
    if (open == null) {
      open = new Batch();
    }
    return open;
  }

  private synchronized Batch commitSoon(boolean withSweep) {
    Batch batch = openBatch();
    batch.sweeps |= withSweep;
    submit();
    return batch;
  }

  private synchronized void submit() {
    Batch batch = open;
    if (batch != null && !batch.submitted) {
      batch.submitted = true;
      database.transact(batch::write).whenComplete(batch::complete);
    }
  }

  private synchronized void seal(Batch batch) {
    if (batch.equals(open)) {
      open = null;
      commitAlarm.cancel();
      commitSize.committed(batch.sends.size());
    }
  }

  /** What goes into one transaction. */
  private final class Batch {
    final List<PendingSend> sends = new ArrayList<>();
    final CompletableFuture<Void> done = new CompletableFuture<>();
    final List<String> sendersToFree = new ArrayList<>();
    int freed;
    boolean submitted;
    boolean sweeps;
    boolean sweepUnfinished;
    long spareBytes;

    TieredMailboxes write(Sql sql) throws SQLException {
      seal(this);
      TieredMailboxes changing = tiers(sql);
      tiers = null;
      long now = clock.millis();
      changing.begin();
      if (sweeps) {
        sweep(changing, now);
      }
      for (String sender : sendersToFree) {
        freed += changing.evictSomeFrom(sender);
      }
      for (PendingSend send : sends) {
        send.write(changing, now);
      }
      changing.finish();
      return changing;
    }

    private void sweep(TieredMailboxes changing, long now) throws SQLException {
      sweepUnfinished = changing.sweep(now, rowIdAtLastSweep);
      if (!sweepUnfinished) {
        // A busy journal is about to reuse its free pages.
        spareBytes = lastSeq == seqAtLastSweep ? SPARE_BYTES_WHEN_QUIET : 2 * journalHeapBytes;
        seqAtLastSweep = lastSeq;
        rowIdAtLastSweep = changing.nextRowId();
      }
    }

    void complete(TieredMailboxes changed, @Nullable Throwable failure) {
      if (failure != null) {
        seal(this);
        sends.forEach(send -> send.result.completeExceptionally(failure));
        done.completeExceptionally(failure);
        return;
      }
      tiers = changed;
      evicted += freed;
      lastSeq = changed.lastSeq();
      unsavedAcknowledgements.clear();
      long now = System.nanoTime();
      for (PendingSend send : sends) {
        evicted += send.evicted;
        if (send.isLarge()) {
          send.recipients.forEach(onArrival);
        } else {
          arrivals.add(send.recipients, now);
        }
      }
      if (sends.size() > 1) {
        // Senders first, so that their next sends are in by the time the receivers are served.
        sends.forEach(PendingSend::complete);
        tellArrivalsWhenDue();
      } else {
        // Queued behind the reads that the arrivals start: a lone message waits for no 202.
        tellArrivalsWhenDue();
        database.execute(() -> sends.forEach(PendingSend::complete));
      }
      done.complete(null);
    }
  }
}
