package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.ErrorCode;
import java.sql.SQLException;
import java.util.List;

/** Keeps each layer's schema version in the table {@code schema_version}. */
final class Schema {
  private Schema() {}

  static int versionOf(Sql sql, String layer) throws SQLException {
    return (int) sql.number("SELECT version FROM schema_version WHERE layer = ?", layer);
  }

  /** Returns the version that it found. */
  static int migrate(Sql sql, String layer, List<String> versions) throws SQLException {
    sql.script(
        "CREATE TABLE IF NOT EXISTS schema_version (layer TEXT PRIMARY KEY, version BIGINT NOT NULL)");
    int found = versionOf(sql, layer);
    if (found > versions.size()) {
      throw ErrorCode.STORAGE_FAILED.because(
          "A newer Rollcall wrote this database: its %s tables are version %d, and this broker knows %d. Upgrade the broker."
              .formatted(layer, found, versions.size()));
    }
    for (int version = found + 1; version <= versions.size(); version++) {
      sql.script(versions.get(version - 1));
      sql.update(
          "INSERT INTO schema_version (layer, version) VALUES (?, ?) ON CONFLICT (layer) DO UPDATE SET version = excluded.version",
          layer,
          version);
    }
    return found;
  }
}
