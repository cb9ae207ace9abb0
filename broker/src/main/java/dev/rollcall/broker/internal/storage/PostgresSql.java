package dev.rollcall.broker.internal.storage;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One transaction on PostgreSQL, whose writes wait to share a trip with the next statement. */
final class PostgresSql extends Sql {
  /** The driver and the server prepare each series of statements anew, so series are kept short. */
  private static final int STATEMENTS_PER_TRIP = 16;

  private final long lockSeed;
  private final List<String> unsent = new ArrayList<>();
  private final List<@Nullable Object> unsentArguments = new ArrayList<>();
  private final Set<String> laterLocks = new HashSet<>();
  private final Set<String> wakingTopics = new HashSet<>();
  private @Nullable String firstLock;
  private @Nullable String awaitedLock;

  /**
   * @param lockSeed keeps its locks apart from the same names in another schema
   */
  PostgresSql(Connection connection, long lockSeed) {
    super(connection);
    this.lockSeed = lockSeed;
  }

  /** Begins to write. Until then it only reads, and takes no locks. */
  void begin(String lock) throws SQLException {
    firstLock = lock;
    send("SELECT pg_advisory_xact_lock(hashtextextended(?, ?))", lock, lockSeed);
  }

  @Override
  public void send(String statement, @Nullable Object... arguments) throws SQLException {
    if (unsent.size() == STATEMENTS_PER_TRIP) {
      flush();
    }
    unsent.add(statement);
    Collections.addAll(unsentArguments, arguments);
  }

  @Override
  public int update(String statement, @Nullable Object... arguments) throws SQLException {
    send(statement, arguments);
    return makeTrip().getUpdateCount();
  }

  @Override
  public void updateEach(String statement, List<Object[]> argumentSets) throws SQLException {
    flush();
    super.updateEach(statement, argumentSets);
  }

  @Override
  public void script(String statements) throws SQLException {
    flush();
    super.script(statements);
  }

  @Override
  public void lock(String name) throws SQLException {
    take("pg_advisory_xact_lock", name);
    laterLocks.add(name);
  }

  @Override
  public void share(String name) throws SQLException {
    take("pg_advisory_xact_lock_shared", name);
  }

  @Override
  public void wake(String topic, String detail) {
    wakingTopics.add(topic);
    signal(topic, detail);
  }

  @Override
  ResultSet query(String query, @Nullable Object[] arguments) throws SQLException {
    send(query, arguments);
    return makeTrip().getResultSet();
  }

  /** One to a trip, or a failure could be taken back to an earlier one of the same name. */
  @Override
  void savepoint(String name) throws SQLException {
    if (unsent.stream().anyMatch(statement -> statement.startsWith("SAVEPOINT"))) {
      flush();
    }
    super.savepoint(name);
  }

  @Override
  void rollBackTo(String savepoint) throws SQLException {
    // Locks go with the savepoint, and asking again for one that stayed does no harm.
    laterLocks.clear();
    awaitedLock = null;
    super.rollBackTo(savepoint);
  }

  @Override
  @Nullable String awaitedLock() {
    return awaitedLock;
  }

  /**
   * A commit that notifies holds a lock of the whole database until it is synced, and so shares its
   * sync with no other. Wakes go in a second transaction of the same trip, which needs no sync.
   */
  void commit(String channel, List<Notification> signals) throws SQLException {
    Map<Boolean, List<Notification>> waking =
        signals.stream()
            .collect(Collectors.partitioningBy(it -> wakingTopics.contains(it.topic())));
    String packets = "pg_notify(?, packet) FROM unnest(?::text[]) packet";
    // In a spoiled transaction the first SELECT fails, where a lone COMMIT would quietly roll back.
    // After the COMMIT no wait for a lock may time out, or the work would be run again.
    update(
        "SELECT " + packets + "; COMMIT; SELECT set_config('lock_timeout', '0', true), " + packets,
        channel,
        PostgresNotifications.pack(requireNonNull(waking.get(false))),
        channel,
        PostgresNotifications.pack(requireNonNull(waking.get(true))));
  }

  /** Ends the transaction, without what was not yet sent. */
  void rollBack() throws SQLException {
    unsent.clear();
    unsentArguments.clear();
    update("ROLLBACK");
  }

  private void take(String function, String name) throws SQLException {
    if (firstLock != null && !name.equals(firstLock) && !laterLocks.contains(name)) {
      // Apart, so that a wait for this lock is not mistaken for one for the first.
      flush();
      awaitedLock = name;
      update("SELECT " + function + "(hashtextextended(?, ?))", name, lockSeed);
      awaitedLock = null;
    }
  }

  private void flush() throws SQLException {
    if (!unsent.isEmpty()) {
      makeTrip();
    }
  }

  /** Returns with the outcome of the last statement at hand. */
  private PreparedStatement makeTrip() throws SQLException {
    int earlier = unsent.size() - 1;
    String statements = String.join(";", unsent);
    @Nullable Object[] arguments = unsentArguments.toArray();
    unsent.clear();
    unsentArguments.clear();
    PreparedStatement bound = bind(statements, arguments);
    bound.execute();
    bound.clearParameters();
    for (int i = 0; i < earlier; i++) {
      bound.getMoreResults();
    }
    return bound;
  }
}
