package dev.rollcall.client.internal.logs;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Remembered;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.Wrap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Which devices each identity has, as far as this home has followed its log. All but {@link
 * #refresh} are local reads. Thread-safe.
 */
public final class Identities {
  static final String REMEDY = "If you know why, run `rollcall device trust %s`.";

  private record Followed(
      DeviceLog log,
      List<Entry> fresh,
      Map<Pubkey, GroupKey> held,
      RelayLogs.@Nullable Page page) {}

  private static final int READS_REMEMBERED = 8192;
  private static final int ABSENCES_REMEMBERED = 64;

  /** By relay and identity: the relay's count of changes when that log was last read. */
  private final Map<List<Object>, Long> readAt = new ConcurrentHashMap<>();

  private final Store store;
  private final SigningKey device;

  public Identities(Store store, SigningKey device) {
    this.store = store;
    this.device = device;
  }

  /** The identity of which this home is a device. */
  public Pubkey own() {
    return identityOf(device.pubkey());
  }

  /** The key itself, unless a known log makes it another identity's device. */
  public Pubkey identityOf(Pubkey key) {
    return store.read(
        sql ->
            sql.first(
                    "SELECT identity FROM devices WHERE pubkey = ?1 AND NOT EXISTS (SELECT 1 FROM logs WHERE name = ?1)",
                    row -> Pubkey.parse(row.getString("identity")),
                    key)
                .orElse(key));
  }

  public boolean isRevoked(Pubkey key) {
    return store.read(sql -> sql.number("SELECT revoked FROM devices WHERE pubkey = ?", key)) != 0;
  }

  /** Oldest first, revoked ones too. */
  public List<Pubkey> devices(Pubkey identity) {
    List<Pubkey> devices =
        store.read(
            sql ->
                sql.list(
                    "SELECT pubkey FROM devices WHERE identity = ? ORDER BY position",
                    row -> Pubkey.parse(row.getString("pubkey")),
                    identity));
    return devices.isEmpty() ? List.of(identity) : devices;
  }

  /** Oldest first. */
  public List<Pubkey> standing(Pubkey identity) {
    return devices(identity).stream().filter(key -> !isRevoked(key)).toList();
  }

  public boolean holds(Pubkey identity, Head head) {
    return store
        .read(sql -> new StoredLogs(sql).hashAt(identity.toString(), head.seq()))
        .equals(Optional.of(head.hash()));
  }

  public DeviceLog log(Pubkey identity) {
    return store.read(sql -> new StoredLogs(sql).load(new DeviceLog(identity)));
  }

  /** Empty for an identity of one device. */
  public Optional<StoredLogs.Tip> tip(Pubkey identity) {
    return store.read(sql -> new StoredLogs(sql).tip(identity.toString()));
  }

  /** One of this identity's group keys, which opens what was sealed to it. */
  public Optional<GroupKey> secret(Pubkey key) {
    String log = own().toString();
    return store.read(sql -> new StoredLogs(sql).secret(log, key));
  }

  /** Every key with which this home can open what was sealed for its identity. */
  public List<SigningKey> openingKeys() {
    String log = own().toString();
    List<SigningKey> keys = new ArrayList<>(List.of(device));
    store.read(sql -> new StoredLogs(sql).secrets(log)).forEach(key -> keys.add(key.signingKey()));
    return keys;
  }

  /**
   * Reads on in some identities' logs, in one call, and gives the relay what it lacks of them.
   *
   * @throws dev.rollcall.protocol.RollcallException {@code CHAIN_CHANGED} if it shows another
   *     history
   */
  public void refresh(Relay relay, Collection<Pubkey> identities) {
    if (!identities.isEmpty() && RelayLogs.areKeptBy(relay)) {
      RelayLogs.retryIfMoved(() -> follow(new RelayLogs(relay), identities));
    }
  }

  /** As {@link #refresh}, but one bad log holds no other up. Returns why each such one failed. */
  public Map<Pubkey, RollcallException> refreshEach(Relay relay, Set<Pubkey> identities) {
    try {
      refresh(relay, identities);
      return Map.of();
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.RELAY_UNREACHABLE || e.code() == ErrorCode.CLOSED) {
        throw e;
      }
      Map<Pubkey, RollcallException> failed = new HashMap<>();
      for (Pubkey one : identities) {
        failed.putAll(identities.size() == 1 ? Map.of(one, e) : refreshEach(relay, Set.of(one)));
      }
      return failed;
    }
  }

  /**
   * As {@link #refresh(Relay, Collection)}, but only where the relay's head is not this home's.
   *
   * @param heads the relay's, by identity; null to ask for each
   */
  public void refresh(Relay relay, Collection<Pubkey> identities, @Nullable JsonNode heads) {
    Map<String, StoredLogs.Tip> tips = store.read(sql -> new StoredLogs(sql).tips());
    Predicate<Pubkey> moved =
        identity -> {
          StoredLogs.Tip tip = tips.get(identity.toString());
          JsonNode head = heads == null ? null : heads.get(identity.toString());
          return heads == null
              || !Objects.equals(
                  tip == null ? null : tip.head(), head == null ? null : Head.fromJson(head));
        };
    refresh(relay, identities.stream().filter(moved).toList());
  }

  /** Gives the key to seal to for any identity, as all logs stand now. */
  public UnaryOperator<Pubkey> sealingKeys() {
    Map<String, StoredLogs.Tip> tips = store.read(sql -> new StoredLogs(sql).tips());
    return identity -> {
      StoredLogs.Tip tip = tips.get(identity.toString());
      return tip == null ? identity : tip.key();
    };
  }

  /**
   * As {@link #refreshEach}, just after a roster or a poll of that relay. While those show no
   * change, a log is read only once, and that there is none is remembered for the next command.
   */
  public Map<Pubkey, RollcallException> refreshChanged(Relay relay, Set<Pubkey> identities) {
    long changes = relay.logChanges();
    Set<Pubkey> due = new HashSet<>(identities);
    due.removeIf(one -> changes > 0 && readAt.getOrDefault(List.of(relay, one), 0L) == changes);
    Map<Pubkey, RollcallException> failed =
        due.isEmpty() ? Map.of() : refreshUnlessAbsent(relay, due);
    if (readAt.size() >= READS_REMEMBERED) {
      readAt.clear();
    }
    due.removeAll(failed.keySet());
    due.forEach(one -> readAt.put(List.of(relay, one), changes));
    return failed;
  }

  private Map<Pubkey, RollcallException> refreshUnlessAbsent(Relay relay, Set<Pubkey> due) {
    String stamp = relay.onlyLogStamp().orElse(null);
    if (stamp == null || due.size() > ABSENCES_REMEMBERED) {
      return refreshEach(relay, due);
    }
    // The stamp, and then the identities of which the relay had no log under it.
    Remembered note = new Remembered("no logs at " + relay.url());
    String absent =
        store.read(note::get).filter(kept -> kept.startsWith(stamp + " ")).orElse(stamp);
    Set<Pubkey> unknown = new HashSet<>(due);
    unknown.removeIf(one -> absent.contains(" " + one) && tip(one).isEmpty());
    Map<Pubkey, RollcallException> failed = refreshEach(relay, unknown);
    unknown.removeIf(one -> failed.containsKey(one) || tip(one).isPresent());
    if (!unknown.isEmpty()) {
      StringBuilder more =
          new StringBuilder(absent.split(" ").length > ABSENCES_REMEMBERED ? stamp : absent);
      unknown.forEach(one -> more.append(' ').append(one));
      Afterwards.attempt(() -> store.commit(sql -> note.set(sql, more)));
    }
    return failed;
  }

  /** Stores what a log has just applied, and what follows from it. */
  static void save(Sql sql, DeviceLog log, List<Entry> fresh, Collection<GroupKey> secrets) {
    if (!new StoredLogs(sql).save(log, fresh, secrets)) {
      return;
    }
    int position = 0;
    for (DeviceLog.Device one : log.devices()) {
      // A key stays with the identity that it was first seen in, and a revoked one stays revoked.
      sql.update(
          """
          INSERT INTO devices (pubkey, identity, name, position, revoked) VALUES (?, ?, ?, ?, ?)
          ON CONFLICT (pubkey) DO UPDATE SET revoked = revoked OR excluded.revoked""",
          one.key(),
          log.identity(),
          one.name(),
          position++,
          one.revoked());
    }
  }

  Map<Pubkey, GroupKey> held(DeviceLog log, List<Wrap> wraps, SigningKey opener) {
    List<GroupKey> stored = store.read(sql -> new StoredLogs(sql).secrets(log.name()));
    return log.keys().open(stored, wraps, List.of(opener));
  }

  private List<Followed> follow(RelayLogs relay, Collection<Pubkey> identities) {
    Map<String, Long> after = new HashMap<>();
    Map<Pubkey, Optional<StoredLogs.Tip>> tips = new HashMap<>();
    for (Pubkey identity : identities) {
      Optional<StoredLogs.Tip> tip = tip(identity);
      tips.put(identity, tip);
      after.put(identity.toString(), tip.map(at -> at.head().seq()).orElse(0L));
    }
    Map<String, RelayLogs.Page> pages = relay.read(after, null);
    List<Followed> moved =
        tips.entrySet().parallelStream()
            .filter(tip -> !isSettled(tip.getValue(), pages.get(tip.getKey().toString())))
            .map(tip -> catchUp(relay, tip.getKey(), pages.get(tip.getKey().toString())))
            .toList();
    if (!moved.isEmpty()) {
      store.commitDurably(
          sql -> {
            moved.forEach(one -> save(sql, one.log, one.fresh, one.held.values()));
            return moved;
          });
    }
    for (Followed one : moved) {
      long there = one.page == null ? 0 : one.page.head().seq();
      List<Entry> missing =
          there == one.log.length()
              ? List.of()
              : store.read(sql -> new StoredLogs(sql).entries(one.log.name(), there));
      relay.restore(one.log, missing, one.page == null ? Set.of() : one.page.lacking(), one.held);
    }
    return moved;
  }

  /** Whether the relay and this home agree, and neither has a key that the other could use. */
  private boolean isSettled(Optional<StoredLogs.Tip> tip, RelayLogs.@Nullable Page page) {
    if (tip.isEmpty() || page == null) {
      return tip.isEmpty() && page == null;
    }
    Head head = tip.get().head();
    return head.equals(page.head())
        && page.lacking().isEmpty()
        && (page.wraps().isEmpty() || secret(tip.get().key()).isPresent());
  }

  private Followed catchUp(RelayLogs relay, Pubkey identity, RelayLogs.@Nullable Page page) {
    DeviceLog log = log(identity);
    List<Entry> fresh =
        page == null
            ? List.of()
            : relay.catchUp(
                log, page, entries -> entries.forEach(log::apply), REMEDY.formatted(identity));
    Map<Pubkey, GroupKey> held =
        log.has(device.pubkey())
            ? held(log, page == null ? List.of() : page.wraps(), device)
            : Map.of();
    return new Followed(log, fresh, held, page);
  }
}
