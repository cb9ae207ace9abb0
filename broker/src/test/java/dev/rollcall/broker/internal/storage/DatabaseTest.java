package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the layers may count on, in either database. */
class DatabaseTest {
  private static final String V1 = "CREATE TABLE t (n BIGINT PRIMARY KEY)";

  private abstract static class Contract {
    final Deque<Runnable> closers = new ArrayDeque<>();
    Database database;

    /** The database as one more broker sees it, where there can be several. */
    abstract Database connect();

    @BeforeEach
    void open() {
      database = connect();
      database.migrate("test", List.of(V1));
    }

    @AfterEach
    void close() {
      closers.forEach(Runnable::run);
    }

    @Test
    void failingWorkIsUndoneWithoutHarmToItsNeighbours() throws InterruptedException {
      BlockingQueue<String> heard = new LinkedBlockingQueue<>();
      connect().listen("added", heard::add, () -> {});
      CompletableFuture<Void> allQueued = holdUp();

      var first = database.transact(sql -> insert(sql, 1));
      var refused = database.transact(sql -> Math.floorDiv(insert(sql, 2), 0));
      var broken = database.transact(sql -> insert(sql, 3) + insert(sql, 1));
      var last = database.transact(sql -> insert(sql, 4));
      allQueued.complete(null);

      assertThat(first.join() + last.join()).isEqualTo(2);
      assertThatThrownBy(refused::join).hasCauseInstanceOf(ArithmeticException.class);
      assertThatThrownBy(broken::join).hasCauseInstanceOf(RollcallException.class);
      assertThat(
              database
                  .read(sql -> sql.list("SELECT n FROM t ORDER BY n", row -> row.getInt(1)))
                  .join())
          .containsExactly(1, 4);
      assertThat(heard.poll(60, SECONDS)).isEqualTo("1");
      assertThat(heard.poll(60, SECONDS)).isEqualTo("4");
    }

    @Test
    void schemasMoveForwardOnly() {
      database.migrate(
          "test", List.of(V1, "ALTER TABLE t ADD m BIGINT; INSERT INTO t VALUES (1, 2)"));

      assertThat(database.read(sql -> sql.number("SELECT m FROM t")).join()).isEqualTo(2);
      assertThatThrownBy(() -> database.migrate("test", List.of(V1)))
          .hasMessageContaining("A newer Rollcall wrote this database");
    }

    @Test
    void workRunsAlone() {
      List<Database> brokers = List.of(database, connect());

      IntStream.range(0, 200)
          .mapToObj(
              i ->
                  brokers
                      .get(i % 2)
                      .transact(sql -> insert(sql, sql.number("SELECT max(n) FROM t") + 1)))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(database.read(sql -> sql.number("SELECT max(n) FROM t")).join()).isEqualTo(200);
    }

    @Test
    void manyLongSignalsArriveWholeAndInOrder() {
      List<String> sent = IntStream.range(0, 40).mapToObj(i -> i + " x".repeat(i * 100)).toList();
      List<String> heard = new CopyOnWriteArrayList<>();
      connect().listen("long", heard::add, () -> {});

      database.transactNow(
          sql -> {
            sent.forEach(detail -> sql.signal("long", detail));
            return null;
          });

      await().atMost(60, SECONDS).until(() -> heard.size() == sent.size());
      assertThat(heard).isEqualTo(sent);
    }

    /** Until the answer is completed, so that the work given meanwhile shares a commit. */
    CompletableFuture<Void> holdUp() {
      CompletableFuture<Void> begun = new CompletableFuture<>();
      CompletableFuture<Void> ended = new CompletableFuture<>();
      database.transact(
          sql -> {
            begun.complete(null);
            return ended.join();
          });
      begun.join();
      return ended;
    }

    static int insert(Sql sql, long number) throws SQLException {
      sql.signal("added", Long.toString(number));
      return sql.update("INSERT INTO t VALUES (?)", number);
    }
  }

  @Nested
  class OnSqlite extends Contract {
    @Override
    Database connect() {
      if (database == null) {
        database = SqliteDatabase.inMemory();
        closers.push(database::close);
      }
      return database;
    }
  }

  @Nested
  class OnPostgres extends Contract {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Override
    Database connect() {
      PostgresDatabase postgres =
          PostgresDatabase.open(
              PostgresUrl.parse(server.url(), Map.of("PGPASSWORD", TestPostgres.PASSWORD)));
      closers.push(postgres::close);
      return postgres;
    }

    @Test
    void commitsAreSyncedThoughTheServerWouldNot() {
      server.execute(
          "DO $$ BEGIN EXECUTE 'ALTER USER ' || current_schema() || ' SET synchronous_commit = off'; END $$");

      assertThat(
              connect()
                  .<Optional<String>>transactNow(
                      sql -> sql.first("SHOW synchronous_commit", row -> row.getString(1))))
          .contains("on");
    }

    @Test
    void aWriteThatFailsInALaterTripIsNotTakenForCommitted() {
      for (int neighbours = 0; neighbours < 3; neighbours++) {
        CompletableFuture<Void> allQueued = holdUp();
        var broken =
            database.transact(
                sql -> {
                  sql.send("INSERT INTO t VALUES (1), (1)");
                  return true;
                });
        for (int i = 0; i < neighbours; i++) {
          database.transact(sql -> true);
        }
        database.transact(sql -> sql.number("SELECT 1"));
        allQueued.complete(null);

        assertThatThrownBy(broken::join).hasCauseInstanceOf(RollcallException.class);
      }
    }

    @Test
    void locksTakenInOppositeOrdersStillKeepWorkApart() {
      List<Database> brokers = List.of(database, connect());
      CountDownLatch bothHaveOne = new CountDownLatch(2);
      IntStream.range(0, 2)
          .mapToObj(
              i ->
                  brokers
                      .get(i)
                      .transact(
                          "lock " + i,
                          sql -> {
                            sql.number("SELECT 1");
                            bothHaveOne.countDown();
                            await().until(() -> bothHaveOne.getCount() == 0);
                            sql.lock("lock " + (1 - i));
                            String held =
                                "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory' AND mode = 'ExclusiveLock'";
                            assertThat(sql.number(held)).isEqualTo(2);
                            return insert(sql, sql.number("SELECT max(n) FROM t") + 1);
                          }))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(database.read(sql -> sql.number("SELECT max(n) FROM t")).join()).isEqualTo(2);
    }

    @Test
    void workThatSwallowsAFailureIsNotTakenForCommitted() {
      var work =
          database.transact(
              sql -> {
                sql.update("INSERT INTO t VALUES (1)");
                return assertThatThrownBy(() -> sql.update("INSERT INTO t VALUES (1)"));
              });

      assertThatThrownBy(work::join).hasCauseInstanceOf(RollcallException.class);
      assertThat(database.<Integer>transactNow(sql -> sql.update("INSERT INTO t VALUES (1)")))
          .isOne();
    }
  }
}
