package dev.rollcall.broker.testing.postgres;

import dev.rollcall.broker.DatabaseLocation;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * An empty schema for each test, with an ordinary user, in a server that the tests start
 * themselves. Where PostgreSQL is not installed, the test is skipped and says so.
 */
public final class TestPostgres implements ExecutionCondition, BeforeEachCallback {
  public static final String PASSWORD = Cluster.PASSWORD;

  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  private Cluster cluster;
  private String owner;

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext test) {
    if (Cluster.programs().isPresent()) {
      return ConditionEvaluationResult.enabled("PostgreSQL is installed");
    }
    String reason = "PostgreSQL is not installed: no initdb on the PATH or in /usr/lib/postgresql";
    if (Boolean.getBoolean("rollcall.requirePostgres")) {
      throw new AssertionError(reason);
    } else if (REPORTED.add(test.getRequiredTestClass().getName())) {
      System.err.printf("Skipping %s. %s.%n", test.getRequiredTestClass().getName(), reason);
    }
    return ConditionEvaluationResult.disabled(reason);
  }

  @Override
  public void beforeEach(ExtensionContext test) throws IOException {
    cluster = Cluster.shared();
    startAfresh();
  }

  /** Turns to a new, empty schema. */
  public void startAfresh() {
    owner = "test" + NAMES.incrementAndGet();
    execute(
        "CREATE USER %1$s PASSWORD '%2$s'; CREATE SCHEMA AUTHORIZATION %1$s"
            .formatted(owner, PASSWORD));
  }

  /** Without the password, which is {@link #PASSWORD}. */
  public String url() {
    return url(owner);
  }

  public DatabaseLocation location() {
    return location(owner);
  }

  /** Another user of the same schema, who can be cut off alone. */
  public String addUser() {
    String user = "guest" + NAMES.incrementAndGet();
    execute("CREATE USER %s PASSWORD '%s' IN ROLE %s".formatted(user, PASSWORD, owner));
    return user;
  }

  public DatabaseLocation location(String user) {
    return DatabaseLocation.postgres(url(user), Map.of("PGPASSWORD", PASSWORD));
  }

  /** Ends a user's connections, and refuses new ones until {@link #letIn}. */
  public void cutOff(String user) {
    execute("ALTER USER " + user + " NOLOGIN");
    execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + user + "'");
  }

  public void letIn(String user) {
    execute("ALTER USER " + user + " LOGIN");
  }

  /** Restarts the server, which all tests share: whoever turns this on turns it off again. */
  public void setFsync(boolean on) {
    cluster.setFsync(on);
  }

  public void crashAndRestart() {
    cluster.crash();
    cluster.start();
  }

  /** Takes a dump with PostgreSQL's own tool, and returns what puts it back. */
  public Runnable dump() {
    String file = "dump" + NAMES.incrementAndGet();
    cluster.run("pg_dump", "-d", "postgres", "-n", owner, "-Fc", "-f", file);
    return () ->
        cluster.run("pg_restore", "-d", "postgres", "--clean", "--single-transaction", file);
  }

  /** Runs statements in the test's schema, as the superuser. */
  public void execute(String statements) {
    try (Connection connection = cluster.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("SET search_path = " + owner + "; " + statements);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private String url(String user) {
    return "postgresql://%s@127.0.0.1:%d/postgres?currentSchema=%s"
        .formatted(user, cluster.port, owner);
  }
}
