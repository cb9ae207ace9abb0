package dev.rollcall.client.internal.logs;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Head;
import dev.rollcall.protocol.identity.InviteProof;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.identity.Log;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes the log of this home's identity, at one relay. {@link Identities#refresh} copies it to the
 * others. Thread-safe.
 */
public final class OwnDevices {
  /** A thief who keeps a project's log moving must not hold up the revocation for longer. */
  private static final int PATIENT_TRIES = 3;

  private final Identities identities;
  private final Store store;
  private final SigningKey device;
  private final Self self;

  public OwnDevices(Identities identities, Store store, Self self) {
    this.identities = identities;
    this.store = store;
    this.device = self.key();
    this.self = self;
  }

  /** Starts the identity's log with this device, unless it has one. */
  public DeviceLog start(Relay relay, String deviceName) {
    return write(relay, log -> Optional.of(DeviceLog.start(deviceName)).filter(c -> log.isEmpty()));
  }

  /**
   * Makes a line for one more device. Its way to the relay has no token yet.
   *
   * @param name the identity's
   */
  public Line invite(Relay relay, String name) {
    SigningKey invite = SigningKey.generate();
    DeviceLog log =
        write(relay, any -> Optional.of(DeviceLog.inviteDevice(invite.pubkey(), self.now())));
    return line(Line.Purpose.DEVICE, relay, invite, name, log);
  }

  /**
   * Makes the recovery line. Its way to the relay has no token yet.
   *
   * @param invite its key; if the log has that open already, nothing is written
   * @param replaced the present one, if there is one
   */
  public Line inviteRecovery(Relay relay, String name, SigningKey invite, @Nullable Line replaced) {
    Change change =
        DeviceLog.inviteRecovery(invite.pubkey(), replaced == null ? null : replaced.key());
    DeviceLog log =
        write(
            relay,
            read ->
                Optional.of(change).filter(any -> !read.holders().containsKey(invite.pubkey())));
    return line(Line.Purpose.RECOVERY, relay, invite, name, log);
  }

  /** Makes this home a device of the line's identity. After a crash it can be run again. */
  public DeviceLog accept(Relay relay, Line line, String deviceName) {
    return RelayLogs.retryIfMoved(() -> tryAccept(new RelayLogs(relay), line, deviceName));
  }

  /**
   * Revokes a device, and returns all that fell. None do if it is run again.
   *
   * @param profile the hash of the stored profile, if one of them may have signed it
   * @param followProjects reads on in the identity's projects, whose heads the revocation fixes
   */
  public List<DeviceLog.Device> revoke(
      Relay relay,
      Pubkey revoked,
      Collection<Pubkey> keep,
      @Nullable String profile,
      Runnable followProjects) {
    AtomicInteger tries = new AtomicInteger();
    return RelayLogs.retryIfMoved(
        () -> {
          followProjects.run();
          DeviceLog log = current(relay);
          List<DeviceLog.Device> falling = log.falling(revoked, device.pubkey(), keep);
          if (!falling.isEmpty()) {
            RelayLogs there = new RelayLogs(relay);
            Map<String, Head> signed = there.signed();
            Map<String, Head> seen = seen(signed);
            signed.replaceAll(seen::getOrDefault);
            Map<String, Head> fixed = tries.incrementAndGet() > PATIENT_TRIES ? Map.of() : signed;
            append(there, log, DeviceLog.revoke(revoked, keep, seen, profile), fixed);
          }
          return falling;
        });
  }

  /** The key to seal under, which is made first if one is due. Empty if there is no log. */
  public Optional<GroupKey> currentKey(Relay relay) {
    Change none = Change.of("rotate");
    DeviceLog log =
        write(
            relay,
            read ->
                Optional.of(none)
                    .filter(change -> !read.isEmpty())
                    .filter(change -> read.withKeyIfDue(change, held(read), self.now()).newKey()));
    return identities.secret(log.sealingKey());
  }

  /**
   * Takes the relay's history of an identity in place of the one that this home has seen. That
   * never brings a revoked device back: its own identity revokes it again, and others wait for
   * that.
   */
  public DeviceLog trust(Relay relay, Pubkey identity) {
    return RelayLogs.retryIfMoved(() -> tryTrust(new RelayLogs(relay), identity));
  }

  private DeviceLog tryAccept(RelayLogs relay, Line line, String deviceName) {
    Line.Anchor anchor = line.anchor();
    if (anchor == null || !Pubkey.isKey(anchor.log())) {
      throw ErrorCode.BAD_INVITE.because(
          "This invite is not for a device. `rollcall device invite` makes one that is.");
    }
    String remedy = "Ask for a new invite.";
    DeviceLog log = identities.log(Pubkey.parse(anchor.log()));
    RelayLogs.Page page =
        relay
            .read(
                Map.of(log.name(), log.length()),
                InviteProof.sign(log.name(), line.key(), device.pubkey()))
            .get(log.name());
    if (page == null) {
      throw relay.changed("It lacks the invite's identity.", remedy);
    }
    List<Entry> fresh =
        new ArrayList<>(relay.catchUp(log, page, entries -> entries.forEach(log::apply), remedy));
    if (!log.holds(anchor.head())) {
      throw relay.changed("It lacks that invite.", remedy);
    }
    boolean done = log.stands(device.pubkey());
    Map<Pubkey, GroupKey> held = identities.held(log, page.wraps(), done ? device : line.key());
    if (!done) {
      fresh.add(send(relay, log, DeviceLog.accept(line.key(), deviceName), held, Map.of()));
    }
    return save(log, fresh, held, false);
  }

  private DeviceLog tryTrust(RelayLogs relay, Pubkey identity) {
    DeviceLog log = new DeviceLog(identity);
    RelayLogs.Page page = relay.read(Map.of(log.name(), 0L), null).get(log.name());
    if (page == null) {
      return identities.log(identity);
    }
    List<Entry> all = new ArrayList<>(RelayLogs.verify(page));
    all.forEach(log::apply);
    boolean own = identity.equals(identities.own());
    if (own && !log.stands(device.pubkey())) {
      throw ErrorCode.NOT_ALLOWED.because(
          "The relay's history lacks this device. Make a new home, with an invite from one that it has.");
    }
    Map<Pubkey, GroupKey> held = identities.held(log, page.wraps(), device);
    for (DeviceLog.Device back : log.devices()) {
      if (log.stands(back.key()) && identities.isRevoked(back.key())) {
        if (!own) {
          throw ErrorCode.NOT_ALLOWED.because(
              "The relay's history brings back the revoked device %s of %s. Its owner must run `rollcall device trust` first."
                  .formatted(back.name(), identity));
        }
        DeviceLog before = identities.log(identity);
        List<Pubkey> keep =
            log.devices().stream().map(DeviceLog.Device::key).filter(before::stands).toList();
        Change again = DeviceLog.revoke(back.key(), keep, seen(relay.signed()), null);
        all.add(send(relay, log, again, held, Map.of()));
      }
    }
    return save(log, all, held, true);
  }

  /** The heads of projects: those that this home has verified, and the relay's word for others. */
  private Map<String, Head> seen(Map<String, Head> signed) {
    Map<String, Head> seen = new HashMap<>(signed);
    store.read(sql -> new StoredLogs(sql).tips()).forEach((log, tip) -> seen.put(log, tip.head()));
    seen.keySet().removeIf(Pubkey::isKey);
    return seen;
  }

  private DeviceLog write(Relay relay, Function<DeviceLog, Optional<Change>> decide) {
    return RelayLogs.retryIfMoved(
        () -> {
          DeviceLog log = current(relay);
          decide
              .apply(log)
              .ifPresent(change -> append(new RelayLogs(relay), log, change, Map.of()));
          return log;
        });
  }

  private DeviceLog current(Relay relay) {
    relay.require(Feature.LOGS);
    Pubkey identity = identities.own();
    identities.refresh(relay, List.of(identity));
    return identities.log(identity);
  }

  private void append(RelayLogs relay, DeviceLog log, Change change, Map<String, Head> fixed) {
    Map<Pubkey, GroupKey> held = held(log);
    save(log, List.of(send(relay, log, change, held, fixed)), held, false);
  }

  /** Writes an entry at the relay, and adds the key that it may have made to those held. */
  private Entry send(
      RelayLogs relay,
      DeviceLog log,
      Change change,
      Map<Pubkey, GroupKey> held,
      Map<String, Head> fixed) {
    long now = self.now();
    Log.Written written =
        log.write(log.withKeyIfDue(change, held, now), log.identity(), device, held, now);
    relay.append(written, fixed);
    held.put(written.key().pubkey(), written.key());
    return written.entry();
  }

  private DeviceLog save(
      DeviceLog log, List<Entry> fresh, Map<Pubkey, GroupKey> held, boolean replacing) {
    return store.commitDurably(
        sql -> {
          if (replacing) {
            new StoredLogs(sql).forget(log.name());
            sql.update("DELETE FROM devices WHERE identity = ? AND NOT revoked", log.identity());
          }
          Identities.save(sql, log, fresh, held.values());
          return log;
        });
  }

  private Map<Pubkey, GroupKey> held(DeviceLog log) {
    return identities.held(log, List.of(), device);
  }

  private static Line line(
      Line.Purpose purpose, Relay relay, SigningKey invite, String name, DeviceLog log) {
    return new Line(
        purpose, relay.access().withoutToken(), invite, name, null, Line.Anchor.of(log));
  }
}
