package dev.rollcall.broker;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.MailStore;
import dev.rollcall.broker.internal.mailbox.postgres.PostgresMailStore;
import dev.rollcall.broker.internal.mailbox.sqlite.SingleRows;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.DatabaseId;
import dev.rollcall.broker.internal.storage.PostgresUrl;
import dev.rollcall.broker.internal.storage.PrivateFiles;
import dev.rollcall.broker.internal.storage.ScratchFile;
import dev.rollcall.broker.internal.storage.SqliteCopies;
import dev.rollcall.broker.internal.storage.Transfer;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies a broker's data. A backup is a SQLite file, whichever database it was taken from, and can
 * be restored into either. No call overwrites data, and one that fails leaves its target as it was.
 */
public final class Backups {
  /**
   * What was copied.
   *
   * @param setAside where a restore moved the file that was in its way
   */
  public record Result(long messages, @Nullable Path setAside) {}

  private Backups() {}

  /** Saves all that was accepted before the call. Brokers go on serving meanwhile. */
  public static Result backup(DatabaseLocation database, Path backup) {
    if (SqliteCopies.isOccupied(backup)) {
      throw ErrorCode.BAD_FILE.because(backup + " is already there. Give the backup a new name.");
    }
    if (database.file != null) {
      SqliteCopies.requireFile(database.file);
    }
    try (ScratchFile draft = ScratchFile.beside(backup)) {
      if (database.postgres != null) {
        normalize(draft.path(), true);
        download(database.postgres, draft.path());
      } else {
        SqliteCopies.snapshot(requireNonNull(database.file), draft.path());
      }
      long messages = normalize(draft.path(), true);
      SqliteCopies.dropLog(draft.path());
      SqliteCopies.install(draft.path(), backup);
      return new Result(messages, null);
    } catch (IOException | SQLException e) {
      throw failed(backup, e);
    }
  }

  /** The database must have no broker running and, if it is PostgreSQL, no data. */
  public static Result restore(Path backup, DatabaseLocation database) {
    SqliteCopies.requireFile(backup);
    if (database.postgres != null) {
      return upload(backup, database.postgres, true);
    }
    Path file = requireNonNull(database.file);
    try (ScratchFile draft = ScratchFile.beside(SqliteCopies.real(file));
        Connection lock = SqliteCopies.lock(file)) {
      SqliteCopies.snapshot(backup, draft.path());
      long messages = normalize(draft.path(), true);
      Path real = SqliteCopies.real(file);
      Path aside =
          SqliteCopies.isOccupied(real)
              ? SqliteCopies.setAside(real, ".before-restore-" + Hex.random(3))
              : null;
      SqliteCopies.install(draft.path(), real);
      return new Result(messages, aside);
    } catch (IOException | SQLException e) {
      throw failed(file, e);
    }
  }

  /** Copies a stopped broker's file, which stays as it is, into a new PostgreSQL database. */
  public static Result migrate(Path file, DatabaseLocation database) {
    if (database.postgres == null) {
      throw ErrorCode.BAD_URL.because("Data is migrated to a URL that starts with postgresql://.");
    }
    SqliteCopies.requireFile(file);
    // A running broker would go on accepting mail that the copy lacks.
    try (Connection lock = SqliteCopies.lock(file)) {
      return upload(file, database.postgres, false);
    } catch (IOException | SQLException e) {
      throw failed(file, e);
    }
  }

  private static void download(PostgresUrl url, Path file) {
    try (Transfer transfer = new Transfer(file, url)) {
      transfer.download(postgresSchemas());
    } catch (SQLException e) {
      throw url.unusable(e);
    }
  }

  private static Result upload(Path file, PostgresUrl url, boolean backup) {
    try (ScratchFile draft = ScratchFile.near(file)) {
      SqliteCopies.snapshot(file, draft.path());
      long messages = normalize(draft.path(), backup);
      try (Storage copy = DatabaseLocation.file(draft.path()).open()) {
        SingleRows.fill(copy.database());
      }
      try (Transfer transfer = new Transfer(draft.path(), url)) {
        transfer.upload(postgresSchemas(), PostgresMailStore::adoptCopiedMail);
      }
      return new Result(messages, null);
    } catch (IOException e) {
      throw failed(file, e);
    } catch (SQLException e) {
      throw url.unusable(
          e instanceof BatchUpdateException && e.getNextException() != null
              ? e.getNextException()
              : e);
    }
  }

  private static List<Map.Entry<String, List<String>>> postgresSchemas() {
    return Stream.concat(
            Stream.of(Map.entry("mail", PostgresMailStore.SCHEMA)),
            Broker.PORTABLE_SCHEMAS.stream())
        .toList();
  }

  /**
   * Opens a copy as a broker would, which proves that one can, and leaves all its mail in the
   * archive. Returns how much that is. The copy loses the original's id.
   *
   * @param backup whether the original may go on without it
   */
  private static long normalize(Path file, boolean backup) {
    MailLimits unlimited = new MailLimits(Integer.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);
    InstantSource beforeAnyExpiry = InstantSource.fixed(Instant.EPOCH);
    ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();
    try (Storage storage = DatabaseLocation.file(file).open();
        MailStore mail = storage.mail(unlimited, beforeAnyExpiry, timers)) {
      Database database = storage.database();
      Broker.PORTABLE_SCHEMAS.forEach(
          schema -> database.migrate(schema.getKey(), schema.getValue()));
      database.transactNow(DatabaseId::forget);
      if (backup) {
        database.transactNow(Broker.MARK_AS_BACKUP);
      }
      // A sweep archives what was waiting at the one before.
      long messages =
          mail.sweep()
              .thenCompose(done -> mail.sweep())
              .thenCompose(done -> mail.usage())
              .join()
              .messages();
      if (database.transactNow(sql -> sql.number("SELECT sum(messages) FROM mail_archive"))
          != messages) {
        throw ErrorCode.STORAGE_FAILED.because(
            "The database's count of its mail is wrong. Use an earlier backup.");
      }
      return messages;
    } catch (CompletionException e) {
      throw e.getCause() instanceof RollcallException failure ? failure : e;
    } finally {
      timers.shutdownNow();
    }
  }

  private static RollcallException failed(Path file, Exception cause) {

    return ErrorCode.BAD_FILE.because(
        "Cannot write at "
            + file
            + ": "
            + PrivateFiles.reason(cause)
            + ". Check the path, its permissions and the free space.",
        cause);
  }
}
