package dev.rollcall.broker.internal.mailbox.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.OldMail;
import dev.rollcall.broker.internal.mailbox.Page;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.broker.internal.storage.PostgresUrl;
import dev.rollcall.broker.testing.TestClock;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What brokers on one database may and may not do to each other. */
class MailLocksTest {
  private static final MailLimits ROOMY = new MailLimits(1024, 8L << 30, 4L << 30);
  private static final Address BOB = mailbox(0);
  private static final Address DAVE = mailbox(1);
  private static final String ALICE = "a".repeat(64);
  private static final int ONE = MailLimits.weigh(1);

  @RegisterExtension final TestPostgres server = new TestPostgres();
  private final TestClock clock = new TestClock();
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

  private interface Interception {
    void take(byte[] request, Socket broker, Socket database) throws IOException;
  }

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @Test
  void aStuckTransactionHoldsUpOnlyItsOwnMailbox() throws SQLException {
    MailStore store = open(server.url(), ROOMY);
    done(store.append(ALICE, List.of(item(BOB, "1"), expiring(BOB), expiring(DAVE))));
    String throughOne = done(store.read(BOB, null, 1)).cursor();
    clock.advance(2);
    // All that a send to Bob's full mailbox holds before its commit.
    Connection stuck =
        begin(
            """
            SELECT mail_lock(ARRAY[(0, '%s', '%s', NULL, 0, 1, 0, 1)::mail_item], 0, 1, %d, %d);
            UPDATE mail_count SET bytes = bytes WHERE slot = (SELECT mail_slot())"""
                .formatted(ALICE, BOB, ROOMY.bytes(), ROOMY.bytesPerSender()));

    var toBoth = store.append(ALICE, List.of(item(DAVE, "2"), item(BOB, "2")));
    var acknowledgement = store.acknowledge(BOB, throughOne);
    for (int i = 3; i < 9; i++) {
      done(store.append(ALICE, List.of(item(DAVE, "" + i))));
      Page page = done(store.read(DAVE, null, 64));
      assertThat(texts(page)).containsExactly("" + i);
      done(store.acknowledge(DAVE, page.cursor()));
    }
    done(store.sweep());
    assertThat(done(store.usage()).messages()).isEqualTo(2);
    assertThat(texts(done(store.read(BOB, null, 64)))).containsExactly("1");
    assertThat(toBoth).isNotDone();
    assertThat(acknowledgement).isNotDone();

    stuck.rollback();
    done(CompletableFuture.allOf(toBoth, acknowledgement));
    done(store.sweep());
    assertThat(texts(done(store.read(BOB, null, 64)))).containsExactly("2");
    assertThat(done(store.usage())).isEqualTo(new MailStore.Usage(2, 2 * ONE, 0));
  }

  @Test
  void aSendWithNothingLeftToStoreNeedsNoLock() throws SQLException {
    MailStore store = open(server.url(), ROOMY);
    SendItem expired = expiring(BOB);
    clock.advance(2);
    begin("SELECT pg_advisory_xact_lock(mail_key('room', '*'))");

    assertThat(done(store.append(ALICE, List.of(expired)))).isZero();
  }

  @Test
  void aBrokerThatFreezesInTheMiddleOfASendHoldsUpNobody() throws IOException {
    MailStore other = open(server.url(), ROOMY);
    // The server gets the request, but for the Sync message that ends it.
    Interception withoutSync =
        (request, broker, database) ->
            database.getOutputStream().write(request, 0, request.length - 5);
    MailStore freezing = open(throughProxy("freeze", withoutSync), ROOMY);
    CompletableFuture<Address> heard = new CompletableFuture<>();
    other.onArrival(heard::complete);

    var unanswered = freezing.append(ALICE, List.of(item(BOB, "freeze")));
    assertThat(done(heard)).isEqualTo(BOB);
    done(other.append(ALICE, List.of(item(BOB, "next"))));
    Page page = done(other.read(BOB, null, 64));
    done(other.acknowledge(BOB, page.cursor()));

    assertThat(texts(page)).containsExactly("freeze", "next");
    assertThat(done(other.usage()).messages()).isZero();
    assertThat(unanswered).isNotDone();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCallThatOutlivesItsBrokerDoesNotLandAfterALaterSend(boolean readMeanwhile)
      throws IOException {
    CompletableFuture<Executable> leftBehind = new CompletableFuture<>();
    MailStore other = open(server.url(), ROOMY);
    MailStore dying =
        open(
            throughProxy(
                "late",
                (request, broker, database) -> {
                  broker.close();
                  leftBehind.complete(() -> database.getOutputStream().write(request));
                }),
            ROOMY);
    done(dying.append(ALICE, List.of(item(BOB, "first"))));
    assertThatThrownBy(() -> done(dying.append(ALICE, List.of(item(BOB, "late")))))
        .hasCauseInstanceOf(RollcallException.class);
    done(other.append(ALICE, List.of(item(BOB, "next"))));
    if (readMeanwhile) {
      done(other.acknowledge(BOB, done(other.read(BOB, null, 64)).cursor()));
      done(other.sweep());
    }

    Database watcher = connect(server.url());
    Database.Work<Long> calls = sql -> sql.number("SELECT last_value FROM mail_call");
    long before = done(watcher.read(calls));
    inBackground(done(leftBehind));
    await().atMost(Duration.ofSeconds(60)).until(() -> done(watcher.read(calls)) > before);
    done(other.append(ALICE, List.of(item(BOB, "last"))));

    assertThat(texts(done(other.read(BOB, null, 64))))
        .isEqualTo(readMeanwhile ? List.of("last") : List.of("first", "next", "last"));
  }

  @Test
  void roomThatAnOpenTransactionMayTakeIsNotGivenAway() throws SQLException {
    MailStore store = open(server.url(), new MailLimits(1024, 2 * ONE, 2 * ONE));
    Connection filling =
        begin(
            """
            SELECT pg_advisory_xact_lock_shared(mail_key('room', '*'));
            INSERT INTO mail_count VALUES ('*', mail_slot(), 2, %d)"""
                .formatted(2 * ONE));

    var send = store.append(ALICE, List.of(item(BOB, "1")));
    awaitSomeoneWaiting();
    filling.commit();

    assertThatThrownBy(() -> done(send)).cause().hasMessageContaining("stores its limit");
  }

  @Test
  void aSendThatFitsDoesNotOvertakeOneThatIsMakingRoom() throws SQLException {
    MailStore store = open(server.url(), new MailLimits(1024, 4 * ONE, 4 * ONE));
    done(store.append(ALICE, Collections.nCopies(3, item(DAVE, "0"))));
    clock.advance(OldMail.AGE_MS + 1);
    Connection stuck = begin("SELECT FROM mail FOR UPDATE");

    var first = store.append(ALICE, List.of(item(BOB, "1"), item(BOB, "2")));
    awaitSomeoneWaiting();
    var second = store.append(ALICE, List.of(item(BOB, "3")));
    done(store.append(ALICE, List.of()));
    stuck.rollback();

    assertThat(done(first) + done(second)).isEqualTo(2);
    assertThat(texts(done(store.read(BOB, null, 64)))).containsExactly("1", "2", "3");
  }

  @Test
  void racingBrokersKeepEveryLimitAndStoreNoRepeat() {
    MailLimits limits = new MailLimits(12, 45 * ONE, 30 * ONE);
    List<MailStore> stores =
        IntStream.range(0, 3).mapToObj(i -> open(server.url(), limits)).toList();
    Random random = new Random(1);
    List<CompletableFuture<Integer>> sends = new ArrayList<>();
    for (int i = 0; i < 90; i++) {
      List<SendItem> items = new ArrayList<>();
      for (int box = 0; box < 4; box++) {
        items.add(new SendItem(mailbox(box), payload("x"), "id" + i / 2, SendItem.NEVER));
      }
      Collections.shuffle(items, random);
      sends.add(
          stores
              .get(i % 3)
              .append("sender" + i / 2 % 2, items.subList(0, 1 + random.nextInt(4)))
              .exceptionally(
                  refusal -> {
                    assertThat(refusal).cause().hasMessageContaining("is read or expires");
                    return 0;
                  }));
    }
    int told = sends.stream().mapToInt(MailLocksTest::done).sum();

    MailStore store = stores.get(0);
    done(store.sweep());
    List<Page> pages =
        IntStream.range(0, 4).mapToObj(box -> done(store.read(mailbox(box), null, 64))).toList();
    int queued = pages.stream().mapToInt(page -> page.messages().size()).sum();
    assertThat(pages).allMatch(page -> page.messages().size() <= 12);
    assertThat(pages.stream().mapToLong(Page::evicted).sum()).isEqualTo(told);
    assertThat(queued).isBetween(30, 45);
    assertThat(done(store.usage()).bytes()).isEqualTo((long) queued * ONE);
    assertThat(done(store.bytesBySender()).values()).allMatch(bytes -> bytes <= 30 * ONE);
    server.execute("CREATE UNIQUE INDEX ON mail (recipient, sender, id)");
  }

  @Test
  void anOlderDatabaseIsUpgradedAndItsBrokersCanChangeNothing() {
    PostgresDatabase old = connect(server.url());
    old.migrate("mail", PostgresMailStore.SCHEMA.subList(0, 1));
    server.execute(
        """
        INSERT INTO mail (tag, recipient, sender, id, received_at, expires, weight, payload)
        SELECT 7, '%1$s', '%2$s', 'id' || n, 0, 9e18, %3$d, n::text::bytea FROM generate_series(1, 2) n;
        INSERT INTO mail_usage SELECT unnest(ARRAY['%1$s', '%2$s', '*']), 2, 2 * %3$d"""
            .formatted(BOB, ALICE, ONE));
    // Every send of 0.1.0 starts so. After five times the driver has the server keep its plan.
    String query = "SELECT account, messages, bytes FROM mail_usage WHERE account = ANY ('{*}')";
    for (int i = 0; i < 6; i++) {
      done(old.call(sql -> sql.list(query, row -> row.getString(1))));
    }

    MailStore store = open(server.url(), new MailLimits(3, 1 << 20, 1 << 20));
    SendItem repeat = new SendItem(BOB, payload("9"), "id2", SendItem.NEVER);

    assertThat(done(store.append(ALICE, List.of(repeat, item(BOB, "3"), item(BOB, "4"))))).isOne();
    assertThat(texts(done(store.read(BOB, "%016x%016x".formatted(2, 7), 64))))
        .containsExactly("3", "4");
    assertThat(done(store.bytesBySender())).isEqualTo(Map.of(ALICE, 2L * ONE));
    assertThatThrownBy(() -> done(old.call(sql -> sql.number(query))))
        .cause()
        .isInstanceOf(RollcallException.class)
        .cause()
        .hasMessageContaining("Upgrade this broker");
  }

  private MailStore open(String url, MailLimits limits) {
    MailStore store = new PostgresMailStore(connect(url), limits, clock);
    opened.push(store);
    return store;
  }

  private PostgresDatabase connect(String url) {
    PostgresDatabase postgres =
        PostgresDatabase.open(PostgresUrl.parse(url, Map.of("PGPASSWORD", TestPostgres.PASSWORD)));
    opened.push(postgres);
    return postgres;
  }

  /** Leaves the transaction open. */
  private Connection begin(String statements) throws SQLException {
    String user = URI.create(server.url()).getUserInfo();
    Connection connection =
        DriverManager.getConnection(
            "jdbc:" + server.url().replace(user + "@", ""), user, TestPostgres.PASSWORD);
    opened.push(connection);
    connection.setAutoCommit(false);
    connection.createStatement().execute(statements);
    return connection;
  }

  private void awaitSomeoneWaiting() {
    PostgresDatabase watcher = connect(server.url());
    String waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(5))
        .until(() -> done(watcher.call(sql -> sql.number(waiting))) > 0);
  }

  /** Passes a connection's requests on, until one has this word. */
  private String throughProxy(String word, Interception then) throws IOException {
    int port = URI.create(server.url()).getPort();
    ServerSocket proxy = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    opened.push(proxy);
    inBackground(
        () -> {
          while (true) {
            Socket broker = proxy.accept();
            Socket database = new Socket(InetAddress.getLoopbackAddress(), port);
            inBackground(() -> database.getInputStream().transferTo(broker.getOutputStream()));
            inBackground(() -> passOnUntil(word, then, broker, database));
          }
        });
    return server.url().replace(":" + port, ":" + proxy.getLocalPort());
  }

  private void passOnUntil(String word, Interception then, Socket broker, Socket database)
      throws IOException {
    byte[] bytes = new byte[1 << 16];
    for (int length; (length = broker.getInputStream().read(bytes)) > 0; ) {
      if (new String(bytes, 0, length, UTF_8).contains(word)) {
        opened.push(broker);
        opened.push(database);
        then.take(Arrays.copyOf(bytes, length), broker, database);
        return;
      }
      database.getOutputStream().write(bytes, 0, length);
    }
    database.close();
  }

  private static void inBackground(Executable task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.execute();
              } catch (Throwable socketClosed) {
                // That is how each of the proxy's threads ends.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private static <T> T done(CompletableFuture<T> future) {
    return future.orTimeout(60, SECONDS).join();
  }

  private static Address mailbox(int number) {
    return Address.parse("b".repeat(64) + "#" + number);
  }

  private static Payload payload(String text) {
    return Payload.of(text.getBytes(UTF_8));
  }

  private static SendItem item(Address to, String text) {
    return new SendItem(to, payload(text), null, SendItem.NEVER);
  }

  private SendItem expiring(Address to) {
    return new SendItem(to, payload("0"), null, clock.millis() + 1);
  }

  private static List<String> texts(Page page) {
    return page.messages().stream().map(each -> new String(each.payload().copy(), UTF_8)).toList();
  }
}
