package dev.rollcall.client.internal.devices;

import dev.rollcall.client.Devices;
import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Line;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Lists, adds and revokes devices. The log is written at the first relay, and copied to the rest.
 */
public final class DevicesClient implements Devices {
  private static final int SHORTEST_KEY = 8;

  private final HomeFolder home;
  private final Relays relays;
  private final Contacts contacts;
  private final Identities identities;
  private final OwnDevices devices;
  private final ProfileSync profile;
  private final ProjectKeys projects;
  private final Linking linking;
  private final DeviceInvites invites;

  public DevicesClient(Relays relays, Contacts contacts, Linking linking) {
    this.home = linking.home();
    this.relays = relays;
    this.contacts = contacts;
    this.identities = contacts.identities();
    this.devices = new OwnDevices(identities, contacts.store(), linking.self());
    this.profile = linking.profile();
    this.projects = linking.projectsAt().apply(relays);
    this.linking = linking;
    this.invites = new DeviceInvites(home, relays, devices, profile);
  }

  @Override
  public List<Device> list() {
    try {
      readOn().require();
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.RELAY_UNREACHABLE) {
        throw e;
      }
    }
    DeviceLog log = ownLog();
    return log.isEmpty()
        ? List.of(new Device(Names.ofThisMachine(), home.pubkey(), false))
        : shown(log.devices());
  }

  @Override
  public Pubkey identityOf(Pubkey key) {
    return identities.identityOf(key);
  }

  @Override
  public Invitation invite() {
    DeviceLog log = start();
    Line line = invites.invite();
    profile.sync(relays.all().get(0));
    boolean lone = identities.standing(log.identity()).size() == 1;
    Line recovery =
        (lone && !log.hasRecovery()) || invites.owesRecovery(log) ? invites.recovery(null) : null;
    sync();
    invites.shown();
    return new Invitation(line, recovery);
  }

  @Override
  public Line recovery(@Nullable Line replaced) {
    if (replaced != null && replaced.purpose() != Line.Purpose.RECOVERY) {
      throw ErrorCode.BAD_INVITE.because(
          "That is a " + replaced.purpose() + "'s invite. Give the recovery line.");
    }
    start();
    profile.sync(relays.all().get(0));
    Line line = invites.recovery(replaced);
    if (replaced != null) {
      Afterwards.attempt(() -> invites.spend(replaced));
      Afterwards.attempt(projects::renewKeys);
    }
    sync();
    invites.shown();
    return line;
  }

  @Override
  public Link link(Line line, String deviceName) {
    refuseABot();
    return linking.link(line, Naming.strip(deviceName));
  }

  @Override
  public Revocation revoke(String device, List<String> keep) {
    Reach reach = readOn().require();
    // A revocation cannot wait for the first relay.
    Relay relay =
        relays.all().stream()
            .filter(one -> reach.answered().contains(one.url()))
            .findFirst()
            .orElseThrow();
    DeviceLog log = ownLog();
    Pubkey revoked = named(log, device);
    if (revoked.equals(home.pubkey())) {
      throw ErrorCode.NOT_ALLOWED.because(
          "A device cannot revoke itself. Use another of yours, or your recovery line.");
    }
    List<Pubkey> kept = keep.stream().map(name -> named(log, name)).toList();
    if (kept.contains(revoked)) {
      throw ErrorCode.BAD_REQUEST.because(device + " cannot be both revoked and kept. Choose one.");
    }
    List<DeviceLog.Device> fell =
        devices.revoke(relay, revoked, kept, standingProfile(relay), projects::followAll);

    Map<String, RollcallException> problems = new LinkedHashMap<>();
    relays
        .ask(Relays.Patience.ALL, profile::share)
        .reach()
        .problems()
        .forEach((url, problem) -> problems.put(url.toString(), problem));
    problems.putAll(projects.renewKeys());
    Set<Pubkey> keys = new HashSet<>(Set.of(revoked));
    fell.forEach(one -> keys.add(one.key()));
    return new Revocation(
        fell.stream().map(one -> new Device(one.name(), one.key(), true)).toList(),
        addedBy(keys),
        projects.pinnedBy(keys),
        problems);
  }

  @Override
  public List<Device> trust(String peer) {
    Pubkey identity = contacts.resolve(peer);
    DeviceLog log = devices.trust(relays.all().get(0), identity);
    if (identity.equals(identities.own())) {
      sync();
      projects.renewKeys();
    }
    return shown(log.devices());
  }

  @Override
  public Reach sync() {
    return identities.tip(identities.own()).isEmpty()
        ? new Reach(List.of(), Map.of())
        : relays.ask(Relays.Patience.BRIEF, profile::share).reach();
  }

  /** From here on, projects' keys are wrapped to the identity's key, and not to this device's. */
  private DeviceLog start() {
    refuseABot();
    readOn();
    DeviceLog log = devices.start(relays.all().get(0), Names.ofThisMachine());
    projects.renewKeys();
    return log;
  }

  private Reach readOn() {
    return relays
        .ask(
            Relays.Patience.BRIEF,
            relay -> {
              identities.refresh(relay, List.of(identities.own()));
              return relay;
            })
        .reach();
  }

  /** A thief who keeps the profile moving, or has spoiled it, must not hold up his revocation. */
  private @Nullable String standingProfile(Relay relay) {
    try {
      return profile.sync(relay).orElse(null);
    } catch (RollcallException e) {
      return null;
    }
  }

  private List<String> addedBy(Set<Pubkey> fallen) {
    List<String> added = new ArrayList<>();
    projects.addedBy(fallen).forEach(member -> added.add("member " + member));
    new TreeMap<>(profile.items().items())
        .forEach(
            (name, item) -> {
              if (item.value() != null
                  && fallen.contains(item.by())
                  && !name.startsWith(DeviceInvites.KIND)) {
                added.add(
                    name.startsWith(HomeItems.PEER)
                        ? "peer " + item.value()
                        : name.replaceFirst("/", " "));
              }
            });
    return added;
  }

  /**
   * A key goes first, so that nobody gains by taking another's digits as a name. Then the latest of
   * that name.
   */
  private Pubkey named(DeviceLog log, String which) {
    String wanted = Naming.fold(which);
    List<DeviceLog.Device> all =
        log.isEmpty()
            ? List.of(new DeviceLog.Device(Names.ofThisMachine(), home.pubkey(), null, 0, false))
            : log.devices();
    List<DeviceLog.Device> byKey =
        all.stream()
            .filter(
                one -> wanted.length() >= SHORTEST_KEY && one.key().toString().startsWith(wanted))
            .toList();
    if (byKey.size() > 1) {
      throw ErrorCode.AMBIGUOUS_PEER.because(
          "Several devices' keys start with " + which + ". Give more digits.");
    }
    return byKey.stream()
        .findFirst()
        .or(
            () ->
                all.stream()
                    .filter(one -> Naming.fold(one.name()).equals(wanted))
                    .reduce((older, newer) -> newer))
        .map(DeviceLog.Device::key)
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_DEVICE.because(
                    "No device of yours is named \""
                        + which
                        + "\". `rollcall device list` shows them."));
  }

  private void refuseABot() {
    if (home.isBot()) {
      throw ErrorCode.NOT_ALLOWED.because(
          "A bot has no devices: any number of homes can use its token. Run this in a person's home.");
    }
  }

  private DeviceLog ownLog() {
    return identities.log(identities.own());
  }

  private static List<Device> shown(List<DeviceLog.Device> devices) {
    return devices.stream().map(one -> new Device(one.name(), one.key(), one.revoked())).toList();
  }
}
