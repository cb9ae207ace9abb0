package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.Hex;
import java.sql.SQLException;
import java.util.List;

/**
 * The random name of one database's history. Copies are made without it, so a client that sees it
 * change knows that the broker may have forgotten what it was told.
 */
public final class DatabaseId {
  public static final String LAYER = "database";
  public static final List<String> SCHEMA =
      List.of("CREATE TABLE database_id (id TEXT NOT NULL, mark TEXT)");

  private DatabaseId() {}

  /** Gives the database an id, unless it has one. For use while the broker starts. */
  public static String of(Database database) {
    database.migrate(LAYER, SCHEMA);
    return database.transactNow(
        sql -> {
          sql.update(
              "INSERT INTO database_id (id) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM database_id)",
              Hex.random(16));
          return sql.first("SELECT id FROM database_id", row -> row.getString(1)).orElseThrow();
        });
  }

  /** The next broker to start draws a new one. */
  public static int forget(Sql sql) throws SQLException {
    return sql.update("DELETE FROM database_id");
  }
}
