package dev.rollcall.broker.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL, whose advisory locks stand in for SQLite's one writer. Under its lock, work needs no
 * locking of rows, and numbers commit in the order they were drawn. Thread-safe.
 */
public final class PostgresDatabase implements Database {
  /** The advisory locks. Their numbers are shared with other releases. */
  enum Lock {
    /** Shared by every transaction, so that an upgrade of the tables runs alone. */
    TABLES(1),
    /** Shared by every running broker. */
    SERVING(3);

    final int number;

    Lock(int number) {
      this.number = number;
    }
  }

  private static final String DISK_FULL = "53100";

  private final Postgres postgres;
  private final Failures failures;
  private final Listeners listeners = new Listeners();
  private final LockQueues queues;

  PostgresDatabase(Postgres postgres) {
    this.postgres = postgres;
    failures = new Failures(postgres.url.toString());
    queues = new LockQueues(postgres.commitTimes, Writing::new, this::explain);
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> transact(String name, Work<T> work) {
    // It may come to run under another lock, for which it had to wait.
    Job<T> job =
        new Job<>(
            sql -> {
              sql.lock(name);
              return work.run(sql);
            });
    return queues.offer(name, job)
        ? job.future
        : CompletableFuture.failedFuture(Failures.stopping());
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> read(Work<T> work) {
    Job<T> job = new Job<>(work);
    try {
      postgres.readers().execute(() -> read(job));
      return job.future;
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(Failures.stopping());
    }
  }

  /** Runs work on the caller's thread, with no lock, and commits each statement by itself. */
  public <T extends @Nullable Object> T onConnection(Work<T> work) {
    try (Connection connection = postgres.borrow()) {
      return work.run(new Sql(connection));
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  @Override
  public void listen(String topic, Consumer<String> heard, Runnable missed) {
    listeners.add(topic, heard, missed);
  }

  @Override
  public CommitTimes commitTimes() {
    return postgres.commitTimes;
  }

  @Override
  public void close() {
    queues.close();
  }

  /** Only an upgrade makes the other brokers wait. */
  @Override
  public int migrate(String layer, List<String> versions) {
    try {
      return transactNow(
          sql -> {
            if (sql.number("SELECT count(to_regclass('schema_version'))") == 1
                && Schema.versionOf(sql, layer) == versions.size()) {
              return versions.size();
            }
            sql.send("SELECT pg_advisory_xact_lock(?, ?)", postgres.scope, Lock.TABLES.number);
            return Schema.migrate(sql, layer, translate(versions));
          });
    } catch (RollcallException e) {
      throw e.getCause() instanceof SQLException failure ? postgres.url.unusable(failure) : e;
    }
  }

  /** Where signals go. */
  public String channel() {
    return PostgresNotifications.channel(postgres.scope);
  }

  Listeners listeners() {
    return listeners;
  }

  /** Gives portable scripts PostgreSQL's type for bytes, and SQLite's order for text. */
  static List<String> translate(List<String> scripts) {
    return scripts.stream()
        .map(script -> script.replaceAll("\\bBLOB\\b", "BYTEA"))
        .map(script -> script.replaceAll("\\bTEXT\\b", "TEXT COLLATE \"C\""))
        .toList();
  }

  private void read(Job<?> job) {
    try {
      Connection connection = postgres.borrow();
      PostgresSql sql = new PostgresSql(connection, postgres.scope);
      sql.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      job.run(sql);
      rollBack(connection, sql);
    } catch (SQLException e) {
      job.failure = e;
    }
    job.complete(this::explain);
  }

  private void rollBack(Connection connection, PostgresSql sql) throws SQLException {
    try {
      sql.rollBack();
    } catch (SQLException e) {
      postgres.discard(connection);
      throw e;
    }
    connection.close();
  }

  // Callers learn nothing of the database's hosts or users; the log has those.
  private RollcallException explain(SQLException failure) {
    failures.log(failure);
    return DISK_FULL.equals(failure.getSQLState())
        ? Failures.diskIsFull(failure)
        : ErrorCode.STORAGE_FAILED.because(
            "The broker cannot use its database just now. Try again in a moment.", failure);
  }

  /** It begins in the trip of its first statement, and commits in that of its last writes. */
  private final class Writing implements GroupCommit.Transaction {
    private final String name;
    private @Nullable Connection connection;
    private @Nullable PostgresSql sql;

    Writing(String name) {
      this.name = name;
    }

    @Override
    public Sql begin() throws SQLException {
      connection = postgres.borrow();
      sql = new PostgresSql(connection, postgres.scope);
      sql.send("BEGIN");
      sql.send("SET LOCAL lock_timeout = " + LockQueues.BRIEF_WAIT_MS);
      sql.begin(name);
      sql.send("SELECT pg_advisory_xact_lock_shared(?, ?)", postgres.scope, Lock.TABLES.number);
      return sql;
    }

    @Override
    public void commit(List<Notification> signals) throws SQLException {
      requireNonNull(sql).commit(channel(), signals);
      requireNonNull(connection).close();
    }

    @Override
    public void rollBack() throws SQLException {
      if (connection != null) {
        PostgresDatabase.this.rollBack(connection, requireNonNull(sql));
      }
    }
  }
}
