package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** One broker's pooled connections to PostgreSQL, and the settings of each. Thread-safe. */
final class PostgresPool implements AutoCloseable {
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

  private record Outage(SQLException cause, long retryAtNanos) {}

  private final HikariDataSource pool;
  private volatile @Nullable Outage outage;

  PostgresPool(PostgresUrl url, int size) {
    HikariConfig settings = new HikariConfig();
    settings.setPoolName("rollcall-postgres");
    settings.setDriverClassName(Driver.class.getName());
    settings.setJdbcUrl(url.jdbcUrl());
    settings.setDataSourceProperties(url.properties());
    settings.setMaximumPoolSize(size);
    settings.setMinimumIdle(2);
    settings.setConnectionTimeout(BORROW_MS);
    settings.setValidationTimeout(BORROW_MS / 2);
    settings.setInitializationFailTimeout(-1);
    settings.setConnectionInitSql(SESSION);
    pool = new HikariDataSource(settings);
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

  /** Replaces the connections from before an outage, and fails unless a new one works. */
  void renew() throws SQLException {
    pool.getHikariPoolMXBean().softEvictConnections();
    pool.getConnection().close();
    outage = null;
  }

  @Override
  public void close() {
    pool.close();
  }
}
