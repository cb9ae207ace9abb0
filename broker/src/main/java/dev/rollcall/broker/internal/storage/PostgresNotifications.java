package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hears all brokers' signals, on a connection and a thread of its own. PostgreSQL keeps nothing for
 * a listener that is away, so each reconnection is reported as a gap.
 */
public final class PostgresNotifications implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresNotifications.class);

  /** How long a connection may be silent, and then how long it has to answer. */
  private static final int QUIET_SECONDS = 5;

  private static final long RETRY_MS = 250;

  private final PostgresUrl url;
  private final int scope;
  private final Listeners listeners;
  private final CountDownLatch closed = new CountDownLatch(1);
  private volatile Connection connection;

  /** Listens, and proves it with a notification from {@code other}, a second connection. */
  PostgresNotifications(PostgresUrl url, int scope, Sql other, Listeners listeners)
      throws SQLException {
    this.url = url;
    this.scope = scope;
    this.listeners = listeners;
    connection = subscribe(other);
  }

  void start(PostgresPool pool) {
    Thread thread = new Thread(() -> run(pool), "rollcall-signals");
    thread.setDaemon(true);
    thread.start();
  }

  static String channel(int scope) {
    return "rollcall_" + scope;
  }

  /** The notifications that signal each of the details, for a procedure to send. */
  public static String[] pack(String topic, Collection<String> details) {
    return pack(details.stream().map(detail -> new Notification(topic, detail)).toList());
  }

  /** Puts the signals into as few notifications as hold them, one to a line. */
  static String[] pack(List<Notification> signals) {
    List<String> packets = new ArrayList<>();
    StringBuilder packet = new StringBuilder();
    for (Notification signal : signals) {
      String line = signal.topic() + " " + signal.detail() + "\n";
      if (packet.length() + line.length() > Notification.MAX_CHARS + 1) {
        packets.add(packet.toString());
        packet.setLength(0);
      }
      packet.append(line);
    }
    if (!packet.isEmpty()) {
      packets.add(packet.toString());
    }
    return packets.toArray(String[]::new);
  }

  @Override
  public void close() {
    closed.countDown();
    drop(connection);
  }

  private Connection subscribe(@Nullable Sql other) throws SQLException {
    Connection fresh = url.connect();
    try (Statement statement = fresh.createStatement()) {
      statement.execute("LISTEN " + channel(scope));
      if (other != null && !hears(fresh, other)) {
        statement.execute("UNLISTEN " + channel(scope));
        throw new SQLException(
            "its notifications do not arrive, as behind a pooler in transaction mode. Use the database's direct URL, or a pooler in session mode");
      }
      statement.execute(
          "SELECT pg_advisory_lock_shared(%d, %d)"
              .formatted(scope, PostgresDatabase.Lock.SERVING.number));
      return fresh;
    } catch (SQLException e) {
      drop(fresh);
      throw e;
    }
  }

  private boolean hears(Connection listening, Sql other) throws SQLException {
    other.script("NOTIFY " + channel(scope));
    return listening.unwrap(PGConnection.class).getNotifications(QUIET_SECONDS * 1000).length > 0;
  }

  private void run(PostgresPool pool) {
    while (isOpen()) {
      try {
        receive();
      } catch (SQLException e) {
        drop(connection);
        if (isOpen()) {
          LOG.warn("Lost the connection to {}, and will keep trying: {}", url, e.getMessage());
          reconnect(pool);
        }
      }
    }
    drop(connection);
  }

  private void receive() throws SQLException {
    PGNotification[] packets =
        connection.unwrap(PGConnection.class).getNotifications(QUIET_SECONDS * 1000);
    if (packets.length == 0 && !connection.isValid(QUIET_SECONDS)) {
      throw new SQLException("it does not answer");
    }
    for (PGNotification packet : packets) {
      packet.getParameter().lines().forEach(this::hear);
    }
  }

  private void hear(String line) {
    String[] parts = line.split(" ", 2);
    try {
      listeners.hear(new Notification(parts[0], parts.length == 2 ? parts[1] : ""));
    } catch (IllegalArgumentException e) {
      LOG.debug("Skipped a notification that no broker sent", e);
    }
  }

  private void reconnect(PostgresPool pool) {
    try {
      while (!closed.await(RETRY_MS, MILLISECONDS)) {
        try {
          connection = subscribe(null);
          // Listeners look at everything again, so the pool must be working by then.
          pool.renew();
          listeners.missedSome();
          LOG.warn("Connected to {} again.", url);
          return;
        } catch (SQLException e) {
          drop(connection);
          LOG.debug("Still no connection: {}", e.getMessage());
        }
      }
    } catch (InterruptedException e) {
      closed.countDown();
    }
  }

  private boolean isOpen() {
    return closed.getCount() > 0;
  }

  // Unlike close(), this does not wait for the thread that is reading.
  private static void drop(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("The connection was already gone", e);
    }
  }
}
