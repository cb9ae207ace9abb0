package dev.rollcall.broker.internal.storage;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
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

  /** Runs a job, and gives the connection back. */
  private interface Runner {
    void run(Job<?> job, Connection connection) throws SQLException;
  }

  private static final String DISK_FULL = "53100";

  private static final int READERS = 4;

  /** More than mail's queues that may be waiting for a lock. */
  private static final int CALLERS = 4;

  private final PostgresUrl url;

  /** Stands for the schema in locks and channels, which would otherwise span the database. */
  private final int scope;

  private final PostgresPool pool;
  private final PostgresNotifications notifications;
  private final Failures failures;
  private final Listeners listeners = new Listeners();
  private final CommitTimes commitTimes = new CommitTimes();
  private final LockQueues queues = new LockQueues(commitTimes, Writing::new, this::explain);
  private final ExecutorService readers =
      Executors.newFixedThreadPool(READERS, new DefaultThreadFactory("rollcall-reader"));
  private final ExecutorService callers =
      Executors.newFixedThreadPool(CALLERS, new DefaultThreadFactory("rollcall-mail"));

  private PostgresDatabase(PostgresUrl url) throws SQLException {
    this.url = url;
    try (Connection first = url.connect()) {
      Sql sql = new Sql(first);
      scope = scopeOf(sql);
      // Before the pool, whose settings would reach the other users of a transaction pooler.
      notifications = new PostgresNotifications(url, scope, sql, listeners);
    }
    failures = new Failures(url.toString());
    pool = new PostgresPool(url, READERS + CALLERS + LockQueues.THREADS);
    notifications.start(pool);
  }

  public static PostgresDatabase open(PostgresUrl url) {
    try {
      return new PostgresDatabase(url);
    } catch (SQLException e) {
      throw url.unusable(e);
    }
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
    return runOn(readers, work, this::runInSnapshot);
  }

  /** Runs work with no lock and no transaction: each statement commits by itself. */
  public <T extends @Nullable Object> CompletableFuture<T> call(Work<T> work) {
    return runOn(callers, work, this::runBare);
  }

  @Override
  public void listen(String topic, Consumer<String> heard, Runnable missed) {
    listeners.add(topic, heard, missed);
  }

  @Override
  public CommitTimes commitTimes() {
    return commitTimes;
  }

  @Override
  public void close() {
    queues.close();
    readers.shutdown();
    callers.shutdown();
    try {
      readers.awaitTermination(2, SECONDS);
      callers.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    notifications.close();
    pool.close();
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
            sql.send("SELECT pg_advisory_xact_lock(?, ?)", scope, Lock.TABLES.number);
            return Schema.migrate(sql, layer, translate(versions));
          });
    } catch (RollcallException e) {
      throw e.getCause() instanceof SQLException failure ? url.unusable(failure) : e;
    }
  }

  /** Where signals go. */
  public String channel() {
    return PostgresNotifications.channel(scope);
  }

  static int scopeOf(Sql sql) throws SQLException {
    if (sql.number("SELECT pg_is_in_recovery()::int") == 1) {
      throw new SQLException("it is a standby, and brokers need the primary");
    }
    if (sql.number("SELECT (current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII'))::int")
        == 0) {
      throw new SQLException("its encoding cannot hold all text; create it with ENCODING 'UTF8'");
    }
    String schema =
        sql.first("SELECT coalesce(current_schema(), '')", row -> row.getString(1)).orElse("");
    if (schema.isEmpty()) {
      throw new SQLException("no schema on its search_path exists");
    }
    return ("rollcall." + schema).hashCode() & Integer.MAX_VALUE;
  }

  /** Gives portable scripts PostgreSQL's type for bytes, and SQLite's order for text. */
  static List<String> translate(List<String> scripts) {
    return scripts.stream()
        .map(script -> script.replaceAll("\\bBLOB\\b", "BYTEA"))
        .map(script -> script.replaceAll("\\bTEXT\\b", "TEXT COLLATE \"C\""))
        .toList();
  }

  private <T extends @Nullable Object> CompletableFuture<T> runOn(
      Executor threads, Work<T> work, Runner runner) {
    Job<T> job = new Job<>(work);
    try {
      threads.execute(
          () -> {
            try {
              runner.run(job, pool.borrow());
            } catch (SQLException e) {
              job.failure = e;
            }
            job.complete(this::explain);
          });
      return job.future;
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(Failures.stopping());
    }
  }

  private void runInSnapshot(Job<?> job, Connection connection) throws SQLException {
    PostgresSql sql = new PostgresSql(connection, scope);
    sql.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    job.run(sql);
    rollBack(connection, sql);
  }

  private void runBare(Job<?> job, Connection connection) throws SQLException {
    try (connection) {
      job.run(new Sql(connection));
    }
  }

  private void rollBack(Connection connection, PostgresSql sql) throws SQLException {
    try {
      sql.rollBack();
    } catch (SQLException e) {
      pool.discard(connection);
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
      connection = pool.borrow();
      sql = new PostgresSql(connection, scope);
      sql.send("BEGIN");
      sql.send("SET LOCAL lock_timeout = " + LockQueues.BRIEF_WAIT_MS);
      sql.begin(name);
      sql.send("SELECT pg_advisory_xact_lock_shared(?, ?)", scope, Lock.TABLES.number);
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
