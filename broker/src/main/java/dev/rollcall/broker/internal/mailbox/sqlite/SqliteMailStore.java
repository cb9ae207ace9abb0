package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.rollcall.broker.internal.mailbox.Letter;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@link MailStore} on SQLite. It gathers waiting sends into one transaction, and serves reads
 * between transactions, so that a reader only ever sees what is synced. All but the open batch is
 * owned by the database's thread.
 */
public final class SqliteMailStore implements MailStore {
  public static final long DEFAULT_JOURNAL_HEAP_BYTES =
      Math.min(96 << 20, Runtime.getRuntime().maxMemory() / 8);

  private static final List<String> SCHEMA =
      List.of(Journal.SCHEMA + Archive.SCHEMA + Cursors.SCHEMA);
  private static final long SAVE_ACKNOWLEDGEMENTS_MS = 200;
  private static final long GATHER_ARRIVALS_NANOS = MILLISECONDS.toNanos(2);
  private static final long SPARE_BYTES_WHEN_QUIET = 1 << 20;

  private final SqliteDatabase database;
  private final MailLimits limits;
  private final long journalHeapBytes;
  private final InstantSource clock;
  private final ScheduledExecutorService timers;
  private final Cursors cursors;

  private volatile Consumer<Address> onArrival = address -> {};
  private @Nullable Batch open;

  /** Null after a failed transaction, until it is loaded again from what the disk holds. */
  private @Nullable Tiers tiers;

  private final Map<Address, Long> unsavedAcknowledgements = new HashMap<>();
  private final Set<Address> arrivals = new LinkedHashSet<>();
  private long arrivalsToldNanos = System.nanoTime();
  private boolean saveScheduled;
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
    this.timers = timers;
    database.migrate("mail", SCHEMA);
    cursors = database.transactNow(this::startRun);
  }

  @Override
  public synchronized CompletableFuture<Integer> append(String sender, List<Letter> letters) {
    Send send = new Send(sender, letters);
    join(batch -> batch.sends.add(send));
    return send.result;
  }

  @Override
  public CompletableFuture<Page> read(Address address, @Nullable String ack, int max) {
    return database.read(
        sql -> {
          Tiers current = tiers(sql);
          Mailbox mailbox = current.mailbox(address);
          long acknowledged = ack == null ? 0 : acknowledge(current, mailbox, ack);
          Page.Builder page = new Page.Builder(max, acknowledged);
          current.read(mailbox, page, clock.millis());
          return page.build(seq -> cursors.write(mailbox.checksum, seq));
        });
  }

  @Override
  public CompletableFuture<Void> acknowledge(Address address, String cursor) {
    return database
        .read(sql -> acknowledge(tiers(sql), tiers(sql).mailbox(address), cursor))
        .thenAccept(seq -> {});
  }

  @Override
  public void onArrival(Consumer<Address> listener) {
    onArrival = listener;
  }

  /** Also archives the mail that was already waiting at the previous sweep. */
  @Override
  public CompletableFuture<Void> sweep() {
    Batch step = join(batch -> batch.sweeps = true);
    return step.done.thenCompose(
        done -> step.sweepUnfinished ? sweep() : database.reclaim(step.spareBytes));
  }

  @Override
  public CompletableFuture<Usage> usage() {
    return database.read(sql -> new Usage(tiers(sql).messages(), tiers(sql).bytes(), evicted));
  }

  @Override
  public void close() {
    // A failure was logged by the database, and only means that some mail is served again.
    join(batch -> {}).done.exceptionally(failure -> null).join();
  }

  private Cursors startRun(Sql sql) throws SQLException {
    Tiers loaded = tiers(sql);
    Cursors run = new Cursors(sql, loaded.lastSeq());
    loaded.continueAfter(run.afterSeq());
    lastSeq = loaded.lastSeq();
    return run;
  }

  private Tiers tiers(Sql sql) throws SQLException {
    if (tiers == null) {
      Tiers loaded = new Tiers(sql, limits, journalHeapBytes);
      loaded.continueAfter(lastSeq);
      for (Map.Entry<Address, Long> ack : unsavedAcknowledgements.entrySet()) {
        loaded.removeThrough(loaded.mailbox(ack.getKey()), ack.getValue());
      }
      tiers = loaded;
    }
    return tiers;
  }

  /** Returns the last sequence number that the cursor covers. */
  private long acknowledge(Tiers current, Mailbox mailbox, String cursor) {
    long seq = Math.min(cursors.read(mailbox.checksum, cursor), lastSeq);
    if (current.removeThrough(mailbox, seq)) {
      unsavedAcknowledgements.put(mailbox.address, seq);
      saveAcknowledgementsSoon();
    }
    return seq;
  }

  /** Under load they ride along with the next send, and the timer finds nothing to do. */
  private void saveAcknowledgementsSoon() {
    if (!saveScheduled) {
      saveScheduled = true;
      timers.schedule(
          () -> database.execute(this::saveAcknowledgements),
          SAVE_ACKNOWLEDGEMENTS_MS,
          MILLISECONDS);
    }
  }

  private void saveAcknowledgements() {
    saveScheduled = false;
    if (!unsavedAcknowledgements.isEmpty()) {
      join(batch -> {});
    }
  }

  /**
   * While one quick commit follows another, receivers are woken only every few, so that each takes
   * several messages in one round trip. A broker that keeps up wakes them at once.
   */
  private void tellArrivals() {
    long now = System.nanoTime();
    if (now - arrivalsToldNanos >= GATHER_ARRIVALS_NANOS || !hasOpenBatch()) {
      arrivalsToldNanos = now;
      arrivals.forEach(onArrival);
      arrivals.clear();
    }
  }

  private synchronized boolean hasOpenBatch() {
    return open != null;
  }

  /** Adds to the batch that has not yet been written, opening one if there is none. */
  private synchronized Batch join(Consumer<Batch> addition) {
    Batch batch = open == null ? new Batch() : open;
    addition.accept(batch);
    if (open == null) {
      open = batch;
      database.transact(batch::write).whenComplete(batch::complete);
    }
    return batch;
  }

  private synchronized void seal(Batch batch) {
    if (batch.equals(open)) {
      open = null;
    }
  }

  private static final class Send {
    final String sender;
    final List<Letter> letters;
    final CompletableFuture<Integer> result = new CompletableFuture<>();
    int evicted;
    @Nullable RollcallException refusal;

    Send(String sender, List<Letter> letters) {
      this.sender = sender;
      this.letters = letters;
    }

    void complete() {
      if (refusal == null) {
        result.complete(evicted);
      } else {
        result.completeExceptionally(refusal);
      }
    }
  }

  /** What goes into one transaction. */
  private final class Batch {
    final List<Send> sends = new ArrayList<>();
    final CompletableFuture<Void> done = new CompletableFuture<>();
    boolean sweeps;
    boolean sweepUnfinished;
    long spareBytes;

    Tiers write(Sql sql) throws SQLException {
      seal(this);
      Tiers changing = tiers(sql);
      tiers = null;
      long now = clock.millis();
      changing.begin();
      if (sweeps) {
        sweep(changing, now);
      }
      for (Send send : sends) {
        Sender sender = changing.sender(send.sender);
        send.refusal = changing.refusal(sender, send.letters, now);
        if (send.refusal == null) {
          send.evicted = changing.append(sender, send.letters, now, arrivals);
        }
      }
      changing.finish();
      return changing;
    }

    private void sweep(Tiers changing, long now) throws SQLException {
      sweepUnfinished = changing.sweep(now, rowIdAtLastSweep);
      if (!sweepUnfinished) {
        // A busy journal is about to reuse its free pages.
        spareBytes = lastSeq == seqAtLastSweep ? SPARE_BYTES_WHEN_QUIET : 2 * journalHeapBytes;
        seqAtLastSweep = lastSeq;
        rowIdAtLastSweep = changing.nextRowId();
      }
    }

    void complete(Tiers changed, @Nullable Throwable failure) {
      if (failure != null) {
        seal(this);
        tellArrivals();
        sends.forEach(send -> send.result.completeExceptionally(failure));
        done.completeExceptionally(failure);
        return;
      }
      tiers = changed;
      lastSeq = changed.lastSeq();
      unsavedAcknowledgements.clear();
      sends.forEach(send -> evicted += send.evicted);
      tellArrivals();
      // Queued behind the reads that the arrivals started: receivers wait for mail, not for a 202.
      database.execute(() -> sends.forEach(Send::complete));
      done.complete(null);
    }
  }
}
