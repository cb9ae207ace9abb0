package dev.rollcall.broker.internal.mailbox.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.broker.internal.mailbox.Evictions;
import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.mailbox.postgres.Reads.Read;
import dev.rollcall.broker.internal.mailbox.postgres.Sends.Outcome;
import dev.rollcall.broker.internal.mailbox.postgres.Sends.Send;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@link MailStore} on PostgreSQL. Sends and reads are gathered into batches, and each batch is
 * one call of a procedure; {@code 3.sql} has those, and explains their locks. An acknowledgement is
 * committed before it is answered, since the next reader may use another broker.
 */
public final class PostgresMailStore implements MailStore {
  public static final List<String> SCHEMA = List.of(script(1), OldMail.INDEX, script(3));

  /** Each message may take a lock. */
  private static final int REMOVED_AT_ONCE = 256;

  /** A cursor whose mark was dropped covers nothing, and so its page is served again. */
  private static final int MARKS_KEPT = 100_000;

  private record Route(String sender, Address mailbox) {}

  private final MailLimits limits;
  private final InstantSource clock;
  private final PostgresDatabase database;
  private final Sends sends;
  private final Batches<Send> sendBatches;
  private final Batches<Read> readBatches;
  private final Batches<Eviction> evictions;
  private final Map<Route, Integer> makingRoom = new ConcurrentHashMap<>();
  private final LongAdder evicted = new LongAdder();

  private volatile Consumer<Address> onArrival = address -> {};
  private volatile Runnable onMissedArrivals = () -> {};

  public PostgresMailStore(PostgresDatabase database, MailLimits limits, InstantSource clock) {
    this.database = database;
    this.limits = limits;
    this.clock = clock;
    database.migrate("mail", SCHEMA);
    database.migrate(Evictions.LAYER, Evictions.SCHEMA);
    sends = new Sends(database, limits, clock);
    sendBatches = new Batches<>(database, true, this::storeInTurn);
    readBatches =
        new Batches<>(
            database,
            false,
            (sql, batch, awaited) -> Reads.serve(sql, batch, awaited, clock.millis()));
    evictions =
        new Batches<>(database, false, (sql, one, awaited) -> one.get(0).step(sql, awaited));
    database.listen(
        Sends.ARRIVAL,
        mailbox -> onArrival.accept(Address.parse(mailbox)),
        () -> onMissedArrivals.run());
  }

  /**
   * Takes over rows that were copied into the table {@code mail} of a new database, and returns
   * their last number.
   */
  public static long adoptCopiedMail(Sql sql) throws SQLException {
    sql.update("DELETE FROM mail_count");
    sql.update(
        """
        INSERT INTO mail_count (account, slot, messages, bytes)
        SELECT account, 0, count(*), sum(weight)
        FROM mail, unnest(ARRAY[recipient, sender, '*']) account GROUP BY account""");
    return sql.number("SELECT setval(pg_get_serial_sequence('mail', 'seq'), max(seq)) FROM mail");
  }

  @Override
  public CompletableFuture<Integer> append(String sender, List<SendItem> items) {
    return sendBatches
        .add(new Send(sender, items))
        .future
        .thenCompose(
            outcome -> {
              evicted.add(outcome.evicted());
              return outcome.isStored()
                  ? completedFuture(outcome.evicted())
                  : makeRoom(sender, items);
            });
  }

  @Override
  public CompletableFuture<Page> read(Address mailbox, @Nullable String ack, int max) {
    return readBatches.add(new Read(Cursor.parse(mailbox, ack), max)).future;
  }

  @Override
  public CompletableFuture<Void> acknowledge(Address mailbox, String cursor) {
    return read(mailbox, cursor, 0).thenAccept(empty -> {});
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
        .call(
            sql -> {
              boolean more = expireSome(sql) == REMOVED_AT_ONCE;
              if (!more) {
                sql.update("CALL mail_tidy(?)", MARKS_KEPT);
              }
              return more;
            })
        .thenCompose(more -> more ? sweep() : completedFuture(null));
  }

  @Override
  public CompletableFuture<Usage> usage() {
    return database.call(
        sql ->
            sql.first(
                    "SELECT messages, bytes FROM mail_total WHERE account = '*'",
                    row -> new Usage(row.getLong(1), row.getLong(2), evicted.sum()))
                .orElse(new Usage(0, 0, evicted.sum())));
  }

  /** Mailboxes are the accounts with a # in them. */
  @Override
  public CompletableFuture<Map<String, Long>> bytesBySender() {
    return database.call(
        sql -> {
          Map<String, Long> all = new HashMap<>();
          sql.scan(
              "SELECT account, bytes FROM mail_total WHERE messages > 0 AND account != '*' AND account NOT LIKE '%#%'",
              row -> all.put(row.getString("account"), row.getLong("bytes")) == null);
          return all;
        });
  }

  @Override
  public CompletableFuture<Void> evictAllFrom(String sender) {
    return evictions
        .add(new Freeing(sender))
        .future
        .thenCompose(found -> found > 0 ? evictAllFrom(sender) : completedFuture(null));
  }

  /** Nothing is held back, so there is nothing to save. */
  @Override
  public void close() {}

  /** A send must not overtake an earlier one that is making room, so it follows that one there. */
  private void storeInTurn(Sql sql, List<Send> batch, long awaited) throws SQLException {
    for (Send send : batch) {
      if (!makingRoom.isEmpty()
          && routes(send.sender, send.items).stream().anyMatch(makingRoom::containsKey)) {
        send.answer = Outcome.NO_ROOM;
      }
    }
    sends.store(sql, batch.stream().filter(send -> send.answer == null).toList(), awaited);
  }

  private CompletableFuture<Integer> makeRoom(String sender, List<SendItem> items) {
    List<Route> routes = routes(sender, items);
    routes.forEach(route -> makingRoom.merge(route, 1, Integer::sum));
    return evictions
        .add(new MakingRoom(sender, items))
        .future
        .whenComplete(
            (count, failure) ->
                routes.forEach(
                    route ->
                        makingRoom.computeIfPresent(route, (key, n) -> n == 1 ? null : n - 1)));
  }

  private static List<Route> routes(String sender, List<SendItem> items) {
    return items.stream().map(item -> new Route(sender, item.to())).toList();
  }

  private long expireSome(Sql sql) throws SQLException {
    return sql.number("CALL mail_sweep(?, ?)", clock.millis(), REMOVED_AT_ONCE);
  }

  private static String script(int version) {
    try (InputStream file =
        requireNonNull(PostgresMailStore.class.getResourceAsStream(version + ".sql"))) {
      return new String(file.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Work that chooses mail to evict. One runs at a time, in steps, and no lock spans two trips. */
  private abstract class Eviction extends Batches.Request<Integer> {
    int count;

    abstract void step(Sql sql, long awaited) throws SQLException;

    @Override
    double share() {
      return 1;
    }

    void evict(Sql sql, List<OldMail.Row> all, long awaited) throws SQLException {
      for (int from = 0; from < all.size() && blockedBy == 0; from += REMOVED_AT_ONCE) {
        List<OldMail.Row> some = all.subList(from, Math.min(all.size(), from + REMOVED_AT_ONCE));
        sql.scan(
            "CALL mail_evict(?, ?, ?)",
            row -> {
              count += row.getInt("removed");
              evicted.add(row.getInt("removed"));
              blockedBy = row.getLong("blocked_by");
              return false;
            },
            awaited,
            some.stream().map(OldMail.Row::recipient).toArray(String[]::new),
            some.stream().mapToLong(OldMail.Row::seq).toArray());
      }
    }
  }

  /** A send whose batch had no room. Alone, it learns how much it lacks itself. */
  private final class MakingRoom extends Eviction {
    private final String sender;
    private final List<SendItem> items;

    MakingRoom(String sender, List<SendItem> items) {
      this.sender = sender;
      this.items = items;
    }

    @Override
    void step(Sql sql, long awaited) throws SQLException {
      Send send = new Send(sender, items);
      sends.store(sql, List.of(send), awaited);
      Outcome outcome = send.answer;
      if (outcome == null) {
        blockedBy = send.blockedBy;
      } else if (outcome.isStored()) {
        evicted.add(outcome.evicted());
        answer = count + outcome.evicted();
      } else if (expireSome(sql) == 0) {
        List<OldMail.Row> old =
            OldMail.toEvict(
                sql, sender, outcome.senderShort(), outcome.storeShort(), clock.millis());
        if (old.isEmpty()) {
          throw outcome.storeShort() > 0 ? limits.storeIsFull() : limits.senderIsFull();
        }
        evict(sql, old, awaited);
      }
    }
  }

  /** Evicts some of a sender's mail, and answers how much it found. */
  private final class Freeing extends Eviction {
    private final String sender;

    Freeing(String sender) {
      this.sender = sender;
    }

    @Override
    void step(Sql sql, long awaited) throws SQLException {
      List<OldMail.Row> some = OldMail.someFrom(sql, sender);
      evict(sql, some, awaited);
      if (blockedBy == 0) {
        answer = some.size();
      }
    }
  }
}
