package dev.rollcall.protocol.identity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The devices of one identity. While it is empty, the identity is its one key. */
public final class DeviceLog extends Log {
  public static final long INVITE_MS = 15 * 60_000;
  private static final int ENTRIES = 2_000;
  private static final int DEVICES = 100;
  private static final int OPEN_INVITES = 20;

  /**
   * One home of an identity.
   *
   * @param addedBy null for the first device, and for one that came by a recovery line
   * @param rank no device can revoke one whose rank is higher
   */
  public record Device(
      String name, Pubkey key, @Nullable Pubkey addedBy, int rank, boolean revoked) {}

  private final Pubkey identity;
  private final Map<Pubkey, Device> devices = new LinkedHashMap<>();
  private final Map<Pubkey, Entry> revocations = new HashMap<>();
  private int recoveries;

  public DeviceLog(Pubkey identity) {
    super(identity.toString());
    this.identity = identity;
  }

  public static Change start(String name) {
    return Change.of("start").with("name", name);
  }

  public static Change inviteDevice(Pubkey invite, long now) {
    return invite(invite, Line.Purpose.DEVICE).with("expires", now + INVITE_MS);
  }

  /**
   * @param replaced the present recovery key, if there is one
   */
  public static Change inviteRecovery(Pubkey invite, @Nullable SigningKey replaced) {
    Change change = invite(invite, Line.Purpose.RECOVERY).using(replaced);
    return replaced == null ? change : change.withNewKey();
  }

  public static Change accept(SigningKey invite, String name) {
    return Change.of("accept").with("name", name).using(invite).withNewKey();
  }

  /**
   * @param seen the heads of the projects' logs, up to which the fallen devices' entries stand
   * @param profile the hash of the profile that stands although one of them signed it
   */
  public static Change revoke(
      Pubkey device, Collection<Pubkey> keep, Map<String, Head> seen, @Nullable String profile) {
    Change change = Change.of("revoke").with("device", device).withKeys("keep", keep).withNewKey();
    ObjectNode heads = Json.putIfPresent(change.fields(), "profile", profile).putObject("seen");
    seen.forEach((log, head) -> heads.set(log, head.toJson()));
    return change;
  }

  /** The change with a new key, if one is due before anything more is sealed. */
  public Change withKeyIfDue(Change change, Map<Pubkey, GroupKey> held, long now) {
    return withKeyIfDue(change, held, now, invite -> false);
  }

  public Pubkey identity() {
    return identity;
  }

  /** Oldest first, revoked ones too. None while the log is empty. */
  public List<Device> devices() {
    return List.copyOf(devices.values());
  }

  /** Whether the key is a device of this identity, and is not revoked. */
  public boolean stands(Pubkey device) {
    return isEmpty() ? device.equals(identity) : has(device) && !revocations.containsKey(device);
  }

  /** Whether the key is or was a device of this identity. */
  public boolean has(Pubkey device) {
    return device.equals(identity) || devices.containsKey(device);
  }

  /** What to seal to, so that every device can open it. */
  public Pubkey sealingKey() {
    return isEmpty() ? identity : keys().current();
  }

  public boolean hasRecovery() {
    return invites().stream().anyMatch(DeviceLog::isRecovery);
  }

  /** How far a revoked device's entries stand in a project's log; empty if none does. */
  public Optional<Head> seen(Pubkey revoked, String log) {
    return Optional.ofNullable(revocations.get(revoked))
        .map(revocation -> revocation.json().path("seen").get(log))
        .map(Head::fromJson);
  }

  /** Whether a profile with this signer and hash counts. */
  public boolean vouchesFor(Pubkey signer, String profile) {
    Entry revocation = revocations.get(signer);
    return revocation == null
        ? stands(signer)
        : profile.equals(revocation.json().path("profile").textValue());
  }

  /** The devices that a revocation would take out, oldest first. */
  public List<Device> falling(Pubkey device, Pubkey signer, Collection<Pubkey> keep) {
    // Revoked devices pass their fall on, or a thief could hide a device behind one.
    Set<Pubkey> line = new HashSet<>(Set.of(device));
    for (Device later : devices.values()) {
      if (line.contains(later.addedBy) && !later.key.equals(signer) && !keep.contains(later.key)) {
        line.add(later.key);
      }
    }
    return standing().stream().filter(one -> line.contains(one.key)).toList();
  }

  @Override
  protected void change(Entry entry) {
    require(entry.identity().equals(identity), "It is for another identity.");
    switch (entry.op()) {
      case "start" -> {
        require(entry.by().equals(identity), "Only the key that names a log starts it.");
        add(entry, null, 0);
      }
      case "invite" -> applyInvite(entry);
      case "accept" -> applyAccept(entry);
      case "revoke" -> applyRevoke(entry);
      case "rotate" -> {
        signer(entry);
        requireRoom(length(), ENTRIES, "entries");
      }
      default -> throw unknownOp();
    }
  }

  @Override
  public boolean belongs(Pubkey actsFor, Pubkey device) {
    return stands(device);
  }

  @Override
  protected Map<Pubkey, Pubkey> belonging() {
    return standing().stream().collect(Collectors.toMap(Device::key, Device::key));
  }

  private static Change invite(Pubkey invite, Line.Purpose purpose) {
    return Change.of("invite").with("to", invite).with("purpose", purpose);
  }

  private static boolean isRecovery(Entry invite) {
    return Line.Purpose.parse(Json.text(invite.json(), "purpose")) == Line.Purpose.RECOVERY;
  }

  private void applyInvite(Entry entry) {
    Device signer = signer(entry);
    requireRoom(length(), ENTRIES, "entries");
    if (!isRecovery(entry)) {
      require(Json.text(entry.json(), "purpose").equals("device"), "It invites no device.");
      requireLifetime(entry, INVITE_MS);
      addInvite(entry, OPEN_INVITES);
      return;
    }
    require(!entry.json().has("expires"), "A recovery invite does not expire.");
    if (entry.json().has("invite")) {
      require(isRecovery(useInvite(entry)), "Only a recovery line replaces one.");
      require(entry.json().has("key"), "It needs a new key.");
    } else if (hasRecovery()) {
      throw ErrorCode.NOT_ALLOWED.because(
          "This identity has a recovery line. To replace it, give it on stdin.");
    } else if (standing().size() > 1 && !isLatestRecovered(signer)) {
      throw ErrorCode.NOT_ALLOWED.because(
          "Only a lone device may make a recovery line, or the one that used the last. Use that device.");
    }
    addInvite(entry, Integer.MAX_VALUE);
  }

  private boolean isLatestRecovered(Device device) {
    return recoveries > 0 && device.rank == recoveries && device.addedBy == null;
  }

  private void applyAccept(Entry entry) {
    Entry invite = useInvite(entry);
    require(
        entry.json().has("key"), "It needs a new key, or the used line would open what follows.");
    require(!has(entry.by()), "That key is or was a device of this identity.");
    if (isRecovery(invite)) {
      add(entry, null, ++recoveries);
    } else {
      requireRoom(standing().size(), DEVICES, "devices");
      add(entry, invite.by(), signer(invite).rank);
    }
  }

  private void applyRevoke(Entry entry) {
    Device signer = signer(entry);
    if (entry.key("device").equals(signer.key)) {
      // It would choose the key that it is to be shut out of.
      throw ErrorCode.NOT_ALLOWED.because("A device cannot revoke itself. Use another of yours.");
    }
    List<Device> falling = falling(entry.key("device"), signer.key, entry.keys("keep"));
    require(!falling.isEmpty(), "It revokes no device.");
    require(entry.json().has("key"), "It needs a new key.");
    for (JsonNode head : entry.json().path("seen")) {
      Head.fromJson(head);
    }
    for (Device one : falling) {
      if (one.rank > signer.rank) {
        throw ErrorCode.NOT_ALLOWED.because(
            one.name
                + " came by a recovery line, which outranks this device. Use that device, or the recovery line.");
      }
      devices.put(one.key, new Device(one.name, one.key, one.addedBy, one.rank, true));
      revocations.put(one.key, entry);
    }
    closeInvites(invite -> !isRecovery(invite) && revocations.containsKey(invite.by()));
  }

  private void add(Entry entry, @Nullable Pubkey addedBy, int rank) {
    String name = Json.text(entry.json(), "name");
    if (!Naming.VALID.matcher(name).matches()) {
      throw ErrorCode.BAD_NAME.because(
          "A device's name is 1 to 63 visible characters without # or /, and does not start with - or @.");
    }
    if (standing().stream().anyMatch(other -> Naming.fold(other.name).equals(Naming.fold(name)))) {
      throw ErrorCode.NAME_TAKEN.because(
          "This identity already has a device named " + name + ". Choose another name.");
    }
    devices.put(entry.by(), new Device(name, entry.by(), addedBy, rank, false));
  }

  private Device signer(Entry entry) {
    Device signer = devices.get(entry.by());
    if (signer == null) {
      throw ErrorCode.NOT_ALLOWED.because(
          entry.by() + " is no device of " + identity + ". Use one that is.");
    }
    if (signer.revoked) {
      throw ErrorCode.DEVICE_REVOKED.because("The device " + signer.name + " was revoked.");
    }
    return signer;
  }

  private List<Device> standing() {
    return devices.values().stream().filter(device -> !device.revoked).toList();
  }

  private static void requireRoom(long used, int limit, String what) {
    if (used >= limit) {
      throw ErrorCode.RATE_LIMITED.because(
          "This identity has "
              + limit
              + " "
              + what
              + ", which is the limit. Make a new identity if you need more.");
    }
  }
}
