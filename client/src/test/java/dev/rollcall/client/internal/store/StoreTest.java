package dev.rollcall.client.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
  private static final Address MAILBOX = new Address(SigningKey.generate().pubkey(), "api");
  private static final long NOW = 1_800_000_000_000L;

  @TempDir Path folder;

  @Test
  void aFailingWriteUndoesItselfAndNoOther() {
    try (Store store = open()) {
      IntStream.range(0, 400)
          .mapToObj(
              i ->
                  CompletableFuture.runAsync(
                      () -> store.commitDurably(sql -> addUnlessOdd(sql, i)),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(write -> write.exceptionally(odd -> null).join());
    }
    try (Store store = open()) {
      assertThat(texts(store)).hasSize(200).allMatch(text -> Integer.parseInt(text) % 2 == 0);
    }
  }

  @Test
  void aFullDiskFailsTheWriteAndTheStoreGoesOn() {
    try (Store store = open()) {
      store.read(sql -> sql.number("PRAGMA max_page_count = 100"));

      assertThatThrownBy(() -> store.commitDurably(sql -> add(sql, "x".repeat(1 << 20))))
          .hasMessageContaining("state.db")
          .hasMessageContaining("full");
      store.commitDurably(sql -> add(sql, "small"));
      assertThat(texts(store)).containsExactly("small");
    }
  }

  @Test
  @Tag("soak")
  void aWriterThatStandsStillIsNamedAndWaitedForOnce() {
    try (Store stuck = open();
        Store other = open()) {
      stuck.read(sql -> sql.update("BEGIN IMMEDIATE"));
      for (int attempt = 0; attempt < 2; attempt++) {
        assertThatThrownBy(() -> other.commit(sql -> add(sql, "late")))
            .hasMessageContaining("state.db locked")
            .hasMessageContaining(
                Files.exists(Path.of("/proc/locks"))
                    ? "Process " + ProcessHandle.current().pid()
                    : "Another process");
      }
      long patience = other.read(sql -> sql.number("PRAGMA busy_timeout"));
      assertThat(patience).isZero();
      stuck.read(sql -> sql.update("ROLLBACK"));
      other.commit(sql -> add(sql, "in time"));
      assertThat(texts(other)).containsExactly("in time");
    }
  }

  @Test
  void aReadOnlyHomeIsReadAndIsWrittenOnceItMayBe() {
    try (Store store = open()) {
      store.commit(sql -> add(sql, "old"));
    }
    assumeTrue(
        folder.toFile().setWritable(false) && !folder.toFile().canWrite(), "root may always write");
    try (Store store = open()) {
      assertThat(texts(store)).containsExactly("old");
      assertThatThrownBy(() -> store.commit(sql -> add(sql, "new")))
          .hasMessageContaining("read-only");
      assertThat(folder.toFile().setWritable(true)).isTrue();
      store.commit(sql -> add(sql, "new"));
      assertThat(texts(store)).hasSize(2);
    }
  }

  @Test
  void aNewerStoreIsLeftAlone() {
    try (Store store = open()) {
      store.commit(sql -> sql.update("PRAGMA user_version = 99"));
    }
    assertThatThrownBy(this::open).hasMessageContaining("newer Rollcall");
  }

  @Test
  void historyIsBoundedButKeepsUnreadMailAndLiveIds() {
    try (Store store = open()) {
      List.of("old and unread", "old", "new", "newer")
          .forEach(text -> store.commit(sql -> add(sql, text)));
      store.commit(sql -> sql.update("UPDATE inbox SET status = 'read' WHERE seq > 1"));

      store.commit(sql -> Retention.run(sql, new Retention.Bounds(2, 1000), NOW));
      assertThat(texts(store)).containsExactly("old and unread", null, "new", "newer");

      store.commit(
          sql -> Retention.run(sql, new Retention.Bounds(2, 5), NOW + 2 * Limits.MAX_TTL_MS + 1));
      assertThat(texts(store)).containsExactly("newer");
    }
  }

  private Store open() {
    return Store.in(new PrivateFolder(folder.resolve("a home? #1 100%")));
  }

  private static boolean addUnlessOdd(Sql sql, int number) {
    add(sql, Integer.toString(number));
    if (number % 2 == 1) {
      throw new IllegalStateException("odd");
    }
    return true;
  }

  private static boolean add(Sql sql, String text) {
    return Inbox.addNotice(sql, MAILBOX, Envelope.newId(), text, null, NOW);
  }

  private static List<String> texts(Store store) {
    return store.read(
        sql ->
            sql.list(
                "SELECT text FROM inbox LEFT JOIN inbox_texts USING (seq) ORDER BY seq",
                row -> row.getString(1)));
  }
}
