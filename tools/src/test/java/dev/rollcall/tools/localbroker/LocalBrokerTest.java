package dev.rollcall.tools.localbroker;

import static dev.rollcall.tools.localbroker.LocalBrokerRig.contextOf;
import static dev.rollcall.tools.localbroker.LocalBrokerRig.listenOn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.localbroker.LocalBroker.Need;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When a local broker must not start. Its launcher here does not exist. */
class LocalBrokerTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User user = sandbox.user("ada").with("ROLLCALL_URL", null);
  private final LocalBrokerFiles files = LocalBrokerFiles.of(contextOf(user));
  private final int port = Sandbox.freePort();

  @Test
  void aNewHomeKeepsItsLeaveThroughCommandsThatFindNoRelay() throws Exception {
    command(user, Need.NONE);
    command(user, Need.RELAY);
    assertThat(LocalBroker.awaitsFirstAgent(contextOf(user))).isTrue();
    assertThat(files.log()).doesNotExist();
  }

  @Test
  void aHomeWithAHistoryMayHaveUsedATunnel() throws Exception {
    leaveAHistory();
    assertNoAgentStartsOne();
  }

  @Test
  void soMayOneWhoseStoreWasMovedAside() throws Exception {
    Rollcall.builder().home(Home.at(user.home())).relay(sandbox.unreachableUrl()).open().close();
    Files.delete(user.home().resolve("state.db"));
    assertNoAgentStartsOne();
  }

  @Test
  void aTunnelThatWasSeenIsNotReplacedWhileItIsDown() throws Exception {
    command(user, Need.NONE);
    Files.createFile(files.database());
    ServerSocket tunnel = listenOn(port);
    try (tunnel) {
      command(user, Need.RELAY);
      assertThatThrownBy(broker(user)::start).hasMessageContaining("already listens");
    }
    assertNoAgentStartsOne();
  }

  @Test
  void norIsARelayWhoseVariableAHostDoesNotPassOn() throws Exception {
    command(user, Need.NONE);
    command(user.with("ROLLCALL_URL", sandbox.unreachableUrl()), Need.RELAY);
    assertNoAgentStartsOne();
  }

  @Test
  void norAStoredRelay() throws Exception {
    command(user, Need.NONE);
    Home.at(user.home()).addRelay(Invite.to(RelayUrl.parse(sandbox.unreachableUrl())));
    assertNoAgentStartsOne();
    assertThatThrownBy(broker(user)::start).hasMessageContaining("init --forget");
  }

  @Test
  void norABrokerThatWasRunByHand() throws Exception {
    user.start("broker", "--listen", "127.0.0.1:0").awaitErr("Listening").stop();
    assertNoAgentStartsOne();
  }

  @Test
  void oneThatHasRunOutlastsAVisitToAnotherRelay() throws Exception {
    command(user, Need.NONE);
    Files.createFile(files.database());
    command(user.with("ROLLCALL_URL", sandbox.unreachableUrl()), Need.AGENT);
    assertThat(files.isAllowed()).isTrue();
    assertThat(files.log()).doesNotExist();
  }

  @Test
  void itRunsWhileAConnectionIsOpenAndEndsWhenUnused() throws Exception {
    files.allow();
    Running broker = user.start("local-broker", "run", "--port", "" + port, "--unused", "400ms");
    broker.awaitErr("Listening");
    Socket agent = new Socket("127.0.0.1", port);
    try (agent) {
      await().during(Duration.ofSeconds(1)).until(() -> files.runningPid() != 0);
    }
    broker.finish().exited(0);
    assertThat(files.runningPid()).isZero();
    assertThat(files.isAllowed()).isTrue();
  }

  private void assertNoAgentStartsOne() throws Exception {
    command(user, Need.AGENT);
    assertThat(files.isAllowed()).isFalse();
    assertThat(files.log()).doesNotExist();
  }

  private void command(User who, Need need) throws Exception {
    broker(who).startIfNeeded(need);
    leaveAHistory();
  }

  private void leaveAHistory() {
    user.with("ROLLCALL_URL", sandbox.unreachableUrl()).run("history");
  }

  private LocalBroker broker(User who) {
    return new LocalBroker(contextOf(who), user.folder().resolve("no-launcher"), port);
  }
}
