package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Home;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker that listens beyond its machine, as its operator and a second machine meet it. */
class InviteTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User server = sandbox.user("server").with("ROLLCALL_URL", null);
  private final User laptop = sandbox.user("laptop").with("ROLLCALL_URL", null);
  private Running broker;
  private String url;

  @BeforeEach
  void startAndInvite() {
    start(server, 0);
    laptop.feed(server.ok("invite", "--url", url).out().getBytes(UTF_8), "init").exited(0);
  }

  @Test
  void oneInviteIsAllThatASecondMachineNeeds() {
    laptop.ok("pair", "request", server.key().toString());
    server.ok("pair", "accept", laptop.key().toString(), "--name", "laptop");
    server.ok("send", "laptop#cli", "over TLS");

    assertThat(laptop.json("inbox").get("text").asText()).isEqualTo("over TLS");
    assertThat(broker.stop().err())
        .contains("rollcall invite")
        .doesNotContain(Home.at(laptop.home()).relays().get(0).token());
  }

  @Test
  void withoutTheInviteTheCertificateIsNotTrusted() {
    assertThat(failure(sandbox.user("other").with("ROLLCALL_URL", url), "discover"))
        .isEqualTo("BAD_CERTIFICATE");
  }

  @Test
  void aRotatedTokenIsAClearErrorUntilTheNewInvite() {
    String invite = server.json("invite", "--url", url, "--rotate").get("invite").asText();

    assertThat(failure(laptop, "send", "self#x", "kept nowhere")).isEqualTo("BAD_ACCESS_TOKEN");
    laptop.ok("init", invite);
    assertThat(laptop.json("status")).isEmpty();
  }

  @Test
  void afterARotationARequestFailsWholeUntilItsAgentHasJoinedAgain() {
    laptop.ok("project", "create", "shop");
    laptop.ok("join", "shop", "--name", "lead");
    String invite = server.ok("invite", "--url", url, "--rotate").out();

    assertThat(laptop.run("request", "cap:build", "Once.").exited(1).out()).isEmpty();
    laptop.ok("init", invite);
    assertThat(failure(laptop, "request", "cap:build", "Once.")).isEqualTo("HANDLE_EXPIRED");
    laptop.ok("join", "shop", "--name", "lead");
    laptop.ok("request", "cap:build", "Once.");

    assertThat(laptop.json("requests")).hasSize(1);
  }

  @Test
  void runningSessionsFollowANewTokenAndANewCertificate() {
    Running remote = laptop.listen("api");
    Running local = server.listen("api");

    laptop.ok("init", server.ok("invite", "--url", url, "--rotate").out());
    laptop.ok("send", "self#api", "first");
    server.ok("send", "self#api", "second");
    remote.awaitOut("first");
    local.awaitOut("second");

    broker.stop();
    User successor = sandbox.user("successor");
    start(successor, RelayUrl.parse(url).port());
    laptop.ok("init", successor.ok("invite", "--url", url).out());
    laptop.ok("send", "self#api", "third");
    remote.awaitOut("third");
  }

  @Test
  void aPastedInviteNeedsNoEndOfInputEvenIfItWasWrapped() throws IOException {
    String invite = server.ok("invite", "--url", url).out();
    Running init = sandbox.user("desk").start("init");

    init.stdin().write(("\n" + invite.replaceAll("(.{72})", "$1\r\n")).getBytes(UTF_8));
    init.stdin().flush();

    init.awaitOut("Joined " + url);
  }

  @Test
  void aChangedCertificateIsAClearError() {
    broker.stop();
    start(sandbox.user("impostor"), RelayUrl.parse(url).port());

    assertThat(failure(laptop, "discover")).isEqualTo("BAD_CERTIFICATE");
    assertThat(laptop.run("discover").err()).contains("not the one in its invite");
  }

  @Test
  void aRecordOfTheLastStartThatLacksAFieldIsNamedAndThenRewritten() throws IOException {
    broker.stop();
    Files.writeString(server.home().resolve("broker/last-start.json"), "{\"urls\": []}");
    assertThat(server.run("invite", "--url", url).exited(1).err()).contains("last-start.json");

    start(server, 0);
    server.ok("invite", "--url", url);
  }

  private void start(User operator, int port) {
    broker = operator.start("broker", "--json", "--listen", "0.0.0.0:" + port).awaitOut("}");
    url = "https://127.0.0.1:" + Json.parse(broker.out()).get("port");
  }

  private static String failure(User user, String... command) {
    return user.run(Stream.concat(Stream.of("--json"), Stream.of(command)).toArray(String[]::new))
        .exited(1)
        .json()
        .get("code")
        .asText();
  }
}
