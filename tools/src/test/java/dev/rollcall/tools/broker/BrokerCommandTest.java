package dev.rollcall.tools.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BrokerCommandTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User server = sandbox.user("server").with("ROLLCALL_URL", null);

  @ParameterizedTest
  @ValueSource(strings = {"localhost:0", "0.0.0.0:0"})
  void itsOwnHomeNeedsNoInvite(String address) {
    server.start("broker", "--listen", address).awaitErr("Listening on");

    assertThat(server.json("discover")).isEmpty();
    assertThat(server.json("send", "self#other", "hello").get("status").asText())
        .isEqualTo("bus_accepted");
  }

  @ParameterizedTest
  @CsvSource({"127.0.0.1, localhost", "localhost, localhost", "[::1], [::1]"})
  void loopbackWorksByEachOfItsNames(String listened, String dialled) throws IOException {
    assumeTrue(
        NetworkInterface.getByInetAddress(InetAddress.getByName(listened)) != null,
        "this machine has no " + listened);
    int port = OpenRelay.portOf(server.start("broker", "--json", "--listen", listened + ":0"));
    User guest = sandbox.user("guest").with("ROLLCALL_URL", "http://" + dialled + ":" + port);

    guest.json("send", "self#other", "hello");

    assertThat(guest.run("inbox", "--as", "other").exited(0).out()).contains("hello");
  }

  @Test
  void anInviteBeyondTheMachineGuardsALocalBroker() {
    int port = OpenRelay.portOf(server.start("broker", "--json", "--listen", "127.0.0.1:0"));
    User guest = sandbox.user("guest").with("ROLLCALL_URL", "http://127.0.0.1:" + port);
    guest.ok("discover");
    User owner = server.with("ROLLCALL_URL", "http://127.0.0.1:" + port);
    Running session = owner.listen("api");

    assertThat(server.ok("invite", "--url", "http://localhost:" + port).err()).isEmpty();
    assertThat(server.ok("invite", "--url", "https://relay.example").err())
        .contains("asks for its token");

    await().until(() -> guest.run("discover").err().contains("access token"));
    owner.ok("send", "self#api", "still here");
    session.awaitOut("still here");
  }

  @Test
  void aBusyPortIsNamed() throws IOException {
    try (ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Result result = server.run("broker", "--listen", "127.0.0.1:" + other.getLocalPort());

      assertThat(result.exited(1).err()).contains("port " + other.getLocalPort(), "--listen");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--listen=7655, HOST:PORT",
    "--queue-cap=0, at least 1",
    "--tls-key=key.pem, go together"
  })
  void badOptionsAreBadUsage(String option, String advice) {
    assertThat(server.run("broker", option).exited(2).err()).contains(advice);
  }

  @Test
  void anInviteNeedsAHomeThatKnowsItsCertificate() {
    assertThat(server.run("invite", "--url", "https://relay.example").exited(1).err())
        .contains("No broker has run in this home");
  }
}
