package dev.rollcall.protocol.identity;

import static dev.rollcall.protocol.identity.Group.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.Member.Role;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Signers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MemberLogTest {
  private final String id = Hex.random(16);
  private final SigningKey alice = SigningKey.generate();
  private final SigningKey desk = SigningKey.generate();
  private final SigningKey bob = SigningKey.generate();
  private final SigningKey carol = SigningKey.generate();
  private final Group<MemberLog> shop = new Group<>(() -> new MemberLog(id));
  private final Group<DeviceLog> devices = new Group<>(() -> new DeviceLog(alice.pubkey()));

  @BeforeEach
  void found() {
    Member founder = new Member("alice", alice.pubkey(), Role.ADMIN);
    write(MemberLog.start("shop", List.of(founder), key -> key), alice);
    add("bob", bob, Role.MEMBER, alice);
  }

  @Test
  void onlyAnAdminLetsOthersInOrRemovesThem() {
    assertRefused(ErrorCode.NOT_ALLOWED, () -> add("carol", carol, Role.MEMBER, bob));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> add("bob", bob, Role.ADMIN, bob));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> invite("carol", bob));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> write(MemberLog.remove(alice.pubkey()), bob));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> write(Change.rotation(), carol));
    write(Change.rotation(), bob);
  }

  @Test
  void aNameAndAKeyBelongTogetherAndTheLastAdminStays() {
    assertRefused(ErrorCode.NAME_TAKEN, () -> add("BOB", carol, Role.MEMBER, alice));
    assertRefused(ErrorCode.NAME_TAKEN, () -> add("robert", bob, Role.MEMBER, alice));
    assertRefused(ErrorCode.NAME_TAKEN, () -> invite("bob", alice));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> add("alice", alice, Role.MEMBER, alice));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> write(MemberLog.remove(alice.pubkey()), alice));
  }

  @Test
  void aNewcomerOpensEveryEarlierKey() {
    write(Change.rotation(), bob);
    SigningKey line = invite("carol", alice);
    write(Change.rotation(), bob);

    write(MemberLog.accept(line, carol.pubkey()), carol);

    assertThat(names()).containsExactly("alice", "bob", "carol");
    assertThat(shop.openedBy(carol)).hasSize(3);
    SigningKey second = SigningKey.generate();
    assertRefused(
        ErrorCode.INVITE_USED, () -> write(MemberLog.accept(line, second.pubkey()), second));
  }

  @Test
  void aRemovedAdminsBotsAndInvitesGoWithThem() {
    add("bob", bob, Role.ADMIN, alice);
    SigningKey bot = SigningKey.generate();
    add("ci", bot, Role.BOT, bob);
    SigningKey line = invite("carol", bob);

    write(MemberLog.remove(bob.pubkey()).withNewKey(), alice);

    assertThat(names()).containsExactly("alice");
    assertThat(shop.opensCurrent(bob, bot, line)).isFalse();
    assertThat(isDue()).isFalse();
    assertRefused(
        ErrorCode.INVITE_USED, () -> write(MemberLog.accept(line, carol.pubkey()), carol));
  }

  @Test
  void aLeaversOwnKeyDoesNotCount() {
    write(MemberLog.remove(bob.pubkey()).withNewKey(), bob);

    assertThat(isDue()).isTrue();
  }

  @Test
  void aRevocationMakesAKeyDueThatTheDeviceCannotOpen() {
    addDesk();
    assertThat(isDue()).isTrue();
    write(due(), bob);
    SigningKey line = invite("carol", alice);
    SigningKey stolen = devices.secrets.get(devices.log().sealingKey()).signingKey();
    assertThat(shop.opensCurrent(stolen)).isTrue();
    assertThat(isDue()).isFalse();

    revokeAlicesFirstDevice();
    write(due(), bob);

    assertThat(shop.opensCurrent(alice, stolen, line)).isFalse();
    assertThat(shop.opensCurrent(devices.secrets.get(devices.log().sealingKey()).signingKey()))
        .isTrue();
    assertThat(names()).containsExactly("alice", "bob");
  }

  @Test
  void aKeyThatIsNoDeviceSignsForNobody() {
    shop.write(MemberLog.remove(bob.pubkey()), alice.pubkey(), carol);

    assertRefused(ErrorCode.NOT_ALLOWED, this::names);
  }

  @Test
  void whatARevokedDeviceSignsLaterIsRefusedAlsoIfItsOwnNewcomerBuildsOnIt() {
    addDesk();
    revokeAlicesFirstDevice();
    assertThat(names()).containsExactly("alice", "bob");

    add("carol", carol, Role.ADMIN, alice);
    assertRefused(ErrorCode.DEVICE_REVOKED, this::names);
    write(Change.rotation(), carol);
    write(Change.rotation(), bob);
    assertRefused(ErrorCode.DEVICE_REVOKED, this::names);
  }

  @Test
  void aRevokedDeviceCannotRewriteWhatWasSeen() {
    addDesk();
    revokeAlicesFirstDevice();
    shop.entries.remove(1);

    add("carol", carol, Role.ADMIN, alice);

    assertRefused(ErrorCode.DEVICE_REVOKED, this::names);
  }

  @Test
  void anEntryThatTheRevocationMissedStandsOnceAnAdminBuildsOnIt() {
    addDesk();
    revokeAlicesFirstDevice();
    add("carol", carol, Role.MEMBER, alice);

    shop.write(due(), alice.pubkey(), desk);

    assertThat(names()).containsExactly("alice", "bob", "carol");
  }

  @Test
  void aRevokedDevicesInviteLetsNobodyIn() {
    SigningKey line = invite("carol", alice);
    addDesk();
    revokeAlicesFirstDevice();

    write(MemberLog.accept(line, carol.pubkey()), carol);

    assertRefused(ErrorCode.INVITE_USED, this::names);
  }

  @Test
  void aHiddenRevocationShowsEvenAfterTheThiefCoveredItUp() {
    addDesk();
    revokeAlicesFirstDevice();
    shop.write(due(), alice.pubkey(), desk);
    devices.entries.remove(devices.entries.size() - 1);

    write(due(), alice);

    assertRefused(ErrorCode.BAD_ENTRY, this::names);
  }

  private void addDesk() {
    SigningKey line = SigningKey.generate();
    devices.write(DeviceLog.start("laptop"), alice.pubkey(), alice);
    devices.write(DeviceLog.inviteDevice(line.pubkey(), devices.now), alice.pubkey(), alice);
    devices.write(DeviceLog.accept(line, "desk"), alice.pubkey(), desk);
  }

  private void revokeAlicesFirstDevice() {
    Map<String, Head> seen = Map.of(id, shop.log().head());
    devices.write(DeviceLog.revoke(alice.pubkey(), List.of(), seen, null), alice.pubkey(), desk);
  }

  private DeviceLog devicesOf(Pubkey identity) {
    return identity.equals(alice.pubkey()) ? devices.copy() : new DeviceLog(identity);
  }

  private Change due() {
    return shop.copy()
        .withKeyIfDue(
            Change.of("rotate"),
            shop.secrets,
            shop.now,
            identity -> devicesOf(identity).sealingKey(),
            this::devicesOf);
  }

  private boolean isDue() {
    return due().newKey();
  }

  /** As a newcomer finds them who checks everything. */
  private List<String> names() {
    MemberLog log = new MemberLog(id);
    Signers.apply(
        log, shop.entries.stream().map(e -> Entry.verify(e.json())).toList(), this::devicesOf);
    return log.members().stream().map(listed -> listed.member().name()).toList();
  }

  private SigningKey invite(String name, SigningKey by) {
    SigningKey line = SigningKey.generate();
    write(MemberLog.invite(line.pubkey(), name, Role.MEMBER, shop.now), by);
    return line;
  }

  private void add(String name, SigningKey key, Role role, SigningKey by) {
    write(MemberLog.add(new Member(name, key.pubkey(), role), key.pubkey()), by);
  }

  private void write(Change change, SigningKey by) {
    shop.write(change, by.pubkey(), by);
  }
}
