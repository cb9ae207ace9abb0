package dev.rollcall.broker.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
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
  void commitsAreSynced() {
    try (SqliteDatabase database = SqliteDatabase.open(folder.resolve("relay.db"))) {
      long full = 2;
      assertThat(database.read(sql -> sql.number("PRAGMA synchronous")).join()).isEqualTo(full);
    }
  }
}
