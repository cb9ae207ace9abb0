package dev.rollcall.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.logs.OwnDevices;
import dev.rollcall.client.internal.relay.HttpRelay;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.Line;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Following and writing an identity's log, through races and a relay that forgets. */
class OwnDevicesTest {
  @RegisterExtension final World world = new World();
  private final TestRelay broker = new TestRelay(InstantSource.system());
  private final List<Machine> machines = new ArrayList<>();
  private final Machine laptop = new Machine();
  private final Machine peer = new Machine();

  private final class Machine {
    final HomeFolder home = world.home("machine" + machines.size());
    final SigningKey key = home.key();
    final Store store = Store.inMemory();
    final Relay relay =
        new HttpRelay(
            Invite.to(RelayUrl.parse(broker.url())), key, InstantSource.system(), Map.of());
    final Identities identities = new Identities(store, key);
    final OwnDevices devices =
        new OwnDevices(identities, store, new Self(home, "cli", InstantSource.system(), true));

    Machine() {
      machines.add(this);
    }

    Machine add(String name) {
      devices.start(relay, "laptop");
      Machine added = new Machine();
      added.devices.accept(added.relay, devices.invite(relay, "alice"), name);
      return added;
    }

    List<DeviceLog.Device> revoke(Machine other) {
      return devices.revoke(relay, other.key.pubkey(), List.of(), null, () -> {});
    }

    DeviceLog follow() {
      identities.refresh(relay, List.of(laptop.key.pubkey()));
      return identities.log(laptop.key.pubkey());
    }

    GroupKey currentKey() {
      return devices.currentKey(relay).orElseThrow();
    }
  }

  @AfterEach
  void close() {
    machines.forEach(machine -> machine.relay.close());
    machines.forEach(machine -> machine.store.close());
    broker.close();
  }

  @Test
  void devicesShareTheKeyAndPeersLearnWhoseTheyAre() {
    laptop.devices.start(laptop.relay, "laptop");
    GroupKey first = laptop.currentKey();
    Machine desk = laptop.add("desk");

    assertThat(desk.identities.own()).isEqualTo(laptop.key.pubkey());
    assertThat(desk.currentKey()).isEqualTo(laptop.currentKey()).isNotEqualTo(first);
    assertThat(desk.identities.secret(first.pubkey())).contains(first);
    assertThat(peer.follow().sealingKey()).isEqualTo(desk.currentKey().pubkey());
    assertThat(peer.identities.identityOf(desk.key.pubkey())).isEqualTo(laptop.key.pubkey());
  }

  @Test
  void aLineCanBeTriedAgainByItsUserAndByNobodyElse() {
    laptop.devices.start(laptop.relay, "laptop");
    Line line = laptop.devices.invite(laptop.relay, "alice");
    Machine desk = new Machine();
    desk.devices.accept(desk.relay, line, "desk");

    assertThat(desk.devices.accept(desk.relay, line, "desk").devices()).hasSize(2);
    assertRefused(ErrorCode.INVITE_USED, () -> peer.devices.accept(peer.relay, line, "other"));
    assertThat(peer.identities.own()).isEqualTo(peer.key.pubkey());
  }

  @Test
  void writersAtOnceAllGetThrough() {
    List<Machine> both = List.of(laptop, laptop.add("desk"));

    IntStream.range(0, 6)
        .parallel()
        .forEach(i -> both.get(i % 2).devices.invite(both.get(i % 2).relay, "alice"));

    assertThat(peer.follow().invites()).hasSize(6);
  }

  @Test
  void aRelayThatForgotGetsTheLogBackAndTheRecoveryLineStillWorks() {
    laptop.devices.start(laptop.relay, "laptop");
    Line recovery =
        laptop.devices.inviteRecovery(laptop.relay, "alice", SigningKey.generate(), null);
    Machine desk = laptop.add("desk");
    assertThat(desk.revoke(laptop)).extracting(DeviceLog.Device::name).containsExactly("laptop");
    assertThat(desk.revoke(laptop)).isEmpty();
    peer.follow();

    broker.restart();
    peer.follow();
    GroupKey before = desk.currentKey();

    assertRefused(ErrorCode.DEVICE_REVOKED, laptop::follow);
    Machine fresh = new Machine();
    fresh.devices.accept(fresh.relay, recovery, "fresh");
    assertThat(fresh.identities.secret(before.pubkey())).contains(before);
  }

  @Test
  void aForkIsRefusedAndTrustingItBringsNoRevokedDeviceBack() {
    Machine desk = laptop.add("desk");
    laptop.follow();
    desk.revoke(laptop);
    peer.follow();
    broker.restart();
    laptop.devices.invite(laptop.relay, "alice");

    assertRefused(ErrorCode.CHAIN_CHANGED, peer::follow);
    assertRefused(ErrorCode.CHAIN_CHANGED, desk::follow);
    assertRefused(ErrorCode.NOT_ALLOWED, () -> peer.devices.trust(peer.relay, laptop.key.pubkey()));

    desk.devices.trust(desk.relay, laptop.key.pubkey());
    peer.devices.trust(peer.relay, laptop.key.pubkey());

    assertThat(peer.follow().stands(laptop.key.pubkey())).isFalse();
    assertThat(peer.follow().sealingKey()).isEqualTo(desk.currentKey().pubkey());
    assertThat(peer.follow().invites()).isEmpty();
  }

  private static void assertRefused(ErrorCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(RollcallException.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
