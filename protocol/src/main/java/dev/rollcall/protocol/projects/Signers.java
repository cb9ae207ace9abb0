package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Head;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Holds a project's new entries against the logs of the identities that they name. */
public final class Signers {
  /**
   * An entry that a device now revoked stands behind, so that it may have been signed too late.
   *
   * @param seen how far the revocation lets that device's entries stand
   * @param admins who could vouch for it by building on it
   */
  private record Doubt(Optional<Head> seen, Set<Pubkey> admins, RollcallException refusal) {}

  private final MemberLog log;
  private final Function<Pubkey, DeviceLog> devices;
  private final List<Doubt> doubts = new ArrayList<>();

  private Signers(MemberLog log, Function<Pubkey, DeviceLog> devices) {
    this.log = log;
    this.devices = devices;
  }

  /** Applies entries, or throws if one breaks a rule or was not signed by a device in its time. */
  public static void apply(
      MemberLog log, List<Entry> entries, Function<Pubkey, DeviceLog> devices) {
    Signers signers = new Signers(log, devices);
    entries.forEach(signers::take);
    for (Doubt doubt : signers.doubts) {
      if (doubt.seen.filter(log::holds).isEmpty()) {
        throw doubt.refusal;
      }
    }
  }

  /** The identities whose logs {@link #apply} will ask for. */
  public static Set<Pubkey> namedIn(MemberLog log, List<Entry> entries) {
    Set<Pubkey> named = new HashSet<>();
    log.invites().forEach(invite -> named.add(invite.identity()));
    for (Entry entry : entries) {
      named.add(entry.identity());
      forEachKey(entry, (identity, key) -> named.add(identity));
    }
    return named;
  }

  /** Refuses a key that the identity's log lacks: the part of the log that has it is missing. */
  public static void requireKnown(DeviceLog devices, Pubkey wrappedTo) {
    if (!wrappedTo.equals(devices.identity()) && !devices.keys().includes(wrappedTo)) {
      throw ErrorCode.BAD_ENTRY.because(
          "The project's log names a key of %s that the log of their devices lacks."
              .formatted(devices.identity()));
    }
  }

  private void take(Entry entry) {
    if (isStanding(entry, entry)) {
      doubts.removeIf(doubt -> doubt.admins.contains(entry.identity()));
    }
    if (entry.op().equals("accept")) {
      isStanding(log.usableInvite(entry.key("invite"), entry.ts()), entry);
    }
    forEachKey(entry, (identity, key) -> requireKnown(devices.apply(identity), key));
    log.apply(entry);
  }

  /** Whether the signer of {@code signed} stands. If it was revoked, {@code next} is in doubt. */
  private boolean isStanding(Entry signed, Entry next) {
    DeviceLog own = devices.apply(signed.identity());
    if (!own.has(signed.by())) {
      throw ErrorCode.NOT_ALLOWED.because(
          signed.by() + " is no device of " + own.name() + ". Use one that is.");
    }
    if (own.stands(signed.by())) {
      return true;
    }
    doubts.add(
        new Doubt(
            own.seen(signed.by(), log.name()).filter(head -> next.seq() <= head.seq()),
            log.members().stream()
                .map(MemberLog.Listed::member)
                .filter(member -> member.role() == Member.Role.ADMIN)
                .map(Member::pubkey)
                .collect(Collectors.toSet()),
            signed.equals(next)
                ? ErrorCode.DEVICE_REVOKED.because("The device " + next.by() + " was revoked.")
                : ErrorCode.INVITE_USED.because(
                    "The device that made this invite was revoked. Ask for a new one.")));
    return false;
  }

  /** Visits each identity for which the entry says what its wraps are sealed to. */
  private static void forEachKey(Entry entry, BiConsumer<Pubkey, Pubkey> visit) {
    JsonNode json = entry.json();
    json.path("renewed")
        .forEachEntry((identity, key) -> visit.accept(Pubkey.parse(identity), keyIn(key)));
    Iterable<JsonNode> members =
        switch (entry.op()) {
          case "start" -> json.path("members");
          case "add" -> List.of(json.path("member"));
          default -> List.of();
        };
    members.forEach(
        one -> visit.accept(keyIn(one.path("identity")), keyIn(one.path("wrapped_to"))));
    if (entry.op().equals("accept")) {
      visit.accept(entry.identity(), entry.key("wrapped_to"));
    }
  }

  private static Pubkey keyIn(JsonNode text) {
    return Pubkey.parse(text.asText());
  }
}
