package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** One broker's connections to a PostgreSQL database that other brokers may share. Thread-safe. */
public final class Postgres implements AutoCloseable {
  /** The pool has this many connections for mail's own threads. */
  public static final int MAIL_CONNECTIONS = 4;

  private static final int READERS = 4;
  private static final long BORROW_MS = 2000;
  private static final long RETRY_MS = 250;

  // A broker that hangs or vanishes while it holds a lock loses it within ten seconds. Queues are
  // empty one moment and long the next, so their plans must not rest on statistics.
  private static final String SESSION =
      """
      SET idle_in_transaction_session_timeout = '10s';
      SET tcp_keepalives_idle = 5;
      SET tcp_keepalives_interval = 1;
      SET tcp_keepalives_count = 5;
      SET lock_timeout = '20s';
      SET enable_seqscan = off;
      SET enable_bitmapscan = off;
      SET jit = off;
      SET default_transaction_isolation = 'read committed';
      SET plan_cache_mode = force_generic_plan;
      SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
      """;

  final PostgresUrl url;
  final CommitTimes commitTimes = new CommitTimes();

  /** Stands for the schema in locks and channels, which would otherwise span the database. */
  final int scope;

  private final HikariDataSource pool;
  private final PostgresNotifications signals;
  private final PostgresDatabase database;
  private final ExecutorService readers =
      Executors.newFixedThreadPool(READERS, new DefaultThreadFactory("rollcall-reader"));
  private volatile @Nullable Outage outage;

  private record Outage(SQLException cause, long retryAtNanos) {}

  private Postgres(PostgresUrl url) throws SQLException {
    this.url = url;
    try (Connection first = url.connect()) {
      Sql sql = new Sql(first);
      scope = scopeOf(sql);
      // Before the pool, whose settings would reach the other users of a transaction pooler.
      signals = new PostgresNotifications(url, scope, sql, this::hear, this::resume);
    }
    pool = new HikariDataSource(poolSettings(url));
    database = new PostgresDatabase(this);
    signals.start();
  }

  public static Postgres open(PostgresUrl url) {
    try {
      return new Postgres(url);
    } catch (SQLException e) {
      throw url.unusable(e);
    }
  }

  public PostgresDatabase database() {
    return database;
  }

  @Override
  public void close() {
    database.close();
    readers.shutdown();
    try {
      readers.awaitTermination(BORROW_MS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    signals.close();
    pool.close();
  }

  Executor readers() {
    return readers;
  }

  /** In an outage it fails at once, so that queued requests do not each wait their turn to fail. */
  Connection borrow() throws SQLException {
    Outage last = outage;
    if (last != null && System.nanoTime() - last.retryAtNanos < 0) {
      throw new SQLException(last.cause.getMessage(), last.cause);
    }
    try {
      return pool.getConnection();
    } catch (SQLException e) {
      SQLException cause = e.getCause() instanceof SQLException refusal ? refusal : e;
      outage = new Outage(cause, System.nanoTime() + MILLISECONDS.toNanos(RETRY_MS));
      throw cause;
    }
  }

  /** Ends a connection whose transaction is in doubt, which also frees its locks. */
  void discard(Connection connection) {
    pool.evictConnection(connection);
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

  private void hear(Notification signal) {
    database.listeners().hear(signal);
  }

  /** Listeners look at everything again after a gap, so the pool must be working by then. */
  private void resume() throws SQLException {
    pool.getHikariPoolMXBean().softEvictConnections();
    pool.getConnection().close();
    outage = null;
    database.listeners().missedSome();
  }

  private static HikariConfig poolSettings(PostgresUrl url) {
    HikariConfig settings = new HikariConfig();
    settings.setPoolName("rollcall-postgres");
    settings.setDriverClassName(Driver.class.getName());
    settings.setJdbcUrl(url.jdbcUrl());
    settings.setDataSourceProperties(url.properties());
    settings.setMaximumPoolSize(READERS + LockQueues.THREADS + MAIL_CONNECTIONS);
    settings.setMinimumIdle(2);
    settings.setConnectionTimeout(BORROW_MS);
    settings.setValidationTimeout(BORROW_MS / 2);
    settings.setInitializationFailTimeout(-1);
    settings.setConnectionInitSql(SESSION);
    return settings;
  }
}
