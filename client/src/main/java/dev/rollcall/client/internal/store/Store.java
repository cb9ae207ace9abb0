package dev.rollcall.client.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.SharedCall;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.sqlite.JDBC;

/**
 * The database of one home, which many processes share. Threads that write at once share a commit.
 */
public final class Store implements AutoCloseable {
  private static final String FILE = "state.db";
  private static final int VERSION = 1;

  private record Job<T>(Function<Sql, T> work, boolean durable, CompletableFuture<T> outcome) {
    /**
     * Runs apart from the others in its transaction, and returns how to report once that is
     * committed.
     */
    Runnable run(Sql sql) {
      sql.update("SAVEPOINT job");
      try {
        T result = work.apply(sql);
        sql.update("RELEASE job");
        return () -> outcome.complete(result);
      } catch (RuntimeException e) {
        outcome.completeExceptionally(e);
        sql.script("ROLLBACK TO job; RELEASE job");
        return () -> {};
      }
    }
  }

  private final Sql sql;
  private final Queue<Job<?>> waiting = new ConcurrentLinkedQueue<>();
  private final SharedCall<Integer> committer = new SharedCall<>(this::commitWaiting);
  private boolean syncing = true;
  private boolean closed;

  private Store(String url, String file) {
    Properties options = new Properties();
    options.setProperty("busy_timeout", "30000");
    options.setProperty("jdbc.get_generated_keys", "false");
    try {
      sql = new Sql(JDBC.createConnection(url, options), file);
    } catch (SQLException e) {
      throw Sql.unusable(file, e);
    }
    try {
      prepare(file);
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  public static Store in(PrivateFolder home) {
    // SQLite does not wait for another process that is switching a new file to WAL.
    return home.locked(
        () -> {
          Path file = home.touch(FILE);
          return new Store("jdbc:sqlite:" + file.toUri(), file.toString());
        });
  }

  public static Store inMemory() {
    return new Store("jdbc:sqlite::memory:", "the in-memory store");
  }

  public synchronized <T> T read(Function<Sql, T> work) {
    requireOpen();
    return work.apply(sql);
  }

  /**
   * Writes so as to survive a crash of the process. For what a resend would heal after a power cut.
   */
  public <T> T commit(Function<Sql, T> work) {
    return submit(new Job<>(work, false, new CompletableFuture<>()));
  }

  /** Writes, and returns once that is synced to disk. */
  public <T> T commitDurably(Function<Sql, T> work) {
    return submit(new Job<>(work, true, new CompletableFuture<>()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    sql.close();
  }

  private <T> T submit(Job<T> job) {
    waiting.add(job);
    committer.call();
    return SharedCall.outcomeOf(job.outcome());
  }

  private synchronized int commitWaiting() {
    List<Job<?>> jobs = new ArrayList<>();
    boolean durable = false;
    for (Job<?> job = waiting.poll(); job != null; job = waiting.poll()) {
      jobs.add(job);
      durable |= job.durable();
    }
    try {
      if (!jobs.isEmpty()) {
        transact(jobs, durable).forEach(Runnable::run);
      }
    } catch (RuntimeException | Error e) {
      jobs.forEach(job -> job.outcome().completeExceptionally(e));
    }
    return jobs.size();
  }

  private List<Runnable> transact(List<Job<?>> jobs, boolean durable) {
    requireOpen();
    if (durable != syncing) {
      sql.script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
      syncing = durable;
    }
    sql.update("BEGIN IMMEDIATE");
    try {
      List<Runnable> reports = new ArrayList<>();
      jobs.forEach(job -> reports.add(job.run(sql)));
      sql.update("COMMIT");
      return reports;
    } catch (RuntimeException | Error e) {
      try {
        sql.script("ROLLBACK");
      } catch (RollcallException rolledBackAlready) {
        e.addSuppressed(rolledBackAlready);
      }
      throw e;
    }
  }

  private void requireOpen() {
    if (closed) {
      throw ErrorCode.CLOSED.because("This session was closed.");
    }
  }

  private void prepare(String file) {
    sql.script(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608");
    long found = sql.number("PRAGMA user_version");
    if (found > VERSION) {
      throw ErrorCode.BAD_FILE.because("A newer Rollcall wrote " + file + ": upgrade this one.");
    }
    if (found == 0) {
      try (InputStream schema =
          Objects.requireNonNull(Store.class.getResourceAsStream("schema.sql"))) {
        sql.script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
        sql.script(
            "BEGIN IMMEDIATE;"
                + new String(schema.readAllBytes(), UTF_8)
                + "PRAGMA user_version = "
                + VERSION
                + "; COMMIT");
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
