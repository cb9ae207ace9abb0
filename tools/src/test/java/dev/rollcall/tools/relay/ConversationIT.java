package dev.rollcall.tools.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two homes and a broker, as real processes. */
class ConversationIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");

  @BeforeEach
  void pair() {
    alice.pairWith(bob);
  }

  @Test
  void aKilledSessionTurnsAwayKeepsItsRepliesAndIsGoneAfterThreeDays() {
    sandbox.startBroker();
    Running api = bob.listen("api");
    bob.as("api").ok("send", "alice#cli", "A question");
    assertThat(alice.ok("inbox").out()).contains("bob#api", "A question");
    api.kill();
    assertThat(states()).containsExactly("live");

    sandbox.clock().advance(Duration.ofMillis(Limits.LIVE_MS));
    assertThat(states()).containsExactly("away");
    Running web = bob.listen("web");
    assertThat(alice.ok("send", "bob", "The answer").out())
        .contains("for bob#api, last seen", "perhaps asleep", "bob#web is live");
    assertThat(web.stop().out()).isEmpty();
    assertThat(bob.as("api").ok("inbox").out()).contains("The answer");

    sandbox.clock().advance(Duration.ofDays(3).minusHours(1));
    assertThat(states()).containsExactly("away");
    sandbox.clock().advance(Duration.ofHours(1));
    assertThat(states()).isEmpty();
  }

  @Test
  void mailOutlivesTheBrokerTheRosterRefillsAndALeaverSaysGoodbye() {
    Running broker = startBroker("127.0.0.1:0");
    JsonNode serving = Json.parse(broker.out());
    String url = serving.get("url").asText();
    sandbox.useRelay(url);
    Running api = bob.listen("api");
    alice.ok("send", "bob#later", "Before the crash");

    broker.kill();
    api.awaitErr("unreachable");
    startBroker("127.0.0.1:" + serving.get("port"));
    await()
        .atMost(Running.PATIENCE)
        .until(() -> alice.shell("curl -sS " + url + "/roster").json().size() == 1);
    assertThat(bob.as("later").ok("inbox").out()).contains("Before the crash");
    alice.ok("send", "bob", "After it");

    api.awaitOut("After it").stop().exited(0);
    assertThat(states()).isEmpty();
    assertThat(alice.json("inbox").get("kind").asText()).isEqualTo("goodbye");
  }

  @Test
  void badMailIsDroppedWithoutBlockingWhatFollows() throws IOException {
    Broker broker = sandbox.startBroker(Broker.builder().port(0).open(true));
    SigningKey hers = SigningKey.fromPem(Files.readString(alice.home().resolve("identity.pem")));
    SigningKey stranger = SigningKey.generate();
    long now = System.currentTimeMillis();
    String forged = note(hers.pubkey(), "forged", now).sign(stranger);
    String altered =
        note(hers.pubkey(), "altered", now).sign(hers).replace("" + now, "" + (now + 1));
    String expired = note(hers.pubkey(), "expired", now - 2 * Limits.DEFAULT_TTL_MS).sign(hers);
    String unasked = note(stranger.pubkey(), "unasked", now).sign(stranger);
    String good = note(hers.pubkey(), "good", now).sign(hers);
    String batch =
        Stream.of("7", "{}", forged, altered, expired, unasked, good, good)
            .map(payload -> "{\"to\":\"" + bob.key() + "#cli\",\"payload\":" + payload + "}")
            .collect(Collectors.joining(",", "[", "]"));
    Files.writeString(alice.folder().resolve("batch"), batch);
    alice.shell("curl -fsS --json @batch " + broker.url() + "/send").exited(0);

    assertThat(bob.ok("inbox", "--json").jsonLines())
        .extracting(mail -> mail.get("text").asText())
        .containsExactly("good");
  }

  @Test
  void aBusyPortIsNamedWithTheWayOut() throws IOException {
    try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      assertThat(
              alice.run("broker", "--listen", "127.0.0.1:" + busy.getLocalPort()).exited(1).err())
          .contains("" + busy.getLocalPort(), "--listen")
          .hasLineCount(1);
    }
  }

  private Running startBroker(String address) {
    return sandbox
        .user("operator")
        .start("broker", "--db", "relay.db", "--listen", address, "--json")
        .awaitOut("}\n");
  }

  private List<String> states() {
    return alice.json("discover").findValuesAsText("state");
  }

  private Envelope note(Pubkey from, String text, long ts) {
    return Envelope.seal(
        new Address(from, "cli"),
        new Address(bob.key(), "cli"),
        new Content.Note(text, null, null),
        ts,
        Limits.DEFAULT_TTL_MS);
  }
}
