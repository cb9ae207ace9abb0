package dev.rollcall.broker.internal.mailbox.postgres;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Usage;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@link MailStore} on PostgreSQL. Writes are gathered into batches, and reads run beside them.
 * An acknowledgement is committed before it is answered, since the next reader may use another
 * broker.
 */
public final class PostgresMailStore implements MailStore {
  public static final List<String> SCHEMA =
      List.of(MailTable.SCHEMA + Accounts.SCHEMA, OldMail.INDEX);

  /** Pages that wait for their acknowledgement's commit are outside the memory budget. */
  private static final int WAITING_PAGE_BYTES = 8 << 20;

  private final PostgresDatabase database;
  private final MailLimits limits;
  private final InstantSource clock;
  private final LongAdder evicted = new LongAdder();
  private final Semaphore waitingPageBytes = new Semaphore(WAITING_PAGE_BYTES);

  private volatile Consumer<Address> onArrival = address -> {};
  private volatile Runnable onMissedArrivals = () -> {};
  private @Nullable Batch open;

  public PostgresMailStore(PostgresDatabase database, MailLimits limits, InstantSource clock) {
    this.database = database;
    this.limits = limits;
    this.clock = clock;
    database.migrate("mail", SCHEMA);
    database.migrate(Evictions.LAYER, Evictions.SCHEMA);
    database.listen(
        Batch.ARRIVAL,
        mailbox -> onArrival.accept(Address.parse(mailbox)),
        () -> onMissedArrivals.run());
  }

  /**
   * Takes over rows that were copied into the table {@code mail} of a new database, and returns
   * their last number.
   */
  public static long adoptCopiedMail(Sql sql) throws SQLException {
    Accounts.recount(sql);
    return sql.number("SELECT setval(pg_get_serial_sequence('mail', 'seq'), max(seq)) FROM mail");
  }

  @Override
  public CompletableFuture<Integer> append(String sender, List<SendItem> items) {
    Batch.Send send = new Batch.Send(sender, items);
    return join(batch -> batch.add(send))
        .thenApply(
            committed -> {
              evicted.add(send.evicted);
              return send.outcome();
            });
  }

  @Override
  public CompletableFuture<Page> read(Address mailbox, @Nullable String ack, int max) {
    return read(Cursor.parse(mailbox, ack), max);
  }

  private CompletableFuture<Page> read(Cursor cursor, int max) {
    return database
        .glance(
            sql -> {
              MailTable.State state = MailTable.state(sql, cursor);
              long afterSeq = state.cursorCoversMail() ? cursor.seq() : 0;
              Evictions.Count evictions = state.evictions().after(cursor.evictions());
              Page page =
                  evictions.reportIn(MailTable.page(sql, cursor, afterSeq, max, clock.millis()));
              // A waiting poll repeats its acknowledgement at every look; only the first writes.
              return state.cursorCoversMail() || !evictions.equals(state.evictions())
                  ? acknowledgeBefore(page, cursor, max)
                  : completedFuture(page);
            })
        .thenCompose(page -> page);
  }

  /** If too many pages wait already, this one is dropped and read again after the commit. */
  private CompletableFuture<Page> acknowledgeBefore(Page page, Cursor cursor, int max) {
    int bytes =
        page.messages().stream().mapToInt(each -> MailLimits.weigh(each.payload().length())).sum();
    if (!waitingPageBytes.tryAcquire(bytes)) {
      return remove(cursor).thenCompose(done -> read(cursor, max));
    }
    return remove(cursor)
        .whenComplete((done, failure) -> waitingPageBytes.release(bytes))
        .thenApply(done -> page);
  }

  @Override
  public CompletableFuture<Void> acknowledge(Address mailbox, String cursor) {
    return remove(Cursor.parse(mailbox, cursor));
  }

  @Override
  public void onArrival(Consumer<Address> listener) {
    onArrival = listener;
  }

  @Override
  public void onMissedArrivals(Runnable listener) {
    onMissedArrivals = listener;
  }

  /** Giving space back is left to autovacuum. */
  @Override
  public CompletableFuture<Void> sweep() {
    return database
        .transact(this::sweepSome)
        .thenCompose(more -> more ? sweep() : completedFuture(null));
  }

  @Override
  public CompletableFuture<Usage> usage() {
    return database.glance(
        sql -> {
          Accounts accounts = new Accounts(sql);
          accounts.load(Set.of(Accounts.ALL));
          return new Usage(
              accounts.messages(Accounts.ALL), accounts.bytes(Accounts.ALL), evicted.sum());
        });
  }

  @Override
  public CompletableFuture<Map<String, Long>> bytesBySender() {
    return database.glance(Accounts::bytesBySender);
  }

  @Override
  public CompletableFuture<Void> evictAllFrom(String sender) {
    return database
        .transact(
            sql -> {
              Accounts accounts = new Accounts(sql);
              int freed = new MailTable(sql, accounts).evict(OldMail.someFrom(sql, sender));
              accounts.save();
              return freed;
            })
        .thenCompose(
            freed -> {
              evicted.add(freed);
              return freed > 0 ? evictAllFrom(sender) : completedFuture(null);
            });
  }

  /** Nothing is held back, so there is nothing to save. */
  @Override
  public void close() {}

  private boolean sweepSome(Sql sql) throws SQLException {
    Accounts accounts = new Accounts(sql);
    MailTable table = new MailTable(sql, accounts);
    boolean more = table.expire(clock.millis(), Set.of());
    accounts.save();
    if (!more) {
      table.forgetOldMarks();
      Accounts.forgetEmpty(sql);
    }
    return more;
  }

  private CompletableFuture<Void> remove(Cursor cursor) {
    return join(batch -> batch.add(cursor));
  }

  /** Adds to the batch that is still waiting for the lock, opening one if there is none. */
  private synchronized CompletableFuture<Void> join(Consumer<Batch> addition) {
    Batch batch = open == null || open.isFull() ? new Batch(limits) : open;
    addition.accept(batch);
    if (!batch.equals(open)) {
      open = batch;
      database
          .transact(sql -> write(batch, sql))
          .whenComplete((written, failure) -> complete(batch, failure));
    }
    return batch.committed;
  }

  private Batch write(Batch batch, Sql sql) throws SQLException {
    seal(batch);
    batch.write(sql, clock.millis());
    return batch;
  }

  private void complete(Batch batch, @Nullable Throwable failure) {
    seal(batch);
    if (failure == null) {
      batch.committed.complete(null);
    } else {
      batch.committed.completeExceptionally(failure);
    }
  }

  private synchronized void seal(Batch batch) {
    if (batch.equals(open)) {
      open = null;
    }
  }
}
