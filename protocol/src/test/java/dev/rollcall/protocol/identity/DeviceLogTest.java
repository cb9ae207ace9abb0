package dev.rollcall.protocol.identity;

import static dev.rollcall.protocol.identity.Group.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceLogTest {
  private final SigningKey laptop = SigningKey.generate();
  private final Pubkey identity = laptop.pubkey();
  private final Group<DeviceLog> group = new Group<>(() -> new DeviceLog(identity));

  @BeforeEach
  void start() {
    write(DeviceLog.start("laptop"), laptop);
  }

  @Test
  void aKeyWithoutALogIsOneDevice() {
    DeviceLog none = new DeviceLog(identity);

    assertThat(none.stands(identity)).isTrue();
    assertThat(none.stands(SigningKey.generate().pubkey())).isFalse();
    assertThat(none.sealingKey()).isEqualTo(identity);
  }

  @Test
  void aLineLetsInOneDeviceAndOpensNothingAfterwards() {
    SigningKey line = invite(laptop);
    SigningKey desk = accept(line, "desk");

    assertThat(standing()).containsExactly("laptop", "desk");
    assertThat(group.openedBy(desk)).isEqualTo(group.secrets);
    assertThat(group.opensCurrent(line)).isFalse();
    assertRefused(ErrorCode.INVITE_USED, () -> accept(line, "second"));
  }

  @Test
  void aLineLastsFifteenMinutesAndCannotBeBackdatedPastTheNextEntry() {
    SigningKey inTime = invite(laptop);
    SigningKey late = invite(laptop);
    group.now += DeviceLog.INVITE_MS;
    accept(inTime, "desk");
    group.now++;
    assertRefused(ErrorCode.INVITE_EXPIRED, () -> accept(late, "late"));

    Change due = group.log().withKeyIfDue(Change.of("rotate"), group.secrets, group.now);
    write(due, laptop);
    group.now -= DeviceLog.INVITE_MS;
    assertThat(group.opensCurrent(late)).isFalse();
    assertRefused(ErrorCode.INVITE_USED, () -> accept(late, "late"));
  }

  @Test
  void nobodyElseWrites() {
    SigningKey stranger = SigningKey.generate();

    assertRefused(ErrorCode.NOT_ALLOWED, () -> invite(stranger));
    assertRefused(ErrorCode.BAD_INVITE, () -> accept(stranger, "relay"));
    assertRefused(ErrorCode.BAD_ENTRY, () -> write(DeviceLog.start("again"), laptop));
    assertRefused(ErrorCode.BAD_ENTRY, () -> write(Change.of("adopt"), laptop));
    assertRefused(
        ErrorCode.BAD_ENTRY,
        () -> new DeviceLog(identity).write(DeviceLog.start("x"), identity, stranger, Map.of(), 1));
  }

  @Test
  void aNameIsOneStandingDevicesOnly() {
    assertRefused(ErrorCode.NAME_TAKEN, () -> accept(invite(laptop), "LAPTOP"));
    assertRefused(ErrorCode.BAD_NAME, () -> accept(invite(laptop), "a/b"));
    revoke(accept(invite(laptop), "desk"), laptop);
    accept(invite(laptop), "desk");
  }

  @Test
  void aRevocationTakesWhatTheDeviceAddedButTheCallerAndThoseKept() {
    SigningKey desk = accept(invite(laptop), "desk");
    SigningKey kept = accept(invite(laptop), "kept");
    accept(invite(kept), "under-kept");
    accept(invite(desk), "under-desk");
    SigningKey thief = accept(invite(laptop), "thief");
    SigningKey hidden = accept(invite(thief), "hidden");
    revoke(thief, hidden);
    SigningKey unused = invite(laptop);

    revoke(laptop, desk, kept);

    assertThat(standing()).containsExactly("desk", "kept", "under-kept", "under-desk");
    assertThat(group.opensCurrent(laptop, thief, hidden, unused)).isFalse();
    assertRefused(ErrorCode.INVITE_USED, () -> accept(unused, "late"));
    assertRefused(ErrorCode.DEVICE_REVOKED, () -> revoke(desk, laptop));
  }

  @Test
  void aDeviceCannotRevokeItself() {
    assertRefused(ErrorCode.NOT_ALLOWED, () -> revoke(laptop, laptop));
  }

  @Test
  void theRecoveryLineOutranksAThiefWhoActedFirst() {
    SigningKey recovery = recovery(laptop, null);
    SigningKey thief = accept(invite(laptop), "thief");
    revoke(laptop, thief);
    assertRefused(ErrorCode.NOT_ALLOWED, () -> recovery(thief, null));
    assertRefused(
        ErrorCode.BAD_ENTRY,
        () -> write(Change.rotation().withKeys("closed", List.of(recovery.pubkey())), thief));
    assertThat(group.openedBy(recovery)).isEqualTo(group.secrets);

    SigningKey fresh = accept(recovery, "fresh");
    SigningKey added = accept(invite(fresh), "added");

    assertRefused(ErrorCode.NOT_ALLOWED, () -> revoke(fresh, thief));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> revoke(added, thief));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> recovery(thief, null));
    assertRefused(ErrorCode.NOT_ALLOWED, () -> recovery(added, null));
    recovery(fresh, null);
    revoke(thief, fresh);
    assertThat(standing()).containsExactly("fresh", "added");
  }

  @Test
  void onlyTheRecoveryLineReplacesItself() {
    SigningKey old = recovery(laptop, null);
    assertRefused(ErrorCode.BAD_ENTRY, () -> recovery(laptop, invite(laptop)));

    SigningKey next = recovery(laptop, old);

    assertThat(group.opensCurrent(old)).isFalse();
    assertThat(group.opensCurrent(next)).isTrue();
    assertRefused(ErrorCode.INVITE_USED, () -> accept(old, "old"));
  }

  @Test
  void noFieldOfAnEntryCanBeAlteredOrLeftOut() {
    accept(invite(laptop), "desk");

    for (Entry entry : group.entries) {
      for (String field : (Iterable<String>) entry.json()::fieldNames) {
        ObjectNode altered = entry.json().deepCopy();
        ObjectNode without = entry.json().deepCopy();
        altered.put(field, SigningKey.generate().pubkey().toString());
        without.remove(field);
        assertThat(List.of(altered, without)).as(field).noneMatch(DeviceLogTest::verifies);
      }
    }
  }

  @Test
  void anEntryHasOnePlace() {
    invite(laptop);
    Entry fork = group.entries.remove(1);
    invite(laptop);
    Entry third = write(Change.rotation(), laptop);
    DeviceLog forked = new DeviceLog(identity);
    forked.apply(group.entries.get(0));

    assertRefused(ErrorCode.BAD_ENTRY, () -> forked.apply(third));
    forked.apply(fork);
    assertRefused(ErrorCode.BAD_ENTRY, () -> forked.apply(third));
    assertRefused(ErrorCode.BAD_ENTRY, () -> group.log().apply(third));
  }

  @Test
  void aPlantedKeyIsNotTaken() {
    DeviceLog log = group.log();
    GroupKey planted = GroupKey.generate();
    GroupKey misnamed = new GroupKey(log.keys().current(), planted.secret());
    List<Wrap> wraps = new ArrayList<>(log.wrap(planted, holder -> true));
    wraps.addAll(log.wrap(misnamed, holder -> true));

    assertThat(log.keys().open(List.of(), wraps, List.of(laptop))).isEmpty();
  }

  @Test
  void whoeverHoldsAKeyThatWasLeftOutLinksItAgain() {
    SigningKey desk = accept(invite(laptop), "desk");
    Map<Pubkey, GroupKey> older = Map.copyOf(group.secrets);
    group.secrets.clear();
    write(Change.rotation(), desk);
    group.secrets.putAll(older);

    write(group.log().withKeyIfDue(Change.of("rotate"), group.secrets, group.now), laptop);

    DeviceLog log = group.log();
    GroupKey current = group.secrets.get(log.keys().current());
    assertThat(log.keys().open(List.of(current), List.of(), List.of())).isEqualTo(group.secrets);
    assertThat(log.withKeyIfDue(Change.of("rotate"), group.secrets, group.now).newKey()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void whateverHappensJustTheStandingDevicesOpenTheKey(long seed) {
    Random random = new Random(seed);
    List<SigningKey> devices = new ArrayList<>(List.of(laptop));
    SigningKey recovery = recovery(laptop, null);
    for (int step = 0; step < 16; step++) {
      SigningKey actor = devices.get(random.nextInt(devices.size()));
      try {
        switch (random.nextInt(6)) {
          case 0, 1 -> revoke(devices.get(random.nextInt(devices.size())), actor);
          case 2 -> {
            devices.add(accept(recovery, "d" + step));
            recovery = recovery(devices.get(devices.size() - 1), null);
          }
          default -> devices.add(accept(invite(actor), "d" + step));
        }
      } catch (RollcallException refused) {
        assertThat(refused.code().httpStatus()).isIn(400, 403);
      }
      DeviceLog log = group.copy();
      assertThat(devices).anyMatch(device -> log.stands(device.pubkey()));
      assertThat(devices).allMatch(one -> group.opensCurrent(one) == log.stands(one.pubkey()));
      assertThat(group.opensCurrent(recovery)).isTrue();
    }
  }

  private static boolean verifies(ObjectNode json) {
    try {
      Entry.verify(json);
      return true;
    } catch (RollcallException e) {
      return false;
    }
  }

  private List<String> standing() {
    return group.log().devices().stream()
        .filter(device -> !device.revoked())
        .map(DeviceLog.Device::name)
        .toList();
  }

  private SigningKey invite(SigningKey by) {
    SigningKey line = SigningKey.generate();
    write(DeviceLog.inviteDevice(line.pubkey(), group.now), by);
    return line;
  }

  private SigningKey recovery(SigningKey by, SigningKey replaced) {
    SigningKey line = SigningKey.generate();
    write(DeviceLog.inviteRecovery(line.pubkey(), replaced), by);
    return line;
  }

  private SigningKey accept(SigningKey line, String name) {
    SigningKey device = SigningKey.generate();
    write(DeviceLog.accept(line, name), device);
    return device;
  }

  private void revoke(SigningKey device, SigningKey by, SigningKey... keep) {
    List<Pubkey> kept = Arrays.stream(keep).map(SigningKey::pubkey).toList();
    write(DeviceLog.revoke(device.pubkey(), kept, Map.of(), null), by);
  }

  private Entry write(Change change, SigningKey by) {
    return group.write(change, identity, by);
  }
}
