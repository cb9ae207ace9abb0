package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Pubkey;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plain JDBC on one connection, with each statement prepared once. Arguments fill the {@code ?}s;
 * keys and addresses go in as their text. Used by one thread at a time.
 */
public class Sql {
  /** Makes a value of the current row. */
  @FunctionalInterface
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  /** Takes the current row, and says whether it wants the next. */
  @FunctionalInterface
  public interface RowVisitor {
    boolean visit(ResultSet row) throws SQLException;
  }

  /** What the current transaction has signalled. */
  final List<Notification> signals = new ArrayList<>();

  private final Connection connection;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  Sql(Connection connection) {
    this.connection = connection;
  }

  /** Returns how many rows changed. */
  public int update(String statement, @Nullable Object... arguments) throws SQLException {
    try {
      PreparedStatement bound = bind(statement, arguments);
      int changed = bound.executeUpdate();
      bound.clearParameters();
      return changed;
    } catch (SQLException e) {
      throw forget(statement, e);
    }
  }

  /** As {@link #update}, but it may travel with the next statement, and fail only then. */
  public void send(String statement, @Nullable Object... arguments) throws SQLException {
    update(statement, arguments);
  }

  /**
   * Takes one more of the locks of {@link Database#transact}, until the transaction ends. What was
   * read before may be out of date.
   */
  public void lock(String name) throws SQLException {}

  /** As {@link #lock}, but beside others who only share it. */
  public void share(String name) throws SQLException {}

  /** Runs a statement once for each set of arguments, in few round trips. */
  public void updateEach(String statement, List<Object[]> argumentSets) throws SQLException {
    try {
      for (Object[] arguments : argumentSets) {
        bind(statement, arguments).addBatch();
      }
      bind(statement, new Object[0]).executeBatch();
    } catch (SQLException e) {
      throw forget(statement, e);
    }
  }

  /** Runs a query, or a change with {@code RETURNING}. The visitor must not run the same one. */
  public void scan(String query, RowVisitor visitor, @Nullable Object... arguments)
      throws SQLException {
    try (ResultSet rows = query(query, arguments)) {
      boolean wanted = true;
      while (wanted && rows.next()) {
        wanted = visitor.visit(rows);
      }
    } catch (SQLException e) {
      throw forget(query, e);
    }
  }

  public <T> List<T> list(String query, RowMapper<T> mapper, @Nullable Object... arguments)
      throws SQLException {
    List<T> values = new ArrayList<>();
    scan(query, row -> values.add(mapper.map(row)), arguments);
    return values;
  }

  public <T> Optional<T> first(String query, RowMapper<T> mapper, @Nullable Object... arguments)
      throws SQLException {
    List<T> values = new ArrayList<>(1);
    scan(query, row -> !values.add(mapper.map(row)), arguments);
    return values.isEmpty() ? Optional.empty() : Optional.of(values.get(0));
  }

  /** The first column of each row. */
  public List<String> texts(String query, @Nullable Object... arguments) throws SQLException {
    return list(query, row -> row.getString(1), arguments);
  }

  /** The second column of each row, by the first. */
  public Map<String, Long> totals(String query, @Nullable Object... arguments) throws SQLException {
    Map<String, Long> totals = new HashMap<>();
    scan(query, row -> totals.put(row.getString(1), row.getLong(2)) == null, arguments);
    return totals;
  }

  /** The first column of the first row; 0 if that is null or there is none. */
  public long number(String query, @Nullable Object... arguments) throws SQLException {
    return first(query, row -> row.getLong(1), arguments).orElse(0L);
  }

  /** Runs statements without arguments, separated by semicolons. */
  public void script(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(statements);
    }
  }

  /** Tells every broker's listeners, if and when this transaction commits. */
  public void signal(String topic, String detail) {
    signals.add(new Notification(topic, detail));
  }

  /**
   * As {@link #signal}, for a topic that only ends waits, whose waiters then look for themselves.
   * It may follow the commit rather than be part of it.
   */
  public void wake(String topic, String detail) {
    signal(topic, detail);
  }

  ResultSet query(String query, @Nullable Object[] arguments) throws SQLException {
    return bind(query, arguments).executeQuery();
  }

  void savepoint(String name) throws SQLException {
    send("SAVEPOINT " + name);
  }

  void rollBackTo(String savepoint) throws SQLException {
    update("ROLLBACK TO " + savepoint);
  }

  /** The lock for which it last waited in vain, if it did since the last savepoint. */
  @Nullable String awaitedLock() {
    return null;
  }

  final PreparedStatement bind(String text, @Nullable Object[] arguments) throws SQLException {
    PreparedStatement statement = prepared.get(text);
    if (statement == null) {
      statement = connection.prepareStatement(text);
      prepared.put(text, statement);
    }
    for (int i = 0; i < arguments.length; i++) {
      Object value = arguments[i];
      boolean named = value instanceof Pubkey || value instanceof Address;
      statement.setObject(i + 1, named ? String.valueOf(value) : value);
    }
    return statement;
  }

  // The SQLite driver finalizes a statement that fails, so it cannot be used again.
  private SQLException forget(String text, SQLException failure) {
    PreparedStatement statement = prepared.remove(text);
    try {
      if (statement != null) {
        statement.close();
      }
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
    return failure;
  }
}
