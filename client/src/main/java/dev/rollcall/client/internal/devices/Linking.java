package dev.rollcall.client.internal.devices;

import dev.rollcall.client.Devices;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.logs.StoredLogs;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Line;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Makes a home a device of a line's identity. Each step can be run again after a crash. */
public record Linking(
    HomeFolder home,
    Self self,
    Store store,
    Identities identities,
    ProfileSync profile,
    Function<Relays, ProjectKeys> projectsAt) {
  Devices.Link link(Line line, String deviceName) {
    requireFit(line);
    // The session's own relays are those that the home had before.
    List<Relay> connected = new ArrayList<>(List.of(admitted(line)));
    Relays relays = new Relays(() -> connected, new RelayLog(store, self::now));
    try {
      Relay first = connected.get(0);
      first.require(Feature.LOGS);
      OwnDevices devices = new OwnDevices(identities, store, self);
      DeviceLog log = devices.accept(first, line, deviceName);
      home.setIdentity(log.identity());
      home.rename(line.name());
      home.putRelayFirst(first.access());
      profile.sync(first);

      DeviceInvites invites = new DeviceInvites(home, relays, devices, profile);
      Map<String, RollcallException> problems = new LinkedHashMap<>();
      for (Invite way : invites.otherWays(line)) {
        try {
          connected.add(loggedIn(way));
          home.addRelay(way);
        } catch (RollcallException e) {
          problems.put(way.url().toString(), e);
        }
      }
      relays.refresh();
      if (problems.isEmpty()) {
        invites.spend(line);
      }
      problems.putAll(projectsAt.apply(relays).renewKeys());
      DeviceLog after = identities.log(log.identity());
      boolean spent = line.purpose() == Line.Purpose.RECOVERY && !after.hasRecovery();
      Line next = spent || invites.owesRecovery(after) ? invites.recovery(null) : null;
      relays.ask(Relays.Patience.BRIEF, profile::share);
      invites.shown();
      return new Devices.Link(log.identity(), next, problems);
    } finally {
      relays.close();
    }
  }

  private void requireFit(Line line) {
    Line.Anchor anchor = line.anchor();
    if (anchor == null
        || (line.purpose() != Line.Purpose.DEVICE && line.purpose() != Line.Purpose.RECOVERY)) {
      throw ErrorCode.BAD_INVITE.because(
          "This is a "
              + line.purpose()
              + "'s invite. `rollcall device invite` makes one for a device.");
    }
    String own = identities.own().toString();
    List<Entry> entries = store.read(sql -> new StoredLogs(sql).entries(own, 0));
    if (entries.stream()
        .anyMatch(
            entry ->
                entry.op().equals("accept")
                    && entry.by().equals(self.pubkey())
                    && entry.key("invite").equals(line.key().pubkey()))) {
      return;
    }
    String has =
        !entries.isEmpty() || own.equals(anchor.log())
            ? "is a device of an identity already"
            : !home.peers().list().isEmpty()
                ? "has peers"
                : has("SELECT 1 FROM project_pins UNION ALL SELECT 1 FROM projects")
                    ? "has projects"
                    : has(
                            "SELECT 1 FROM outbox UNION ALL SELECT 1 FROM inbox WHERE kind = 'text' AND status != 'rejected'")
                        ? "has mail"
                        : null;
    if (has != null) {
      throw ErrorCode.NOT_ALLOWED.because(
          "The home "
              + home.folder()
              + " "
              + has
              + ", so the invite was not used. Move it away, or set ROLLCALL_HOME to a new folder.");
    }
  }

  private boolean has(String query) {
    return store.read(sql -> sql.number(query)) == 1;
  }

  /**
   * After a restore or a rotation the line's token is void, but a fresh invite may have let the
   * home in.
   */
  private Relay admitted(Line line) {
    try {
      return loggedIn(line.relay());
    } catch (RollcallException refused) {
      Invite own = home.accessTo(line.relay().url());
      if (own.token() == null || own.equals(line.relay())) {
        throw refused;
      }
      return loggedIn(own);
    }
  }

  private Relay loggedIn(Invite way) {
    Relay relay =
        new HttpRelay(way, self.key(), () -> Instant.ofEpochMilli(self.now()), home.environment());
    try {
      relay.login();
      return relay;
    } catch (RollcallException e) {
      relay.close();
      throw e;
    }
  }
}
