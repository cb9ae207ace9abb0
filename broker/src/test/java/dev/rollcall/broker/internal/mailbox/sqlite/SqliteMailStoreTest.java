package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.MailStoreContract;
import dev.rollcall.broker.internal.mailbox.Payload;
import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.broker.internal.storage.SqliteDatabase;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqliteMailStoreTest {
  private abstract static class OnSqlite extends MailStoreContract {
    @TempDir Path folder;
    SqliteDatabase database;
    long journalHeapBytes = SqliteMailStore.DEFAULT_JOURNAL_HEAP_BYTES;

    @AutoClose("shutdownNow")
    final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();

    @Override
    protected MailStore open(MailLimits limits) {
      database = isDurable() ? SqliteDatabase.open(file()) : SqliteDatabase.inMemory();
      return new SqliteMailStore(database, limits, journalHeapBytes, clock, timers);
    }

    @Override
    protected void close() {
      store.close();
      database.close();
    }

    Path file() {
      return folder.resolve("relay.db");
    }
  }

  @Nested
  class InMemory extends OnSqlite {
    @Override
    protected boolean isDurable() {
      return false;
    }
  }

  @Nested
  class WithATinyJournal extends InAFile {
    WithATinyJournal() {
      journalHeapBytes = 1500;
    }
  }

  @Nested
  class InAFile extends OnSqlite {
    @Override
    protected boolean isDurable() {
      return true;
    }

    @Test
    void aCursorSparesMailThatCameAfterARestore() throws IOException {
      Path backup = folder.resolve("backup.db");
      store = open(ROOMY);
      send(ALICE, item(BOB, 1));
      database.read(sql -> sql.update("VACUUM INTO ?", backup.toString())).join();
      send(ALICE, item(BOB, 2));
      String ofSameRun = store.read(BOB, null, 64).join().cursor();
      close();
      store = open(ROOMY);
      String ofLostRun = store.read(BOB, null, 64).join().cursor();
      close();

      Files.move(backup, file(), StandardCopyOption.REPLACE_EXISTING);
      store = open(ROOMY);
      send(ALICE, item(BOB, 3));

      assertThat(numbers(store.read(BOB, ofLostRun, 64).join())).containsExactly(1, 3);
      assertThat(numbers(store.read(BOB, ofSameRun, 64).join())).containsExactly(3);
    }

    @Test
    void acknowledgementsReachTheDiskUnasked() {
      store = open(ROOMY);
      send(ALICE, item(BOB, 1), item(BOB, 2), item(BOB, 3), item(BOB, 4), item(BOB, 5));

      store.acknowledge(BOB, store.read(BOB, null, 64).join().cursor()).join();

      await().until(() -> rowsIn("mail_archive") + rowsIn("mail_journal") == 0);
    }

    @Test
    void aFailedCommitStoresNothingAndForgetsNoAcknowledgement() {
      store = open(ROOMY);
      send(ALICE, item(BOB, 1), item(BOB, 2));
      database.read(sql -> sql.number("PRAGMA max_page_count = 1")).join();

      store.acknowledge(BOB, store.read(BOB, null, 1).join().cursor()).join();
      assertRefused(ErrorCode.STORAGE_FULL, ALICE, padded(BOB, 3, 500_000));
      assertThat(queued(BOB)).containsExactly(2);

      database.read(sql -> sql.number("PRAGMA max_page_count = 1000000")).join();
      send(ALICE, padded(BOB, 4, 500_000));
      close();
      store = open(ROOMY);
      assertThat(queued(BOB)).containsExactly(2, 4);
    }

    @Test
    void oneUnreadMessagePinsNoSpace() throws IOException {
      store = open(ROOMY);
      send(ALICE, item(BOBS_OTHER, 1));
      for (int i = 0; i < 8; i++) {
        send(ALICE, padded(BOB, i, 1 << 20));
        store.acknowledge(BOB, store.read(BOB, null, 64).join().cursor()).join();
      }

      sweepTwice();

      assertThat(bytesOnDisk()).isLessThan(2 << 20);
      assertThat(queued(BOBS_OTHER)).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void expiredMailGivesItsSpaceBack(boolean archived) throws IOException {
      store = open(ROOMY);
      for (int i = 0; i < 8; i++) {
        send(ALICE, new SendItem(BOB, padded(BOB, i, 1 << 20).payload(), null, clock.millis()));
      }
      if (archived) {
        sweepTwice();
        assertThat(rowsIn("mail_archive")).isEqualTo(8);
      }
      assertThat(bytesOnDisk()).isGreaterThan(8 << 20);

      clock.advance(1);
      sweepTwice();

      assertThat(bytesOnDisk()).isLessThan(2 << 20);
    }

    @Test
    void anIdThatWasTakenOverIsKnownAfterARestart() {
      store = open(ROOMY);
      send(ALICE, item(BOB, 1), item(BOB, 2, "x", clock.millis()));
      clock.advance(1);
      send(ALICE, item(BOB, 3, "x", SendItem.NEVER));
      close();
      store = open(ROOMY);

      send(ALICE, item(BOB, 4, "x", SendItem.NEVER));

      assertThat(queued(BOB)).containsExactly(1, 3);
    }

    @Test
    void aLowerQueueCapTakesEffectOnTheNextSend() {
      store = open(ROOMY);
      IntStream.range(0, 9).forEach(number -> send(ALICE, item(BOB, number)));
      close();
      store = open(new MailLimits(2, 1 << 20, 1 << 20));

      assertThat(send(ALICE, item(BOB, 9))).isEqualTo(8);
      assertThat(queued(BOB)).containsExactly(8, 9);
    }

    private void sweepTwice() {
      store.sweep().join();
      store.sweep().join();
    }

    private long bytesOnDisk() throws IOException {
      return Files.size(file()) + Files.size(Path.of(file() + "-wal"));
    }

    private long rowsIn(String table) {
      return database.read(sql -> sql.number("SELECT count(*) FROM " + table)).join();
    }

    private SendItem padded(Address to, int number, int bytes) {
      byte[] json = (number + " ".repeat(bytes)).getBytes(UTF_8);
      return new SendItem(to, Payload.of(json), null, SendItem.NEVER);
    }
  }
}
