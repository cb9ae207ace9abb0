package dev.rollcall.broker;

import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.DatabaseId;
import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a database that a tool such as {@code cp} or {@code pg_restore} has put back, and treats
 * it as {@link Backups#restore} would. The database stores a mark, taken from something that no
 * copy keeps.
 */
final class CopyCheck {
  private static final Logger LOG = LoggerFactory.getLogger(CopyCheck.class);

  private final Database database;

  /** Beside a SQLite file, and written anew at each start and stop. Null on PostgreSQL. */
  private final @Nullable Path markFile;

  CopyCheck(Database database, DatabaseLocation location) {
    this.database = database;
    try {
      markFile = location.file == null ? null : Path.of(location.file.toRealPath() + "-mark");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Call it before the database's id is read. */
  void treatCopyAsRestored() {
    database.migrate(DatabaseId.LAYER, DatabaseId.SCHEMA);
    boolean copied =
        database.transactNow(
            sql -> {
              boolean differs =
                  sql.number("SELECT count(*) FROM database_id WHERE mark != ?", mark(sql)) > 0;
              if (differs) {
                DatabaseId.forget(sql);
                Broker.MARK_AS_BACKUP.run(sql);
              }
              return differs;
            });
    if (copied) {
      LOG.warn("The database is a copy, so clients are told that it may have gone back.");
    }
  }

  /** As the broker starts. A full disk must not keep it from serving what it has. */
  void renewMark() {
    try {
      if (markFile != null) {
        // Otherwise a crash between the two writes would look like a copy.
        database.transactNow(sql -> sql.update("UPDATE database_id SET mark = NULL"));
        PrivateFiles.write(
            markFile.resolveSibling("."), markFile.getFileName().toString(), Hex.random(16));
      }
      database.transactNow(sql -> sql.update("UPDATE database_id SET mark = ?", mark(sql)));
    } catch (RollcallException e) {
      LOG.warn("Cannot mark the database, so a copy of it may go unnoticed: {}", e.getMessage());
    }
  }

  /** So that a copy which was taken while the broker ran is noticed too. */
  void close() {
    if (markFile != null) {
      renewMark();
    }
  }

  private String mark(Sql sql) throws SQLException {
    if (markFile == null) {
      // A dump holds neither a table's number nor that of the transaction which wrote a row.
      return sql.texts("SELECT tableoid || ' ' || xmin FROM login_secret").get(0);
    }
    try {
      // No program can set a file's change time, so it tells even a copy of the whole folder.
      boolean unix = markFile.getFileSystem().supportedFileAttributeViews().contains("unix");
      return Files.readString(markFile) + (unix ? Files.getAttribute(markFile, "unix:ctime") : "");
    } catch (IOException missing) {
      return "";
    }
  }
}
