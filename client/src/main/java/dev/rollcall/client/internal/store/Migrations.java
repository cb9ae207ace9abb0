package dev.rollcall.client.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Brings a home's store up to date. Version N is the script {@code N.sql} run on the version
 * before. A released script never changes: add the next, and raise {@link #LATEST}.
 */
final class Migrations {
  static final int LATEST = 2;

  private Migrations() {}

  /** All steps are one transaction, so a crash leaves the store as it was. */
  static void run(Sql sql, String file, @Nullable PrivateFolder home) {
    long found = sql.number("PRAGMA user_version");
    if (found > LATEST) {
      throw ErrorCode.BAD_FILE.because("A newer Rollcall wrote " + file + ": upgrade this one.");
    }
    if (found == 0) {
      sql.script(
          "PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
    }
    if (found < LATEST) {
      sql.script("BEGIN IMMEDIATE");
      for (long version = found + 1; version <= LATEST; version++) {
        sql.script(script(version));
        if (version == 2 && home != null) {
          importProjectFiles(sql, home.child("projects"));
        }
      }
      sql.script("PRAGMA user_version = " + LATEST + "; COMMIT");
    }
  }

  private static String script(long version) {
    try (InputStream script =
        Objects.requireNonNull(Migrations.class.getResourceAsStream(version + ".sql"))) {
      return new String(script.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Version 1 kept these in JSON files. */
  private static void importProjectFiles(Sql sql, PrivateFolder projects) {
    forEachFile(
        sql,
        projects,
        """
        INSERT OR IGNORE INTO projects (id, name) SELECT key, ?1 FROM json_each(?2, '$.keys')""",
        """
        INSERT OR IGNORE INTO members (project, folded, name, identity, listed)
        SELECT p.key, m.key, m.key, m.value, m.value FROM json_each(?2, '$.keys') p, json_each(p.value) m""",
        """
        INSERT OR IGNORE INTO agents (address, project, name, written_to)
        SELECT a.value, p.key, a.key, 1 FROM json_each(?2, '$.addresses') a, json_each(?2, '$.keys') p, json_each(p.value) m
        WHERE m.value = substr(a.value, 1, 64)""");
    forEachFile(
        sql,
        projects.child("sessions"),
        """
        INSERT INTO handles (session, project, project_id, agent, address, secret, relay, used_at)
        SELECT ?1, joined ->> 'project', joined ->> 'project_id', joined ->> 'name', joined ->> 'address',
          joined ->> 'handle', ?2 ->> '$.held.broker', unixepoch() * 1000
        FROM (SELECT ?2 -> '$.held.joined' AS joined) WHERE joined IS NOT NULL""");
    sql.script(
        """
        REPLACE INTO projects (id, name, relay) SELECT project_id, project, relay FROM handles;
        INSERT INTO agents (address, project, name, joined) SELECT address, project_id, agent, 1 FROM handles
        WHERE true ON CONFLICT DO UPDATE SET joined = 1""");
  }

  /** Each statement takes a file's name without its ending, and its JSON. */
  private static void forEachFile(Sql sql, PrivateFolder folder, String... statements) {
    String[] names = folder.path().toFile().list((parent, name) -> name.endsWith(".json"));
    for (String name : Objects.requireNonNullElse(names, new String[0])) {
      String json = JsonFile.versioned(folder, name, 1).parse(Json::string);
      for (String statement : statements) {
        sql.update(statement, name.substring(0, name.lastIndexOf('.')), json);
      }
    }
  }
}
