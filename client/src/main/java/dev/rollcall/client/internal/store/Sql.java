package dev.rollcall.client.internal.store;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Statements on one connection. Only the thread that {@link Store} let in may use it. */
public final class Sql {
  @FunctionalInterface
  public interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Connection connection;
  private final String file;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  Sql(Connection connection, String file) {
    this.connection = connection;
    this.file = file;
  }

  /** Many values as one argument, for {@code IN (SELECT value FROM json_each(?))}. */
  static String each(Collection<?> values) {
    ArrayNode array = Json.object().arrayNode();
    for (Object value : values) {
      if (value instanceof Long number) {
        array.add(number);
      } else {
        array.add(value.toString());
      }
    }
    return Json.string(array);
  }

  /** Returns how many rows changed. */
  public int update(String statement, @Nullable Object... arguments) {
    try {
      return bind(statement, arguments).executeUpdate();
    } catch (SQLException e) {
      throw failed(statement, e);
    }
  }

  public <T> List<T> list(String query, Row<T> reader, @Nullable Object... arguments) {
    List<T> rows = new ArrayList<>();
    scan(query, row -> rows.add(reader.read(row)), arguments);
    return rows;
  }

  public <T> Optional<T> first(String query, Row<T> reader, @Nullable Object... arguments) {
    List<T> rows = new ArrayList<>(1);
    scan(query, row -> !rows.add(reader.read(row)), arguments);
    return rows.isEmpty() ? Optional.empty() : Optional.of(rows.get(0));
  }

  /** The first column of each row. */
  public List<String> texts(String query, @Nullable Object... arguments) {
    return list(query, row -> row.getString(1), arguments);
  }

  public Optional<String> text(String query, @Nullable Object... arguments) {
    return first(query, row -> row.getString(1), arguments);
  }

  /** The first column of the first row; 0 if that is null or there is none. */
  public long number(String query, @Nullable Object... arguments) {
    return first(query, row -> row.getLong(1), arguments).orElse(0L);
  }

  /** Visits rows for as long as the visitor returns true. */
  public void scan(String query, Row<Boolean> visitor, @Nullable Object... arguments) {
    try (ResultSet rows = bind(query, arguments).executeQuery()) {
      boolean more = true;
      while (more && rows.next()) {
        more = visitor.read(rows);
      }
    } catch (SQLException e) {
      throw failed(query, e);
    }
  }

  /** Runs statements without keeping them prepared, which pragmas and schema changes need. */
  void script(String statements) {
    try (Statement script = connection.createStatement()) {
      script.executeUpdate(statements);
    } catch (SQLException e) {
      throw failed(statements, e);
    }
  }

  /** Returns whether it worked. For undoing what SQLite may have undone already. */
  boolean attempt(String statement) {
    try {
      script(statement);
      return true;
    } catch (RollcallException e) {
      return false;
    }
  }

  void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw StoreFailures.explain(file, e);
    }
  }

  private PreparedStatement bind(String statement, @Nullable Object[] arguments)
      throws SQLException {
    PreparedStatement ready = prepared.get(statement);
    if (ready == null) {
      ready = connection.prepareStatement(statement);
      prepared.put(statement, ready);
    }
    for (int i = 0; i < arguments.length; i++) {
      // The driver stores keys, addresses and statuses as their text.
      ready.setObject(i + 1, arguments[i]);
    }
    return ready;
  }

  private RollcallException failed(String statement, SQLException cause) {
    // The driver finalizes a statement on most errors, so it must be prepared again.
    prepared.remove(statement);
    return StoreFailures.explain(file, cause);
  }
}
