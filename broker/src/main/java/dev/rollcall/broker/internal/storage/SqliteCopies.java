package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.ErrorCode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.sqlite.SQLiteConfig;

/** Copies a broker's SQLite file, and puts a copy in its place. */
public final class SqliteCopies {
  private static final String LOG_SUFFIX = "-wal";

  private SqliteCopies() {}

  /** Copies one moment of a database, which a broker may go on writing, and checks the copy. */
  public static void snapshot(Path file, Path copy) {
    requireFile(file);
    try {
      try (Connection source = openToRead(file)) {
        Sql sql = new Sql(source);
        if (sql.number("PRAGMA application_id") != SqliteFile.APPLICATION_ID) {
          throw new SQLException("it is not a Rollcall broker's database");
        }
        sql.update("VACUUM INTO ?", copy.toString());
      }
      try (Connection result = openToRead(copy)) {
        String verdict =
            new Sql(result).first("PRAGMA quick_check(1)", row -> row.getString(1)).orElse("");
        if (!verdict.equals("ok")) {
          throw new SQLException("it is damaged: " + verdict);
        }
      }
    } catch (SQLException e) {
      throw ErrorCode.STORAGE_FAILED.because(
          "Cannot copy "
              + file
              + ": "
              + e.getMessage()
              + ". Check the path, its permissions and the free space.",
          e);
    }
  }

  public static void requireFile(Path file) {
    if (!Files.isRegularFile(file)) {
      throw ErrorCode.BAD_FILE.because("There is no database at " + file + ". Check the path.");
    }
  }

  /** Keeps brokers off a file until the result is closed, and fails if one is using it. */
  public static Connection lock(Path file) throws IOException {
    return SqliteFile.lock(file, real(file));
  }

  /** Whether a database is there, or the log of one, which SQLite would replay into any other. */
  public static boolean isOccupied(Path file) {
    return Files.exists(file) || Files.exists(beside(file, LOG_SUFFIX));
  }

  /** Renames a database together with its log, and returns its new path. */
  public static Path setAside(Path file, String suffix) throws IOException {
    Path aside = beside(file, suffix);
    for (String part : List.of("", LOG_SUFFIX)) {
      if (Files.exists(beside(file, part))) {
        Files.move(beside(file, part), beside(aside, part));
      }
    }
    Files.deleteIfExists(beside(file, "-shm"));
    return aside;
  }

  /** Makes a copy one plain file, which can be read on a disk that cannot be written. */
  public static void dropLog(Path copy) throws SQLException {
    try (Connection connection =
        new SQLiteConfig().createConnection("jdbc:sqlite:" + copy.toUri())) {
      new Sql(connection).script("PRAGMA journal_mode = DELETE");
    }
  }

  /** Gives a finished copy its name, once it is on disk. */
  public static void install(Path copy, Path file) throws IOException {
    try (FileChannel content = FileChannel.open(copy, StandardOpenOption.WRITE)) {
      content.force(true);
    }
    Files.move(copy, file);
    PrivateFiles.syncFolder(file.toAbsolutePath().resolveSibling("."));
  }

  /** SQLite keeps its side files beside the target of a link. */
  public static Path real(Path file) throws IOException {
    return Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
  }

  private static Path beside(Path file, String suffix) {
    return file.resolveSibling(file.getFileName() + suffix);
  }

  private static Connection openToRead(Path file) throws SQLException {
    SQLiteConfig config = new SQLiteConfig();
    config.setReadOnly(true);
    config.setBusyTimeout(10_000);
    return config.createConnection("jdbc:sqlite:" + file.toUri());
  }
}
