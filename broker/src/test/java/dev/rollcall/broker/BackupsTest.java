package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class BackupsTest {
  private static final SigningKey BOB = SigningKey.generate();
  private static final Address TO = new Address(BOB.pubkey(), "api");

  private abstract static class Contract {
    @RegisterExtension final TestBroker broker = new TestBroker();
    @TempDir Path folder;

    /** An empty database. */
    abstract DatabaseLocation fresh();

    @Test
    void aRestoreBringsBackMailAndLoginsAndNoOldCursorTakesNewMail() {
      DatabaseLocation first = use(fresh());
      String token = token();
      send(1, 2, 3);
      Wire bob = broker.connect().bearer(token);
      bob.post(
          "/ack",
          "{'me':'%s','ack':'%s'}",
          TO,
          bob.post("/recv", "{'me':'%s','max':1}", TO).cursor());
      send(4);
      assertThat(Backups.backup(first, backup()).messages()).isEqualTo(3);
      send(5, 6);
      String cursor = bob.post("/recv", "{'me':'%s'}", TO).cursor();
      broker.stop();

      assertThat(Backups.restore(backup(), use(fresh())).messages()).isEqualTo(3);
      send(4, 7, 8);

      bob = broker.connect().bearer(token);
      assertThat(bob.post("/recv", "{'me':'%s'}", TO).payloads())
          .containsExactly("2", "3", "4", "7", "8");
      assertThat(bob.post("/recv", "{'me':'%s','ack':'%s'}", TO, cursor).payloads())
          .endsWith("7", "8");
      assertThat(bob.get("/metrics").body()).containsPattern("rollcall_queued_messages [25]\\.0");
    }

    @Test
    void aDatabaseKeepsItsIdUntilItIsRestored() {
      DatabaseLocation database = use(fresh());
      String id = databaseId();
      assertThat(broker.running().madeDatabase()).isTrue();
      Backups.backup(database, backup());
      broker.stop();
      assertThat(databaseId()).isEqualTo(id);
      assertThat(broker.running().madeDatabase()).isFalse();
      broker.stop();

      DatabaseLocation other = use(fresh());
      String otherId = databaseId();
      broker.stop();
      Backups.restore(backup(), other);

      assertThat(List.of(id, otherId, databaseId())).doesNotHaveDuplicates();
      assertThat(broker.running().madeDatabase()).isFalse();
    }

    private String databaseId() {
      Wire wire = broker.connect();
      JsonNode login =
          wire.tryLogIn(BOB, broker.running().url().origin(), broker.clock.millis()).json();
      String id = login.get("database").textValue();
      assertThat(login.get("features").toString()).contains("\"durable\"");
      assertThat(wire.get("/roster").headers()).containsEntry("rollcall-database", id);
      return id;
    }

    @Test
    void aRunningBrokerIsNeverRestoredOver() {
      DatabaseLocation database = use(fresh());
      send(1);
      Backups.backup(database, backup());

      assertThatThrownBy(() -> Backups.restore(backup(), database))
          .hasMessageContaining("using " + database);
      assertThatThrownBy(() -> Backups.backup(database, backup()))
          .hasMessageContaining("already there");
    }

    @Test
    void aBackupUnderLoadDisturbsNobody() throws Exception {
      DatabaseLocation database = use(fresh());
      AtomicBoolean done = new AtomicBoolean();
      List<Client> clients =
          IntStream.range(0, 32).mapToObj(i -> new Client(broker.connectAs(BOB), i)).toList();
      ExecutorService threads = Executors.newFixedThreadPool(clients.size());
      List<Future<?>> running = new ArrayList<>();
      List<Integer> sentBefore;
      try {
        clients.forEach(client -> running.add(threads.submit(() -> client.work(done))));
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> clients.stream().allMatch(client -> client.sent.get() > 3));
        sentBefore = clients.stream().map(client -> client.sent.get()).toList();
        Backups.backup(database, backup());
      } finally {
        done.set(true);
        threads.shutdown();
      }
      for (Future<?> client : running) {
        client.get();
      }

      broker.stop();
      Wire restarted = broker.connectAs(BOB);
      clients.forEach(
          client -> assertThat(client.kept(restarted)).isEqualTo(upTo(client.sent.get())));
      broker.stop();
      Backups.restore(backup(), use(fresh()));
      Wire restored = broker.connectAs(BOB);
      clients.forEach(
          client ->
              assertThat(client.kept(restored))
                  .containsSequence(upTo(sentBefore.get(client.number))));
    }

    DatabaseLocation use(DatabaseLocation database) {
      broker.settings.database(database);
      return database;
    }

    Path backup() {
      return folder.resolve("backups").resolve("odd '?#% name.db");
    }

    String token() {
      return broker
          .connect()
          .tryLogIn(BOB, "http://localhost", broker.clock.millis())
          .json()
          .get("token")
          .asText();
    }

    void send(int... numbers) {
      Wire bob = broker.connectAs(BOB);
      for (int number : numbers) {
        bob.post("/send", "{'to':'%s','id':'%2$d','payload':%2$d}", TO, number).expect(202);
      }
    }

    List<String> queued() {
      return broker.connectAs(BOB).post("/recv", "{'me':'%s','wait_ms':0}", TO).payloads();
    }

    private static List<String> upTo(int count) {
      return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }
  }

  /** Sends to a mailbox that it never reads, and to one that it reads and acknowledges. */
  private record Client(Wire wire, int number, AtomicInteger sent) {
    Client(Wire wire, int number) {
      this(wire, number, new AtomicInteger());
    }

    void work(AtomicBoolean done) {
      String busy = BOB.pubkey() + "#busy" + number;
      String cursor = "";
      while (!done.get()) {
        wire.post("/send", "{'to':'%s','payload':0}", busy).expect(202);
        if (sent.get() < Limits.BATCH_ITEMS) {
          wire.post("/send", "{'to':'%s#kept%d','payload':%d}", BOB.pubkey(), number, sent.get())
              .expect(202);
          sent.incrementAndGet();
        }
        cursor = wire.post("/recv", "{'me':'%s','ack':'%s'}", busy, cursor).expect(200).cursor();
      }
    }

    List<String> kept(Wire through) {
      return through
          .post("/recv", "{'me':'%s#kept%d','max':256,'wait_ms':0}", BOB.pubkey(), number)
          .payloads();
    }
  }

  @Nested
  class OnSqlite extends Contract {
    @Override
    DatabaseLocation fresh() {
      return DatabaseLocation.file(folder.resolve(Hex.random(4) + ".db"));
    }

    @Test
    void aCrashedBrokersFileIsSetAsideWithItsLog() throws IOException {
      Path live = folder.resolve("live.db");
      Path crashed = folder.resolve("crashed.db");
      use(DatabaseLocation.file(live));
      send(1);
      Backups.backup(DatabaseLocation.file(live), backup());
      send(2);
      Files.copy(live, crashed);
      Files.copy(folder.resolve("live.db-wal"), folder.resolve("crashed.db-wal"));
      broker.stop();

      Path aside = Backups.restore(backup(), use(DatabaseLocation.file(crashed))).setAside();

      assertThat(queued()).containsExactly("1");
      broker.stop();
      use(DatabaseLocation.file(aside));
      assertThat(queued()).containsExactly("1", "2");
      assertThat(Files.getPosixFilePermissions(backup()))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      assertThat(backup().getParent().toFile().list()).hasSize(1);
    }

    @Test
    void aBadBackupChangesNothing() throws IOException {
      DatabaseLocation database = use(fresh());
      send(1);
      Backups.backup(database, backup());
      broker.stop();
      byte[] whole = Files.readAllBytes(backup());
      Path cut = Files.write(folder.resolve("cut.db"), Arrays.copyOf(whole, whole.length / 2));
      Path empty = Files.createFile(folder.resolve("empty.db"));
      Path text = Files.writeString(folder.resolve("notes.txt"), "Not a database.\n".repeat(100));

      for (Path bad : List.of(cut, empty, text, folder.resolve("missing.db"))) {
        assertThatThrownBy(() -> Backups.restore(bad, database))
            .isInstanceOf(RollcallException.class)
            .hasMessageContaining(bad.toString());
      }
      assertThat(queued()).containsExactly("1");
    }
  }

  @Nested
  @Tag("slow")
  class OnPostgres extends Contract {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @Override
    DatabaseLocation fresh() {
      server.startAfresh();
      return server.location();
    }

    @Test
    void aStoppedBrokersFileMovesOverOnce() {
      Path file = folder.resolve("relay.db");
      use(DatabaseLocation.file(file));
      String token = token();
      send(1, 2);
      assertThatThrownBy(() -> Backups.migrate(file, server.location()))
          .hasMessageContaining("Another broker is using");
      broker.stop();

      assertThat(Backups.migrate(file, use(server.location())).messages()).isEqualTo(2);
      assertThatThrownBy(() -> Backups.migrate(file, server.location()))
          .hasMessageContaining("already holds data");

      send(2, 3);
      assertThat(broker.connect().bearer(token).post("/recv", "{'me':'%s'}", TO).payloads())
          .containsExactly("1", "2", "3");
    }
  }
}
