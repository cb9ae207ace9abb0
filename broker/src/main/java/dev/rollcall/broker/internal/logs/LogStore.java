package dev.rollcall.broker.internal.logs;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.identity.Wrap;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The rows of every log, within one transaction. It holds them to their order and to the storage
 * cap; what an entry may say is for its kind of {@link Log}.
 *
 * @param capBytes for all logs and profiles together; one account may use half
 */
public record LogStore(Sql sql, long capBytes) {
  public static final String LAYER = "logs";
  public static final List<String> SCHEMA =
      List.of(
          """
      CREATE TABLE log (
        name TEXT PRIMARY KEY, seq BIGINT NOT NULL, hash TEXT NOT NULL, current_key TEXT NOT NULL,
        account TEXT NOT NULL, bytes BIGINT NOT NULL);
      CREATE INDEX log_account ON log (account);
      CREATE TABLE log_entry (
        log TEXT NOT NULL, seq BIGINT NOT NULL, hash TEXT NOT NULL, signer TEXT NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (log, seq));
      CREATE INDEX log_entry_signer ON log_entry (signer, log);
      CREATE TABLE log_holder (
        log TEXT NOT NULL, holder TEXT NOT NULL, expires BIGINT NOT NULL, PRIMARY KEY (log, holder));
      CREATE TABLE log_wrap (
        log TEXT NOT NULL, holder TEXT NOT NULL, group_key TEXT NOT NULL, sealed TEXT NOT NULL,
        PRIMARY KEY (log, holder, group_key));
      CREATE TABLE device (
        pubkey TEXT PRIMARY KEY, identity TEXT NOT NULL, revoked BOOLEAN NOT NULL);
      CREATE INDEX device_identity ON device (identity);
      CREATE TABLE profile (identity TEXT PRIMARY KEY, version BIGINT NOT NULL, body TEXT NOT NULL)
      """);

  /** A project's older keys follow from newer ones, and a large one has many holders. */
  private static final int PROJECT_GENERATIONS_KEPT = 4;

  private static final int ENTRY_BYTES = 2 << 20;
  private static final long LOG_BYTES = 32 << 20;
  private static final int WRAP_BYTES = 320;

  /** The expiry of an invite whose access token has ended. */
  static final long WITHDRAWN = 0;

  /**
   * These take someone out, or recover an identity, so no cap may stop them while they are small.
   */
  private static final Set<String> ALWAYS_TAKEN = Set.of("revoke", "remove", "accept");

  private static final int ALWAYS_TAKEN_BYTES = 16 * 1024;

  public Optional<Head> head(String log) throws SQLException {
    return sql.first("SELECT seq, hash FROM log WHERE name = ?", LogStore::headIn, log);
  }

  /** The heads of the logs that a query names, in its one column. */
  public ObjectNode heads(String names, Object... arguments) throws SQLException {
    ObjectNode heads = Json.object();
    sql.scan(
        "SELECT name, seq, hash FROM log WHERE name IN (" + names + ")",
        row -> {
          heads.set(row.getString("name"), headIn(row).toJson());
          return true;
        },
        arguments);
    return heads;
  }

  /** Applies the stored entries that a log has not had yet. */
  public <L extends Log> L load(L log) throws SQLException {
    sql.scan(
        "SELECT body, hash FROM log_entry WHERE log = ? AND seq > ? ORDER BY seq",
        row -> {
          log.apply(Entry.stored(Json.parse(row.getString("body")), row.getString("hash")));
          return true;
        },
        log.name(),
        log.length());
    return log;
  }

  /** Those of the entries that the log lacks. They must continue it. */
  public List<Entry> newIn(Append append, Log log) throws SQLException {
    List<Entry> fresh =
        append.entries().stream().dropWhile(held -> log.holds(held.head())).toList();
    if (fresh.isEmpty()) {
      return fresh;
    }
    Entry first = fresh.get(0);
    if (first.seq() != log.length() + 1
        || !(log.isEmpty() || log.head().hash().equals(first.json().path("prev").textValue()))) {
      throw moved();
    }
    for (Map.Entry<String, Head> other : append.unlessMoved().entrySet()) {
      if (head(other.getKey()).filter(head -> !head.equals(other.getValue())).isPresent()) {
        throw moved();
      }
    }
    return fresh;
  }

  /** Lets nobody use an open invite, although only a member can close it in the log. */
  public static void withdrawInvite(Sql sql, String log, Pubkey invite) throws SQLException {
    sql.update(
        "UPDATE log_holder SET expires = ? WHERE log = ? AND holder = ? AND expires < ?",
        WITHDRAWN,
        log,
        invite,
        Long.MAX_VALUE);
  }

  public void requireNotWithdrawn(String log, Pubkey invite) throws SQLException {
    if (holdsUntil(log, invite).equals(Optional.of(WITHDRAWN))) {
      throw inviteIsGone();
    }
  }

  static RollcallException inviteIsGone() {
    return ErrorCode.INVITE_USED.because(
        "This invite was already used, was withdrawn, or is unknown to the relay. Ask for a new one.");
  }

  /**
   * Stores entries that the log has just applied, and the wraps beside them.
   *
   * @param holdersBefore the log's, before it applied them
   * @param identity for which the caller acts
   */
  public void save(
      Append append, Log log, List<Entry> fresh, Set<Pubkey> holdersBefore, Pubkey identity)
      throws SQLException {
    if (log.isEmpty()) {
      return;
    }
    Set<Pubkey> holders = log.holders().keySet();
    long bytes = saveEntries(fresh);
    boolean exempt =
        bytes < ALWAYS_TAKEN_BYTES
            && fresh.stream().allMatch(entry -> ALWAYS_TAKEN.contains(entry.op()));
    bytes -= WRAP_BYTES * saveHolders(log, holdersBefore, holders);
    if (fresh.stream().anyMatch(entry -> entry.json().has("key"))) {
      bytes -= WRAP_BYTES * dropOldWraps(log);
    }
    // Only from one who belongs, or a stranger could get in first with wraps that nobody can open.
    if (log.belongs(identity, append.caller())) {
      bytes += WRAP_BYTES * saveWraps(log, holders, append.wraps());
    }
    sql.update(
        """
        INSERT INTO log (name, seq, hash, current_key, account, bytes) VALUES (?, ?, ?, ?, ?, 0)
        ON CONFLICT (name) DO UPDATE
          SET seq = excluded.seq, hash = excluded.hash, current_key = excluded.current_key""",
        log.name(),
        log.length(),
        log.head().hash(),
        log.keys().current(),
        append.account());
    charge(log.name(), bytes, exempt);
  }

  /** Whether a log has used up half of the bytes that one may have. */
  public boolean isHalfFull(String log) throws SQLException {
    return sql.number("SELECT bytes FROM log WHERE name = ?", log) > LOG_BYTES / 2;
  }

  public void delete(String log) throws SQLException {
    for (String table : List.of("log_entry", "log_holder", "log_wrap")) {
      sql.update("DELETE FROM " + table + " WHERE log = ?", log);
    }
    sql.update("DELETE FROM log WHERE name = ?", log);
  }

  public Map<String, Long> bytesByAccount() throws SQLException {
    return sql.totals("SELECT account, sum(bytes) FROM log GROUP BY account");
  }

  /**
   * Deletes the identities' logs and profiles that an account uploaded. Revoked devices stay so.
   */
  public void deleteIdentitiesOf(String account) throws SQLException {
    for (String log : sql.texts("SELECT name FROM log WHERE account = ?", account)) {
      if (Pubkey.isKey(log)) {
        delete(log);
        sql.update("DELETE FROM profile WHERE identity = ?", log);
      }
    }
  }

  /** Until when a device, member or invite is given the key; empty if it is not. */
  Optional<Long> holdsUntil(String log, Pubkey holder) throws SQLException {
    return sql.first(
        "SELECT expires FROM log_holder WHERE log = ? AND holder = ?",
        row -> row.getLong("expires"),
        log,
        holder);
  }

  /** Adds entries to a reply until so many bytes are used, and returns how many are left. */
  long addEntries(String log, long after, ArrayNode entries, long room) throws SQLException {
    long[] left = {room};
    sql.scan(
        "SELECT body FROM log_entry WHERE log = ? AND seq > ? ORDER BY seq",
        row -> {
          String body = row.getString("body");
          entries.addRawValue(new RawValue(body));
          left[0] -= body.length();
          return left[0] > 0;
        },
        log,
        after);
    return left[0];
  }

  List<ObjectNode> wrapsOf(String log, Pubkey holder) throws SQLException {
    return sql.list(
        "SELECT group_key, sealed FROM log_wrap WHERE log = ? AND holder = ?",
        row ->
            new Wrap(Pubkey.parse(row.getString("group_key")), holder, row.getString("sealed"))
                .toJson(),
        log,
        holder);
  }

  /** The holders that have no wrap of the current key, as after a restore. */
  List<String> lacking(String log) throws SQLException {
    return sql.texts(
        """
        SELECT h.holder FROM log_holder h JOIN log l ON l.name = h.log WHERE h.log = ? AND NOT EXISTS (
          SELECT 1 FROM log_wrap w WHERE w.log = h.log AND w.holder = h.holder AND w.group_key = l.current_key)""",
        log);
  }

  void charge(String log, long bytes, boolean exempt) throws SQLException {
    sql.update("UPDATE log SET bytes = bytes + ? WHERE name = ?", bytes, log);
    if (exempt || bytes <= 0) {
      return;
    }
    String ofAccount =
        "SELECT sum(bytes) FROM log WHERE account = (SELECT account FROM log WHERE name = ?)";
    if (sql.number("SELECT bytes FROM log WHERE name = ?", log) > LOG_BYTES
        || sql.number(ofAccount, log) > capBytes / 2
        || sql.number("SELECT sum(bytes) FROM log") > capBytes) {
      throw ErrorCode.STORAGE_FULL.because(
          "The logs of devices and members fill their share of the broker's storage. Ask its operator to raise --storage-cap.");
    }
  }

  private long saveEntries(List<Entry> fresh) throws SQLException {
    long bytes = 0;
    for (Entry entry : fresh) {
      String body = Json.string(entry.json());
      if (body.length() > ENTRY_BYTES) {
        throw ErrorCode.TOO_LARGE.because("An entry of a log is 2 MiB at most.");
      }
      sql.update(
          "INSERT INTO log_entry (log, seq, hash, signer, body) VALUES (?, ?, ?, ?, ?)",
          entry.log(),
          entry.seq(),
          entry.head().hash(),
          entry.identity(),
          body);
      bytes += body.length();
    }
    return bytes;
  }

  /** Returns how many wraps went with their holders. */
  private long saveHolders(Log log, Set<Pubkey> before, Set<Pubkey> now) throws SQLException {
    long dropped = 0;
    for (Pubkey gone : before) {
      if (!now.contains(gone)) {
        sql.update("DELETE FROM log_holder WHERE log = ? AND holder = ?", log.name(), gone);
        dropped +=
            sql.update("DELETE FROM log_wrap WHERE log = ? AND holder = ?", log.name(), gone);
      }
    }
    Set<Pubkey> added = new HashSet<>(now);
    added.removeAll(before);
    String insert = "INSERT INTO log_holder (log, holder, expires) VALUES (?, ?, ?)";
    for (Entry invite : log.invites()) {
      if (added.remove(invite.key("to"))) {
        sql.update(insert, log.name(), invite.key("to"), Log.expiryOf(invite));
      }
    }
    for (Pubkey holder : added) {
      sql.update(insert, log.name(), holder, Long.MAX_VALUE);
    }
    return dropped;
  }

  private long dropOldWraps(Log log) throws SQLException {
    List<Pubkey> keys = log.keys().all();
    int old = keys.size() - PROJECT_GENERATIONS_KEPT - 1;
    return old < 0 || Pubkey.isKey(log.name())
        ? 0
        : sql.update(
            "DELETE FROM log_wrap WHERE log = ? AND group_key = ?", log.name(), keys.get(old));
  }

  private long saveWraps(Log log, Set<Pubkey> holders, List<Wrap> wraps) throws SQLException {
    long saved = 0;
    for (Wrap wrap : wraps) {
      if (wrap.key().equals(log.keys().current()) && holders.contains(wrap.holder())) {
        saved +=
            sql.update(
                "INSERT INTO log_wrap (log, holder, group_key, sealed) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                log.name(),
                wrap.holder(),
                wrap.key(),
                wrap.sealed());
      }
    }
    return saved;
  }

  private static Head headIn(ResultSet row) throws SQLException {
    return new Head(row.getLong("seq"), row.getString("hash"));
  }

  private static RollcallException moved() {
    return ErrorCode.LOG_MOVED.because("Another entry came first. Read the log, and try again.");
  }
}
