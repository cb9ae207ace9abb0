package dev.rollcall.broker.internal.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteDatabaseTest {
  private static final String V1 = "CREATE TABLE t (n BIGINT PRIMARY KEY)";

  @TempDir Path folder;

  @Test
  void oneFileServesOneBrokerUnderAnyName() throws IOException {
    Path file = folder.resolve("relay.db");
    Path link = Files.createSymbolicLink(folder.resolve("link.db"), file);
    SqliteDatabase first = SqliteDatabase.open(file);

    assertThatThrownBy(() -> SqliteDatabase.open(link))
        .hasMessageContaining("Another broker is using " + link);

    first.close();
    SqliteDatabase.open(link).close();
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void otherFilesAreLeftAlone() throws Exception {
    Path notes = Files.writeString(folder.resolve("notes.txt"), "Not a database.\n".repeat(100));
    Path foreign = folder.resolve("foreign.db");
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + foreign)) {
      connection.createStatement().executeUpdate(V1);
    }

    for (Path file : List.of(notes, foreign)) {
      byte[] before = Files.readAllBytes(file);
      assertThatThrownBy(() -> SqliteDatabase.open(file))
          .hasMessageStartingWith("Cannot use " + file);
      assertThat(file).hasBinaryContent(before);
    }
    assertThatThrownBy(() -> SqliteDatabase.open(folder)).hasMessageContaining("not a file");
  }

  @Test
  void aScrubLeavesNoReplacedTextInPagesThatWereSplitOrReused() throws IOException {
    try (SqliteDatabase database = SqliteDatabase.open(folder.resolve("relay.db"))) {
      database.migrate("test", List.of("CREATE TABLE t (n BIGINT PRIMARY KEY, body TEXT)"));
      database.transactNow(
          sql -> {
            Random random = new Random(1);
            for (int n = 0; n < 200; n++) {
              sql.update("INSERT INTO t VALUES (?, ?)", n, "plain".repeat(random.nextInt(4000)));
              sql.update("UPDATE t SET body = body || body WHERE n = ?", n / 2);
            }
            return sql.update("UPDATE t SET body = replace(body, 'plain', 'sealed')");
          });

      CompletableFuture.allOf(database.scrub(), database.scrub()).join();

      String stored =
          Files.readString(folder.resolve("relay.db"), ISO_8859_1)
              + Files.readString(folder.resolve("relay.db-wal"), ISO_8859_1);
      assertThat(Stream.of("plain", "sealed").filter(stored::contains)).containsExactly("sealed");
    }
  }

  @Test
  void aScrubFailsWhileAReaderKeepsTheOldPages() throws SQLException {
    Path file = folder.resolve("relay.db");
    try (SqliteDatabase database = SqliteDatabase.open(file);
        Connection backup = DriverManager.getConnection("jdbc:sqlite:" + file)) {
      database.migrate("test", List.of(V1));
      backup.setAutoCommit(false);
      new Sql(backup).number("SELECT count(*) FROM t");

      assertThatThrownBy(database.scrub()::join).hasMessageContaining("A backup is reading");

      backup.rollback();
      assertThat(database.scrub()).succeedsWithin(Duration.ofMinutes(1));
    }
  }

  @Test
  void commitsAreSynced() {
    try (SqliteDatabase database = SqliteDatabase.open(folder.resolve("relay.db"))) {
      long full = 2;
      assertThat(database.read(sql -> sql.number("PRAGMA synchronous")).join()).isEqualTo(full);
    }
  }
}
