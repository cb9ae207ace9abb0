package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Peer;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.logs.RelayLogs;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Remembered;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Profile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this home level with its identity's other devices, through the profile that each relay
 * stores. An identity with no log has none, and pays nothing for it. Thread-safe.
 */
public final class ProfileSync {
  private static final Logger LOG = LoggerFactory.getLogger(ProfileSync.class);

  /** The merged items, and what this home's own were when it last looked. */
  private static final Remembered STATE = new Remembered("profile");

  private static final Remembered DEVICES_TOLD = new Remembered("devices told");

  private record State(ProfileItems merged, Map<String, String> own) {}

  private final HomeFolder home;
  private final Self self;
  private final Store store;
  private final Relays relays;
  private final Identities identities;
  private final OwnDevices devices;
  private final HomeItems homeItems;

  public ProfileSync(
      HomeFolder home,
      Self self,
      Store store,
      Relays relays,
      Identities identities,
      HomeItems homeItems) {
    this.home = home;
    this.self = self;
    this.store = store;
    this.relays = relays;
    this.identities = identities;
    this.devices = new OwnDevices(identities, store, self);
    this.homeItems = homeItems;
  }

  /** Syncs in passing, so that a profile or log that needs a person holds no mail up. */
  public void catchUp(Relay relay) {
    try {
      if (identities.tip(identities.own()).isPresent()) {
        share(relay);
      }
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.RELAY_UNREACHABLE || e.code() == ErrorCode.CLOSED) {
        throw e;
      }
      String text = "This device cannot keep level with your others. " + e.quotedMessage();
      if (!e.mayPass() && e.code() != ErrorCode.DEVICE_REVOKED) {
        store.commit(
            sql ->
                Inbox.tellPerson(
                    sql,
                    self,
                    relay.url() + " " + e.code() + " " + identities.tip(identities.own()),
                    text));
      }
    }
  }

  /** Whether this home has peers or projects that its other devices have not been offered. */
  public boolean hasChanges() {
    return identities.tip(identities.own()).isPresent() && !homeItems.all().equals(state().own());
  }

  /** Syncs, unless the relay is too old for that. */
  Relay share(Relay relay) {
    if (RelayLogs.areKeptBy(relay)) {
      sync(relay);
    }
    return relay;
  }

  /**
   * Reads on in the log, merges the relay's profile, and stores the result there. Returns its hash.
   */
  Optional<String> sync(Relay relay) {
    return RelayLogs.retryIfMoved(() -> trySync(relay));
  }

  ProfileItems items() {
    return state().merged();
  }

  /** Sets an item that is not among the {@link HomeItems}. A null value removes one. */
  synchronized void put(String name, @Nullable String value) {
    State state = state();
    Map<String, String> before = new HashMap<>();
    Map<String, String> now = new HashMap<>();
    before.compute(name, (key, none) -> state.merged().value(name));
    now.compute(name, (key, none) -> value);
    save(new State(state.merged().withChanges(before, now, self.pubkey()), state.own()));
  }

  private Optional<String> trySync(Relay relay) {
    Pubkey identity = identities.own();
    // A log is written at one relay only, or two devices could fork it.
    if (relay.equals(relays.all().get(0))) {
      devices.currentKey(relay);
    } else {
      identities.refresh(relay, List.of(identity));
    }
    home.setIdentity(identity);
    DeviceLog log = identities.log(identity);
    tellOfNewDevices(log);
    JsonNode json = relay.call(Relay.Call.get("/profile"), JsonNode.class);
    Profile stored = json.isEmpty() ? null : Profile.verify(json);
    if (stored != null && !(log.has(stored.by()) && log.keys().includes(stored.key()))) {
      // It was written since the log was read.
      identities.refresh(relay, List.of(identity));
      log = identities.log(identity);
    }
    ProfileItems theirs = stored == null ? ProfileItems.NONE : open(log, stored);
    ProfileItems merged = merge(theirs);
    GroupKey key = identities.secret(log.sealingKey()).orElse(null);
    if (key == null
        || (stored != null && merged.equals(theirs) && stored.key().equals(key.pubkey()))) {
      return Optional.ofNullable(stored).map(Profile::hash);
    }
    String sealed = key.seal(log.name(), Profile.CONTEXT, Json.string(merged.toJson()));
    Profile next =
        new Profile(identity, self.pubkey(), stored == null ? 1 : stored.version() + 1, sealed);
    relay.call(Relay.Call.post("/profile", next.sign(self.key())), JsonNode.class);
    return Optional.of(next.hash());
  }

  /** One that does not count or does not open is as none, and is written over. */
  private ProfileItems open(DeviceLog log, Profile profile) {
    GroupKey key = identities.secret(profile.key()).orElse(null);
    try {
      return key != null
              && profile.identity().equals(log.identity())
              && log.vouchesFor(profile.by(), profile.hash())
          ? ProfileItems.fromJson(
              Json.parse(key.open(log.name(), Profile.CONTEXT, profile.sealed())))
          : ProfileItems.NONE;
    } catch (RollcallException e) {
      LOG.debug("Skipped a profile: {}", e.code());
      return ProfileItems.NONE;
    }
  }

  /**
   * The files change before the state does, so that a crash between them repeats a change at worst.
   */
  private synchronized ProfileItems merge(ProfileItems theirs) {
    State state = state();
    Map<String, String> own = homeItems.all();
    ProfileItems ours = state.merged().withChanges(state.own(), own, self.pubkey());
    ProfileItems merged = ours.merge(theirs);
    List<String> taken =
        merged.items().keySet().stream()
            .filter(name -> !Objects.equals(merged.value(name), ours.value(name)))
            .toList();
    homeItems.take(taken, merged);
    Map<String, String> after = taken.isEmpty() ? own : homeItems.all();
    for (String name : taken) {
      String peer = name.startsWith(HomeItems.PEER) ? own.get(name) : null;
      if (peer != null && !after.containsKey(name)) {
        Peer removed = new Peer(peer, Pubkey.parse(name.substring(HomeItems.PEER.length())));
        store.commit(sql -> Inbox.rejectUnread(sql, removed));
      }
    }
    taken.forEach(name -> own.compute(name, (key, before) -> after.get(name)));
    State next = new State(merged, own);
    if (!next.equals(state)) {
      save(next);
    }
    return merged;
  }

  private void tellOfNewDevices(DeviceLog log) {
    List<Pubkey> keys = log.devices().stream().map(DeviceLog.Device::key).toList();
    int told =
        Math.max(
            keys.indexOf(self.pubkey()),
            store.read(DEVICES_TOLD::get).map(last -> keys.indexOf(Pubkey.parse(last))).orElse(0));
    for (DeviceLog.Device added : log.devices().stream().skip(told + 1L).toList()) {
      String how =
          added.addedBy() == null
              ? "your recovery line"
              : "an invite from "
                  + Json.string(log.devices().get(keys.indexOf(added.addedBy())).name());
      String text =
          "The device "
              + Json.string(added.name())
              + " was added to your identity, with "
              + how
              + ". If that was not you, run `rollcall device revoke "
              + added.key()
              + "`.";
      store.commit(
          sql -> {
            Inbox.tellPerson(sql, self, "device " + added.key(), text);
            return DEVICES_TOLD.set(sql, added.key());
          });
      self.mailStored.fire();
    }
  }

  private State state() {
    JsonNode json = Json.parse(store.read(STATE::get).orElse("{}"));
    Map<String, String> own = new HashMap<>();
    json.path("own").properties().forEach(item -> own.put(item.getKey(), item.getValue().asText()));
    return new State(ProfileItems.fromJson(json.path("merged")), own);
  }

  private void save(State state) {
    ObjectNode json = Json.object().set("merged", state.merged().toJson());
    ObjectNode own = json.putObject("own");
    state.own().forEach(own::put);
    store.commitDurably(sql -> STATE.set(sql, Json.string(json)));
  }
}
