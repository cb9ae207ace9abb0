package dev.rollcall.tools.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.broker.Broker;
import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.Home;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  // No real host may be found.
  private final User ann = sandbox.user("ann").with("PATH", sandbox.folder("bin").toString());

  @Test
  void aHealthySetUpWithNoHostPassesAndItsMailIsLeftAlone() {
    sandbox.startBroker();
    User bob = sandbox.user("bob");
    ann.pairWith(bob);
    String id = bob.json("send", "ann#doctor", "for Ann").path("id").asText();

    assertThat(statuses(ann.json("doctor")))
        .containsExactly(
            "home ok",
            "identity ok",
            "peers ok",
            "mail ok",
            "reach ok",
            "tls ok",
            "token ok",
            "clock ok",
            "round trip ok",
            "hosts ok");
    assertThat(ann.ok("doctor").err()).contains("All is well.");
    assertThat(ann.ok("history").out()).isEmpty();
    assertThat(ann.json("discover")).isEmpty();
    assertThat(bob.json("status", id).path("status").asText()).isEqualTo("bus_accepted");
  }

  @Test
  void aFullRosterFailsAndAgentsHearOfIt() {
    sandbox.startBroker(Broker.builder().port(0).rosterCap(1));
    sandbox.user("bob").listen("api");

    assertThat(failure(ann, "roster")).contains("roster is full");
    assertThat(ann.ok("discover").err()).contains("roster is full");
    assertThat(ann.run("send", "self", "Hello").exited(1).err()).contains("roster is full");
    assertThat(McpHost.plain(ann).ok("discover")).contains("roster is full").doesNotContain("--");
  }

  @Test
  void aBotsReceiptsAreLeftForItAndItFailsOnceRevoked() {
    sandbox.startBroker();
    ann.ok("project", "create", "shop");
    ann.ok("join", "shop", "--name", "lead");
    User bot =
        ann.with(
            "ROLLCALL_BOT_TOKEN", ann.json("bot", "create", "shop", "ci").path("token").asText());
    String id = bot.json("send", "shop/lead", "Built").path("id").asText();
    ann.ok("inbox");

    assertThat(bot.ok("doctor").out()).containsPattern("ok +bot +It is ci in shop");

    assertThat(bot.json("status", id).path("status").asText()).isEqualTo("read");
    ann.ok("bot", "revoke", "shop", "ci");
    assertThat(failure(bot, "bot")).contains("revoked", "rollcall bot create");
  }

  @Test
  void anAgentsReceiptsAreNotLost() {
    sandbox.startBroker();
    ann.ok("project", "create", "shop");
    ann.ok("join", "shop", "--name", "lead");
    User bob = sandbox.user("bob");
    ann.pairWith(bob);
    String id = ann.json("send", "bob#cli", "Hello").path("id").asText();
    bob.ok("inbox");

    ann.ok("doctor");

    assertThat(ann.json("status", id).path("status").asText()).isEqualTo("read");
  }

  @Test
  void aHandleIsNotRenewedAndItsEndIsAWarning() {
    sandbox.startBroker();
    ann.ok("project", "create", "shop");
    ann.ok("join", "shop", "--name", "lead");
    sandbox.clock().advance(Duration.ofMinutes(20));
    assertThat(ann.ok("doctor").out()).containsPattern("ok +session +It is shop/lead");

    sandbox.clock().advance(Duration.ofMinutes(20));
    assertThat(ann.ok("doctor").out()).containsPattern("WARN +session .*rollcall join");
  }

  @Test
  void aBadVariableFailsItsOwnCheckAlone() {
    sandbox.startBroker();
    assertThat(failure(ann.with("ROLLCALL_URL", "ht!tp:/"), "relays")).contains("ROLLCALL_URL");
    assertThat(failure(ann.as("a b"), "session")).contains("A session id is");
  }

  @Test
  void eachRelayIsJudgedByItself() {
    String good = sandbox.startBroker().url().toString();
    User both = ann.with("ROLLCALL_URL", good + "," + sandbox.unreachableUrl());

    assertThat(failure(both, "reach")).contains(sandbox.unreachableUrl(), "rollcall broker");
    Result inWords = both.run("doctor").exited(1);
    assertThat(inWords.out()).containsSubsequence(good, "ok    round trip", "FAIL  reach");
    assertThat(inWords.err()).contains("1 check failed.");
  }

  @Test
  void aWrongCertificateAndAnOldTokenAreToldApart() {
    BrokerSecrets secrets = BrokerSecrets.in(sandbox.folder("secrets"));
    Broker broker = sandbox.startBroker(Broker.builder().listen("0.0.0.0", 0).secrets(secrets));
    RelayUrl url = RelayUrl.parse("https://127.0.0.1:" + broker.port());
    Invite invite = secrets.invite(url);
    sandbox.useRelay(url);
    Home home = Home.at(ann.home());

    home.addRelay(invite);
    assertThat(ann.ok("doctor").out()).contains("the one in the invite", "Accepted.");

    home.addRelay(new Invite(url, invite.token(), "0".repeat(64)));
    assertThat(failure(ann, "tls")).contains("get a new invite");

    home.addRelay(new Invite(url, "old", invite.fingerprint()));
    assertThat(failure(ann, "token")).contains("rollcall invite");
  }

  @Test
  void aHomeWithATokenOfItsOwnPassesUntilItIsRevoked() {
    User server = sandbox.user("server");
    sandbox.startBroker(
        Broker.builder().port(0).secrets(BrokerSecrets.in(server.home().resolve("broker"))));
    User laptop = sandbox.user("laptop").with("PATH", ann.env().get("PATH"));
    String url = server.env().get("ROLLCALL_URL");
    ann.ok("init", server.json("invite", "--url", url, "--for", "ann").path("invite").asText());
    laptop.ok("init", ann.json("device", "invite").path("invite").asText(), "--device", "laptop");
    String id = laptop.json("send", "self#person", "Lunch?").path("id").asText();

    for (User device : List.of(ann, laptop)) {
      assertThat(statuses(device.json("doctor"))).contains("token ok", "round trip ok");
    }
    assertThat(ann.json("attention").findValuesAsText("id")).containsExactly(id);

    assertThat(ann.ok("device", "revoke", "laptop").err()).contains("requests --state cancelled");
    assertThat(failure(laptop, "token")).contains("This device was revoked");
  }

  @Test
  void aClockThatDriftsIsAWarningAndThenAFailure() {
    try (Broker broker = Broker.builder().port(0).start()) {
      sandbox.useRelay(broker.url());
      sandbox.clock().advance(Duration.ofSeconds(150));
      assertThat(ann.ok("doctor").out()).containsPattern("WARN +clock .*2 min ahead of");

      sandbox.clock().advance(Duration.ofMinutes(10));
      assertThat(failure(ann, "clock")).contains("ahead of");
    }
  }

  @Test
  void aRelayThatLosesMailOrIsTooOldFails() throws IOException {
    HttpServer sieve = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    String usual = "\"token\":\"t\",\"status\":\"bus_accepted\",\"messages\":[],\"cursor\":\"c\"}";
    AtomicReference<String> toAll = new AtomicReference<>("{\"features\":[\"board\"]," + usual);
    sieve.createContext(
        "/",
        exchange -> {
          try (exchange) {
            boolean roster = exchange.getRequestURI().getPath().equals("/roster");
            exchange.getResponseHeaders().set("Connection", "close");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write((roster ? "[]" : toAll.get()).getBytes(UTF_8));
          }
        });
    sieve.start();
    try {
      sandbox.useRelay("http://127.0.0.1:" + sieve.getAddress().getPort());
      assertThat(failure(ann, "round trip")).contains("did not hand it back");

      toAll.set("{" + usual);
      assertThat(ann.run("doctor").exited(1).out()).containsPattern("FAIL +release .*too old");
    } finally {
      sieve.stop(0);
    }
  }

  @ParameterizedTest
  @CsvSource({"identity.pem,identity", "peers.json,peers", "state.db,mail"})
  void aDamagedFileIsNamed(String file, String check) throws IOException {
    sandbox.startBroker();
    ann.ok("inbox");
    Files.writeString(ann.home().resolve(file), "damaged ".repeat(1000));

    assertThat(failure(ann, check)).contains(file);
  }

  @Test
  void aHomeThatCannotBeMadeFailsOnce() throws IOException {
    Path file = Files.createFile(ann.folder().resolve("file"));

    assertThat(failure(ann.with("ROLLCALL_HOME", file.resolve("home").toString()), "home"))
        .contains(file.toString(), "ROLLCALL_HOME");
  }

  @Test
  void aKeyThatOthersCanReadFails() throws IOException {
    sandbox.startBroker();
    ann.ok("whoami");
    Files.setPosixFilePermissions(
        ann.home().resolve("identity.pem"), PosixFilePermissions.fromString("rw-r--r--"));

    assertThat(failure(ann, "home")).contains("identity.pem", "chmod go-rwx");
  }

  @ParameterizedTest
  @CsvSource({
    "claude,.claude/settings.json",
    "codex,.codex/hooks.json",
    "opencode,.config/opencode/plugins/rollcall-1x.js",
    "pi,.pi/agent/extensions/rollcall/index.js"
  })
  void aHostFailsWithoutItsLauncherOrAPartOfTheInstallation(String host, String part)
      throws IOException {
    sandbox.startBroker();
    ann.ok("install", host);
    assertThat(failure(ann, host)).contains("gone or cannot be run", "rollcall install " + host);

    Files.createFile(ann.folder().resolve("rollcall")).toFile().setExecutable(true);
    assertThat(statuses(ann.json("doctor"))).contains(host + " ok");

    Files.delete(ann.folder().resolve(part));
    assertThat(failure(ann, host)).contains(part, "rollcall install " + host);
  }

  private static List<String> statuses(JsonNode report) {
    return report
        .path("checks")
        .valueStream()
        .map(check -> check.path("check").asText() + " " + check.path("status").asText())
        .toList();
  }

  /** The words of the one check that fails. */
  private static String failure(User user, String check) {
    JsonNode report = user.run("doctor", "--json").exited(1).json();
    List<JsonNode> failed =
        report
            .path("checks")
            .valueStream()
            .filter(c -> c.path("status").asText().equals("fail"))
            .toList();
    assertThat(report.path("code").asText()).isEqualTo("UNHEALTHY");
    assertThat(failed).extracting(c -> c.path("check").asText()).containsExactly(check);
    return failed.get(0).path("detail").asText();
  }
}
