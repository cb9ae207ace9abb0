package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.access.AccessClient;
import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Line;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives device and recovery lines their access. A line names one relay. Its ways to the others wait
 * in the profile, each with a token for that line alone.
 */
record DeviceInvites(HomeFolder home, Relays relays, OwnDevices devices, ProfileSync profile) {
  static final String KIND = "relays";

  /** The key of a recovery line, from before the log has it until its maker does. */
  private static final String UNSHOWN = "unshown-recovery.key";

  Line invite() {
    Line line = new AccessClient(home, relays).tokenFor(devices.invite(first(), home.name()));
    leaveOtherWays(line);
    return line;
  }

  /**
   * Once the log has it, nothing may keep it from its maker, since only the line replaces itself.
   * So until {@link #shown}, each call gives the same one.
   */
  Line recovery(@Nullable Line replaced) {
    Line line;
    try {
      line = devices.inviteRecovery(first(), home.name(), unshown(), replaced);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.NOT_ALLOWED || e.code() == ErrorCode.INVITE_USED) {
        shown();
      }
      throw e;
    }
    Afterwards.attempt(() -> leaveOtherWays(line));
    return withToken(line, first());
  }

  /** Whether a crash or a lost reply has kept the log's recovery line from its maker. */
  boolean owesRecovery(DeviceLog log) {
    return Files.exists(home.folder().resolve(UNSHOWN))
        && log.holders().containsKey(unshown().pubkey());
  }

  /** The last step before a recovery line is handed over, since no home may store one. */
  void shown() {
    home.files().delete(UNSHOWN);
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

  private SigningKey unshown() {
    HexFormat hex = HexFormat.of();
    String seed =
        home.files().readOrCreate(UNSHOWN, () -> hex.formatHex(SigningKey.generate().seed()));
    return SigningKey.fromSeed(hex.parseHex(seed));
  }

  private Relay first() {
    return relays.all().get(0);
  }

  private static String itemOf(Line line) {
    return KIND + "/" + line.key().pubkey();
  }
}
