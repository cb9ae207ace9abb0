package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL, with SQLite's one writer at a time: each commit holds a lock that all brokers share.
 * So the layers' SQL needs no locking of its own, and numbers commit in the order they were drawn.
 */
public final class PostgresDatabase extends SerialDatabase {
  /** The advisory locks. Their numbers are shared with other releases. */
  enum Lock {
    GENERAL(1),
    MAIL(2),
    /** Shared by every running broker. */
    SERVING(3);

    final int number;

    Lock(int number) {
      this.number = number;
    }
  }

  private static final String DISK_FULL = "53100";

  final Lock lock;

  private final Postgres postgres;
  private final String begin;
  private @Nullable Connection writing;

  PostgresDatabase(Postgres postgres, Lock lock) {
    super(postgres.url.toString(), postgres.commitTimes);
    this.postgres = postgres;
    this.lock = lock;
    begin =
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(%d, %d)"
            .formatted(postgres.scope, lock.number);
    start();
  }

  /** Like {@link #read}, but beside other work, and each statement sees the latest commit. */
  public <T extends @Nullable Object> CompletableFuture<T> glance(Work<T> work) {
    try {
      return CompletableFuture.supplyAsync(
          () -> {
            try (Connection connection = postgres.borrow()) {
              return work.run(new Sql(connection));
            } catch (SQLException e) {
              throw explain(e);
            }
          },
          postgres.readers());
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(stopping());
    }
  }

  @Override
  public int migrate(String layer, List<String> versions) {
    try {
      return postgres
          .database()
          .transactNow(sql -> Schema.migrate(sql, layer, translate(versions)));
    } catch (RollcallException e) {
      throw e.getCause() instanceof SQLException failure ? postgres.url.unusable(failure) : e;
    }
  }

  /** Gives portable scripts PostgreSQL's type for bytes, and SQLite's order for text. */
  static List<String> translate(List<String> scripts) {
    return scripts.stream()
        .map(script -> script.replaceAll("\\bBLOB\\b", "BYTEA"))
        .map(script -> script.replaceAll("\\bTEXT\\b", "TEXT COLLATE \"C\""))
        .toList();
  }

  @Override
  Sql begin() throws SQLException {
    writing = postgres.borrow();
    execute(writing, begin);
    return new Sql(writing);
  }

  @Override
  void end(boolean commit, List<Notification> signals) throws SQLException {
    Connection connection = writing;
    writing = null;
    if (connection != null && commit) {
      // In a spoiled transaction the SELECT fails, where a lone COMMIT would quietly roll back.
      finish(
          connection,
          "SELECT pg_notify(?, packet) FROM unnest(?::text[]) packet; COMMIT",
          PostgresNotifications.channel(postgres.scope),
          PostgresNotifications.pack(signals));
    } else if (connection != null) {
      finish(connection, "ROLLBACK");
    }
  }

  @Override
  <T extends @Nullable Object> T query(Work<T> work) throws SQLException {
    Connection connection = postgres.borrow();
    try {
      execute(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      return work.run(new Sql(connection));
    } finally {
      finish(connection, "ROLLBACK");
    }
  }

  // Callers learn nothing of the database's hosts or users; the log has those.
  @Override
  RollcallException refusalFor(SQLException failure) {
    return DISK_FULL.equals(failure.getSQLState())
        ? diskIsFull(failure)
        : ErrorCode.STORAGE_FAILED.because(
            "The broker cannot use its database just now. Try again in a moment.", failure);
  }

  @Override
  void release() {}

  private void finish(Connection connection, String ending, Object... arguments)
      throws SQLException {
    try {
      execute(connection, ending, arguments);
    } catch (SQLException e) {
      postgres.discard(connection);
      throw e;
    }
    connection.close();
  }

  /** Sends several statements in one round trip. */
  private static void execute(Connection connection, String statements, Object... arguments)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(statements)) {
      for (int i = 0; i < arguments.length; i++) {
        statement.setObject(i + 1, arguments[i]);
      }
      statement.execute();
    }
  }
}
