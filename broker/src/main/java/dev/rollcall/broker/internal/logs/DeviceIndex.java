package dev.rollcall.broker.internal.logs;

import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.DeviceLog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Whose device each key is. It answers from memory, for the event loops, and from the database, for
 * a transaction that must be exact. Thread-safe.
 */
public final class DeviceIndex {
  /** The devices that a log has newly linked, and those that it has newly revoked. */
  public record Changes(List<Pubkey> added, List<Pubkey> fallen) {}

  private static final String TOPIC = "device";

  /** All are kept in memory. */
  private static final int DEVICES = 100_000;

  private final Map<Pubkey, Pubkey> identities = new ConcurrentHashMap<>();
  private final Set<Pubkey> revoked = ConcurrentHashMap.newKeySet();

  private final AtomicLong changes = new AtomicLong(ThreadLocalRandom.current().nextLong(1L << 52));
  private volatile Runnable onRevocation = () -> {};

  DeviceIndex(Database database) {
    database.listen(TOPIC, this::hear, () -> database.read(this::load));
    database.transactNow(this::load);
  }

  /** The key itself, unless a log makes it another identity's device. */
  public Pubkey identityOf(Pubkey key) {
    return identities.getOrDefault(key, key);
  }

  public boolean isRevoked(Pubkey key) {
    return revoked.contains(key);
  }

  /** Differs whenever an identity's log may have grown, and after a restart. */
  public String stamp() {
    return Long.toHexString(changes.get());
  }

  public void requireNotRevoked(Pubkey key) {
    if (isRevoked(key)) {
      throw revocation();
    }
  }

  /** Names the one listener that runs once {@link #isRevoked} says so of another device. */
  public void onRevocation(Runnable listener) {
    onRevocation = listener;
  }

  /** The identity for which a key may act. A revoked one acts for none. */
  public static Pubkey actsFor(Sql sql, Pubkey key) throws SQLException {
    if (isRevoked(sql, key)) {
      throw revocation();
    }
    return identityOf(sql, key);
  }

  public static boolean isRevoked(Sql sql, Pubkey key) throws SQLException {
    return sql.number("SELECT count(*) FROM device WHERE pubkey = ? AND revoked", key) > 0;
  }

  public static Pubkey identityOf(Sql sql, Pubkey key) throws SQLException {
    return sql.first(
            "SELECT identity FROM device WHERE pubkey = ?",
            row -> Pubkey.parse(row.getString("identity")),
            key)
        .orElse(key);
  }

  /** Brings the rows up to a log. */
  static Changes save(Sql sql, DeviceLog log) throws SQLException {
    Map<String, Boolean> stored = new HashMap<>();
    sql.scan(
        "SELECT pubkey, revoked FROM device WHERE identity = ?",
        row -> stored.put(row.getString("pubkey"), row.getBoolean("revoked")) == null,
        log.identity());
    List<Pubkey> added = new ArrayList<>();
    List<Pubkey> fallen = new ArrayList<>();
    for (DeviceLog.Device device : log.devices()) {
      Boolean before = stored.get(device.key().toString());
      if (before != null && before == device.revoked()) {
        continue;
      }
      if (before == null) {
        if (add(sql, log.identity(), device.key())) {
          added.add(device.key());
        } else if (device.revoked()) {
          // It went to another identity while a restore had lost this log, and must not keep it
          // out.
          continue;
        } else {
          throw ErrorCode.NOT_ALLOWED.because(
              "The key " + device.key() + " is a device of another identity. Use a new home.");
        }
      }
      if (device.revoked()) {
        sql.update("UPDATE device SET revoked = TRUE WHERE pubkey = ?", device.key());
        fallen.add(device.key());
      }
      sql.signal(TOPIC, device.key() + " " + log.identity() + " " + device.revoked());
    }
    // A new key changes no device, and the other brokers' stamps must move all the same.
    sql.signal(TOPIC, log.identity() + " " + log.identity() + " " + !log.stands(log.identity()));
    return new Changes(added, fallen);
  }

  /** This broker knows before it replies. Others hear with the commit's signals. */
  void note(DeviceLog log) {
    log.devices().forEach(device -> put(device.key(), log.identity(), device.revoked()));
  }

  /** Returns false if the key is another identity's. */
  private static boolean add(Sql sql, Pubkey identity, Pubkey device) throws SQLException {
    long all = sql.number("SELECT count(*) FROM device");
    String ofAccount =
        "SELECT count(*) FROM device WHERE identity IN (SELECT name FROM log WHERE account = (SELECT account FROM log WHERE name = ?))";
    if (all >= DEVICES || (all >= DEVICES / 2 && sql.number(ofAccount, identity) >= DEVICES / 2)) {
      throw ErrorCode.STORAGE_FULL.because(
          "A broker keeps "
              + DEVICES
              + " devices, and half of them for one account. Ask its operator to free some.");
    }
    String insert =
        "INSERT INTO device (pubkey, identity, revoked) VALUES (?, ?, FALSE) ON CONFLICT DO NOTHING";
    return sql.update(insert, device, identity) > 0;
  }

  private boolean load(Sql sql) throws SQLException {
    sql.scan(
        "SELECT pubkey, identity, revoked FROM device",
        row -> {
          put(
              Pubkey.parse(row.getString("pubkey")),
              Pubkey.parse(row.getString("identity")),
              row.getBoolean("revoked"));
          return true;
        });
    return true;
  }

  private void hear(String signal) {
    String[] words = signal.split(" ", -1);
    put(Pubkey.parse(words[0]), Pubkey.parse(words[1]), Boolean.parseBoolean(words[2]));
  }

  // Nothing is ever taken back, so word that comes late or twice does no harm.
  private void put(Pubkey device, Pubkey identity, boolean isRevoked) {
    boolean isItsDevice = identities.computeIfAbsent(device, first -> identity).equals(identity);
    changes.incrementAndGet();
    if (isItsDevice && isRevoked && revoked.add(device)) {
      onRevocation.run();
    }
  }

  private static RollcallException revocation() {
    return ErrorCode.DEVICE_REVOKED.because(
        "This device was revoked. Move its home away, and run `rollcall init` with a new invite.");
  }
}
