package dev.rollcall.client;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Log;
import dev.rollcall.protocol.identity.Wrap;
import dev.rollcall.protocol.projects.MemberLog;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Someone who copies all the wraps that a broker ever stores, and tries stolen keys on them. */
final class Outsider {
  private final Path database;
  private final Set<Wrap> wraps = new HashSet<>();
  private final Map<String, Log> logs = new HashMap<>();

  Outsider(Path database) {
    this.database = database;
  }

  void copyWraps() {
    scan(
        "SELECT group_key, holder, sealed FROM log_wrap",
        row ->
            wraps.add(
                new Wrap(
                    Pubkey.parse(row.getString("group_key")),
                    Pubkey.parse(row.getString("holder")),
                    row.getString("sealed"))));
  }

  void copyLogs() {
    logs.clear();
    scan(
        "SELECT log, body, hash FROM log_entry ORDER BY log, seq",
        row ->
            logs.computeIfAbsent(
                    row.getString("log"),
                    log ->
                        Pubkey.isKey(log) ? new DeviceLog(Pubkey.parse(log)) : new MemberLog(log))
                .apply(Entry.stored(Json.parse(row.getString("body")), row.getString("hash"))));
  }

  /** Every key that follows from these, through an identity's log and then a project's. */
  Set<Pubkey> opensWith(SigningKey device, Collection<GroupKey> held, String identity) {
    Map<Pubkey, SigningKey> own = new HashMap<>(Map.of(device.pubkey(), device));
    held.forEach(key -> own.put(key.pubkey(), key.signingKey()));
    List<Log> chain = new ArrayList<>(logs.values());
    chain.removeIf(log -> Pubkey.isKey(log.name()) && !log.name().equals(identity));
    chain.sort((a, b) -> Boolean.compare(b instanceof DeviceLog, a instanceof DeviceLog));
    for (Log log : chain) {
      log.keys()
          .open(held, List.copyOf(wraps), List.copyOf(own.values()))
          .forEach((key, secret) -> own.put(key, secret.signingKey()));
    }
    return own.keySet();
  }

  private interface RowReader {
    void read(ResultSet row) throws SQLException;
  }

  private void scan(String query, RowReader reader) {
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        reader.read(rows);
      }
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }
}
