package dev.rollcall.client.internal.store;

import java.util.Optional;

/** Single values that a home remembers of itself, each under a name. */
public record Remembered(String name) {
  public Optional<String> get(Sql sql) {
    return sql.text("SELECT value FROM remembered WHERE name = ?", name);
  }

  public int set(Sql sql, Object value) {
    return sql.update(
        "REPLACE INTO remembered (name, value) VALUES (?, ?)", name, value.toString());
  }
}
