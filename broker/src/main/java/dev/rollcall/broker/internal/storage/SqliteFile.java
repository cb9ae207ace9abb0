package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/**
 * An open SQLite database that no other broker can open. Other programs can still read it, which is
 * how backups are taken.
 */
record SqliteFile(String name, Connection connection, @Nullable Connection lock)
    implements AutoCloseable {
  /** "RollCall Broker", as SQLite's {@code application_id}. */
  static final int APPLICATION_ID = 0x52434231;

  // Page size and vacuum mode only take effect in a new file, and before it enters WAL mode.
  private static final String LAYOUT =
      "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = "
          + APPLICATION_ID;

  // The log is kept at about its working size, since a sync is quicker when a file does not grow.
  private static final String SETTINGS =
      """
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA fullfsync = ON;
      PRAGMA wal_autocheckpoint = 2048;
      PRAGMA journal_size_limit = 50331648;
      PRAGMA cache_size = -16384;
      PRAGMA temp_store = MEMORY;
      PRAGMA foreign_keys = ON;
      """;

  static SqliteFile inMemory() {
    return open("in memory", ":memory:", null);
  }

  static SqliteFile open(Path file) {
    Path real = create(file);
    return open(file.toString(), real.toUri().toString(), lock(file, real));
  }

  /** The primary result code, without the detail that extended codes add. */
  static boolean is(SQLiteErrorCode code, SQLException failure) {
    return (failure.getErrorCode() & 0xff) == code.code;
  }

  @Override
  public void close() throws SQLException {
    try (lock) {
      connection.close();
    }
  }

  private static SqliteFile open(String name, String location, @Nullable Connection lock) {
    Connection connection = null;
    try {
      connection = connect(location, 2000);
      Sql sql = new Sql(connection);
      if (sql.number("SELECT count(*) FROM sqlite_schema") == 0) {
        sql.script(LAYOUT);
      } else if (sql.number("PRAGMA application_id") != APPLICATION_ID) {
        throw new SQLException("it holds another program's data");
      }
      sql.script(SETTINGS);
      return new SqliteFile(name, connection, lock);
    } catch (SQLException e) {
      throw unusable(name, abandon(e, connection, lock));
    }
  }

  /** Makes a missing file, for its owner alone. SQLite gives its side files the same rights. */
  private static Path create(Path file) {
    try {
      if (!Files.exists(file)) {
        Path parent = file.toAbsolutePath().getParent();
        if (parent != null && !Files.isDirectory(parent)) {
          Files.createDirectories(parent);
        }
        PrivateFiles.open(file).close();
      }
      if (!Files.isRegularFile(file) || !Files.isWritable(file)) {
        throw new FileSystemException(null, null, "it is not a file that you may write");
      }
      return file.toRealPath();
    } catch (IOException e) {
      throw unusable(file.toString(), e);
    }
  }

  /**
   * Holds an exclusive lock on an empty database beside the real one. The system drops it when the
   * process dies; and unlike a {@code FileLock}, it survives a second attempt from this process.
   */
  static Connection lock(Path file, Path real) {
    Connection lock = null;
    try {
      lock = connect(real.resolveSibling(real.getFileName() + "-lock").toUri().toString(), 0);
      new Sql(lock).script("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
      return lock;
    } catch (SQLException e) {
      abandon(e, lock);
      if (is(SQLiteErrorCode.SQLITE_BUSY, e)) {
        throw ErrorCode.STORAGE_FAILED.because(
            "Another broker is using " + file + ". Stop it first, or name another --db.", e);
      }
      throw unusable(file.toString(), e);
    }
  }

  private static Connection connect(String location, int busyTimeoutMs) throws SQLException {
    SQLiteConfig config = new SQLiteConfig();
    config.setGetGeneratedKeys(false);
    config.setBusyTimeout(busyTimeoutMs);
    return config.createConnection("jdbc:sqlite:" + location);
  }

  private static SQLException abandon(SQLException failure, @Nullable Connection... connections) {
    for (Connection connection : connections) {
      try {
        if (connection != null) {
          connection.close();
        }
      } catch (SQLException e) {
        failure.addSuppressed(e);
      }
    }
    return failure;
  }

  private static RollcallException unusable(String name, Exception cause) {
    return ErrorCode.STORAGE_FAILED.because(
        "Cannot use "
            + name
            + " as the broker's database: "
            + PrivateFiles.reason(cause)
            + ". Check the path, its permissions and the free space.",
        cause);
  }
}
