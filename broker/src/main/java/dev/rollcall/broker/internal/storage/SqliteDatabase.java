package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.sqlite.SQLiteErrorCode;

/** SQLite, in a file or in memory. */
public final class SqliteDatabase extends SerialDatabase {
  private static final int RECLAIM_PAGES_AT_ONCE = 256;

  private final SqliteFile file;
  private final Sql sql;

  private SqliteDatabase(SqliteFile file) {
    super(file.name());
    this.file = file;
    this.sql = new Sql(file.connection());
    start();
  }

  public static SqliteDatabase open(Path file) {
    return new SqliteDatabase(SqliteFile.open(file));
  }

  public static SqliteDatabase inMemory() {
    return new SqliteDatabase(SqliteFile.inMemory());
  }

  @Override
  GroupCommit.Transaction transaction() {
    return new GroupCommit.Transaction() {
      @Override
      public Sql begin() throws SQLException {
        sql.signals.clear();
        sql.update("BEGIN IMMEDIATE");
        return sql;
      }

      @Override
      public void commit(List<Notification> signals) throws SQLException {
        sql.update("COMMIT");
        signals.forEach(listeners()::hear);
      }

      @Override
      public void rollBack() throws SQLException {
        sql.update("ROLLBACK");
      }
    };
  }

  @Override
  Sql sql() {
    return sql;
  }

  @Override
  RollcallException refusalFor(SQLException failure) {
    return SqliteFile.is(SQLiteErrorCode.SQLITE_FULL, failure)
        ? Failures.diskIsFull(failure)
        : ErrorCode.STORAGE_FAILED.because(
            "The broker's database failed: "
                + failure.getMessage()
                + ". Try again, and then tell its operator.",
            failure);
  }

  /** An answer mostly brings the next request, and waking a thread takes a fifth of a commit. */
  @Override
  long awakeNanos() {
    return MICROSECONDS.toNanos(150);
  }

  @Override
  void release() throws SQLException {
    file.close();
  }

  /** Gives free pages back to the system if there are many, a few at a time between commits. */
  public CompletableFuture<Void> reclaim(long keepBytes) {
    return read(sql -> freeBytes() > keepBytes)
        .thenCompose(worthIt -> worthIt ? vacuum(keepBytes / 2) : completedFuture(null));
  }

  /** Pages that stay in use need nothing: {@code secure_delete} has zeroed what left them. */
  @Override
  public CompletableFuture<Void> scrub() {
    return vacuum(0);
  }

  private CompletableFuture<Void> vacuum(long keepBytes) {
    return transact(
            sql -> {
              long before = freeBytes();
              sql.script("PRAGMA incremental_vacuum(" + RECLAIM_PAGES_AT_ONCE + ")");
              long after = freeBytes();
              return after < before && after > keepBytes;
            })
        .thenCompose(
            more -> more ? vacuum(keepBytes) : read(sql -> truncate()).thenAccept(truncated -> {}));
  }

  // The file only shrinks at a checkpoint, which must not wait for a backup that is reading.
  private boolean truncate() throws SQLException {
    long timeout = sql.number("PRAGMA busy_timeout");
    try {
      sql.script("PRAGMA busy_timeout = 0");
      return sql.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
    } finally {
      sql.script("PRAGMA busy_timeout = " + timeout);
    }
  }

  private long freeBytes() throws SQLException {
    return sql.number(
        "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size");
  }
}
