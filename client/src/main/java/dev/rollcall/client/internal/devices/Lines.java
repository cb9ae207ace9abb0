package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives device and recovery lines their access. A line names one relay. Its ways to the others wait
 * in the profile, each with a token for that line alone.
 */
record Lines(HomeFolder home, Relays relays, OwnDevices devices, ProfileSync profile) {
  static final String KIND = "relays";

  Line invite() {
    Line line = new AccessClient(home, relays).tokenFor(devices.invite(first(), home.name()));
    leaveOtherWays(line);
    return line;
  }

  /**
   * Once the log has it, nothing may keep it from its maker, since only the line replaces itself.
   */
  Line recovery(@Nullable Line replaced) {
    Line line = devices.inviteRecovery(first(), home.name(), replaced);
    Afterwards.attempt(() -> leaveOtherWays(line));
    return withToken(line, first());
  }

  /** The ways that were left for a line. */
  List<Invite> otherWays(Line line) {
    String ways = profile.items().value(itemOf(line));
    return ways == null ? List.of() : Json.parse(ways).valueStream().map(Invite::fromJson).toList();
  }

  void spend(Line line) {
    profile.put(itemOf(line), null);
  }

  private void leaveOtherWays(Line line) {
    List<ObjectNode> ways =
        relays.all().stream()
            .skip(1)
            .map(relay -> withToken(line, relay).relay().toJson())
            .toList();
    if (!ways.isEmpty()) {
      profile.put(itemOf(line), Json.string(ways));
    }
  }

  /** Without a token, the line still works in a home that has joined the relay. */
  private Line withToken(Line line, Relay relay) {
    Line bare = line.withRelay(relay.access().withoutToken());
    try {
      return new AccessClient(home, relays).tokenFor(bare);
    } catch (RollcallException noToken) {
      return bare;
    }
  }

  private Relay first() {
    return relays.all().get(0);
  }

  private static String itemOf(Line line) {
    return KIND + "/" + line.key().pubkey();
  }
}
