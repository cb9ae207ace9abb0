package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.ErrorCode;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Copies rows between a SQLite file and PostgreSQL, in one transaction on each side. The file's
 * schema says which tables and columns there are, so a layer needs no code of its own for this.
 */
public final class Transfer implements AutoCloseable {
  private static final int ROWS_AT_ONCE = 1000;
  private static final int BYTES_AT_ONCE = 8 << 20;

  /** Few enough that the largest payloads fit into memory. */
  private static final int FETCHED_ROWS = 32;

  private record Column(String name, String type) {}

  private final PostgresUrl url;
  private final SqliteFile file;
  private final Connection server;

  /** The file's tables must be up to date, and all its mail in the table {@code mail}. */
  public Transfer(Path file, PostgresUrl url) throws SQLException {
    this.url = url;
    this.server = url.connect();
    try {
      // Single statements may take long here.
      server.setNetworkTimeout(Runnable::run, 0);
      server.setAutoCommit(false);
      this.file = SqliteFile.open(file);
    } catch (SQLException | RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** Fills the file with one moment of the server's data. */
  public void download(List<Map.Entry<String, List<String>>> schemas) throws SQLException {
    server.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    Sql source = new Sql(server);
    if (source.number("SELECT count(to_regclass('schema_version'))") == 0) {
      throw new SQLException("no broker has used it");
    }
    for (Map.Entry<String, List<String>> schema : schemas) {
      if (Schema.versionOf(source, schema.getKey()) != schema.getValue().size()) {
        throw new SQLException(
            "another release wrote it; back it up with the one that its brokers run");
      }
    }
    file.connection().setAutoCommit(false);
    for (String table : tables()) {
      copy(table, server, file.connection());
    }
    file.connection().commit();
  }

  /** Makes the server's tables and fills them, or changes nothing. They must hold no data yet. */
  public void upload(List<Map.Entry<String, List<String>>> schemas, Database.Work<?> last)
      throws SQLException {
    Sql target = new Sql(server);
    String lock = "SELECT pg_try_advisory_xact_lock(?, ?)::int";
    if (target.number(lock, PostgresDatabase.scopeOf(target), PostgresDatabase.Lock.SERVING.number)
        == 0) {
      throw ErrorCode.STORAGE_FAILED.because("Brokers are using " + url + ". Stop them first.");
    }
    for (Map.Entry<String, List<String>> schema : schemas) {
      Schema.migrate(target, schema.getKey(), PostgresDatabase.translate(schema.getValue()));
    }
    // These have rows before anyone has used a broker.
    target.update("DELETE FROM login_secret");
    DatabaseId.forget(target);
    for (String table : tables()) {
      if (target.number("SELECT 1 FROM " + table + " LIMIT 1") > 0) {
        throw ErrorCode.STORAGE_FAILED.because(
            "%s already holds data, in its table %s. Nothing was changed. Give a new database."
                .formatted(url, table));
      }
      copy(table, file.connection(), server);
    }
    last.run(target);
    server.commit();
  }

  @Override
  public void close() throws SQLException {
    try (server) {
      file.close();
    }
  }

  /** In the order of their making, so parents first. Each mail store keeps its own side tables. */
  private List<String> tables() throws SQLException {
    return new Sql(file.connection())
        .list(
            """
            SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'schema_version'
              AND name NOT GLOB 'mail_*' AND name NOT GLOB 'sqlite_*' ORDER BY rowid""",
            row -> row.getString(1));
  }

  private void copy(String table, Connection from, Connection to) throws SQLException {
    List<Column> columns =
        new Sql(file.connection())
            .list(
                "SELECT name, type FROM pragma_table_info(?)",
                row -> new Column(row.getString(1), row.getString(2)),
                table);
    String names = columns.stream().map(Column::name).collect(Collectors.joining(", "));
    String marks = String.join(", ", Collections.nCopies(columns.size(), "?"));
    try (Statement select = from.createStatement();
        PreparedStatement insert =
            to.prepareStatement("INSERT INTO %s (%s) VALUES (%s)".formatted(table, names, marks))) {
      select.setFetchSize(FETCHED_ROWS);
      ResultSet rows = select.executeQuery("SELECT %s FROM %s".formatted(names, table));
      long bytes = 0;
      for (long count = 1; rows.next(); count++) {
        bytes += addRow(rows, columns, insert);
        if (count % ROWS_AT_ONCE == 0 || bytes >= BYTES_AT_ONCE) {
          insert.executeBatch();
          bytes = 0;
        }
      }
      insert.executeBatch();
    }
  }

  /** Returns about how many bytes the row has. */
  private static long addRow(ResultSet row, List<Column> columns, PreparedStatement insert)
      throws SQLException {
    long bytes = 0;
    for (int i = 1; i <= columns.size(); i++) {
      Object value = row.getObject(i);
      if (value instanceof Number number && columns.get(i - 1).type.equals("BOOLEAN")) {
        value = number.longValue() != 0;
      } else if (value instanceof Integer number) {
        value = number.longValue();
      }
      insert.setObject(i, value);
      bytes +=
          value instanceof byte[] blob
              ? blob.length
              : value instanceof String text ? text.length() : 8;
    }
    insert.addBatch();
    return bytes;
  }
}
