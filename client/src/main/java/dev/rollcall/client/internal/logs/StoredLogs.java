package dev.rollcall.client.internal.logs;

import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Log;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The home's rows of logs and of their secrets. Only what was verified is stored. */
public record StoredLogs(Sql sql) {
  /**
   * Where a log stands, which can be told without reading it.
   *
   * @param key its current group key
   */
  public record Tip(Head head, Pubkey key) {}

  private static final String TIPS = "SELECT name, seq, hash, current_key FROM logs";

  public Optional<Tip> tip(String log) {
    return sql.first(TIPS + " WHERE name = ?", StoredLogs::tip, log);
  }

  /** Of every log, by name. */
  public Map<String, Tip> tips() {
    Map<String, Tip> tips = new HashMap<>();
    sql.scan(TIPS, row -> tips.put(row.getString("name"), tip(row)) == null);
    return tips;
  }

  public List<Entry> entries(String log, long after) {
    return sql.list(
        "SELECT body, hash FROM log_entries WHERE log = ? AND seq > ? ORDER BY seq",
        row -> Entry.stored(Json.parse(row.getString("body")), row.getString("hash")),
        log,
        after);
  }

  /** Applies the stored entries to an empty log. */
  public <L extends Log> L load(L log) {
    entries(log.name(), 0).forEach(log::apply);
    return log;
  }

  /**
   * Stores the entries that a log has just applied, and its secrets.
   *
   * @return whether the log is now the one stored; another process may have been further
   */
  public boolean save(Log log, List<Entry> fresh, Collection<GroupKey> secrets) {
    for (GroupKey key : secrets) {
      sql.update(
          "INSERT OR IGNORE INTO group_keys (log, pubkey, secret) VALUES (?, ?, ?)",
          log.name(),
          key.pubkey(),
          key.secret());
    }
    if (log.isEmpty()) {
      return false;
    }
    long stored = tip(log.name()).map(tip -> tip.head().seq()).orElse(0L);
    long shared = Math.min(stored, log.length());
    boolean same =
        shared == 0 || hashAt(log.name(), shared).equals(Optional.of(log.at(shared).hash()));
    if (!same || stored < log.length() - fresh.size()) {
      throw ErrorCode.LOG_MOVED.because("Another process of this home changed a log. Try again.");
    }
    for (Entry entry : fresh) {
      sql.update(
          "INSERT OR IGNORE INTO log_entries (log, seq, hash, body) VALUES (?, ?, ?, ?)",
          log.name(),
          entry.seq(),
          entry.head().hash(),
          Json.string(entry.json()));
    }
    if (stored < log.length()) {
      sql.update(
          "INSERT OR REPLACE INTO logs (name, seq, hash, current_key) VALUES (?, ?, ?, ?)",
          log.name(),
          log.length(),
          log.head().hash(),
          log.keys().current());
    }
    return stored <= log.length();
  }

  /** Forgets a log's entries. Its secrets stay, since something may still be sealed under them. */
  public void forget(String log) {
    sql.update("DELETE FROM log_entries WHERE log = ?", log);
    sql.update("DELETE FROM logs WHERE name = ?", log);
  }

  public Optional<String> hashAt(String log, long seq) {
    return sql.text("SELECT hash FROM log_entries WHERE log = ? AND seq = ?", log, seq);
  }

  public Optional<GroupKey> secret(String log, Pubkey key) {
    return sql.first(
        "SELECT secret FROM group_keys WHERE log = ? AND pubkey = ?",
        row -> new GroupKey(key, row.getString("secret")),
        log,
        key);
  }

  public List<GroupKey> secrets(String log) {
    return sql.list(
        "SELECT pubkey, secret FROM group_keys WHERE log = ?",
        row -> new GroupKey(Pubkey.parse(row.getString("pubkey")), row.getString("secret")),
        log);
  }

  private static Tip tip(ResultSet row) throws SQLException {
    return new Tip(
        new Head(row.getLong("seq"), row.getString("hash")),
        Pubkey.parse(row.getString("current_key")));
  }
}
