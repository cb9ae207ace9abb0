package dev.rollcall.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.client.Home;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PeerCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");

  @Test
  void whoamiKeepsItsKeyAndTakesAName() {
    String key = alice.json("whoami").get("pubkey").asText();
    JsonNode renamed = alice.json("whoami", "--name", "Zoë", "--as", "api");
    assertThat(renamed.get("pubkey").asText()).isEqualTo(key);
    assertThat(renamed.get("session_id").asText()).isEqualTo("api");
    assertThat(alice.ok("whoami").out()).contains("Zoë", key, "cli");
  }

  @Test
  void peersAreAddedListedAndRemoved() {
    alice.ok("peer", "add", "bob", " " + bob.key().toString().toUpperCase(Locale.ROOT) + "\r");
    assertThat(alice.json("peer", "list").findValuesAsText("key")).containsExactly(bob.key() + "");
    String other = sandbox.user("carol").key().toString();
    assertThat(alice.run("peer", "add", "bob", other).exited(1).err()).contains("already names");
    alice.ok("peer", "remove", "bob");
    assertThat(alice.json("peer", "list")).isEmpty();
    assertThat(alice.run("peer").exited(2).err()).contains("add, list, remove");
  }

  @Test
  void pairingByAListedNameMakesBothPeers() {
    sandbox.startBroker();
    alice.ok("whoami", "--name", "alice-laptop");
    bob.ok("whoami", "--name", "bob-laptop");
    Running listener = bob.listen("api");
    assertThat(alice.ok("discover").out()).containsSubsequence("Not your peers", "bob-laptop");
    assertThat(alice.json("discover").get(0).get("peer").isNull()).isTrue();

    alice.ok("pair", "request", "bob-laptop", "--name", "bob");
    listener.awaitErr("alice-laptop asks to pair");
    assertThat(bob.ok("pair", "list").out()).contains("alice-laptop", alice.key().toString());
    bob.ok("pair", "accept", alice.key().abbreviated(), "--name", "alice");

    alice.ok("send", "bob", "paired");
    listener.awaitOut("alice#cli").awaitOut("paired");
    assertThat(alice.ok("discover").out()).contains("bob#api").doesNotContain("Not your peers");
  }

  @Test
  void anAcceptanceShowsInThePeerListAtOnce() {
    sandbox.startBroker();
    alice.ok("pair", "request", bob.key().toString(), "--name", "bob");
    bob.ok("pair", "accept");
    assertThat(alice.json("peer", "list").findValuesAsText("name")).containsExactly("bob");
  }

  @Test
  void aRejectedRequestTellsTheOneWhoAsked() {
    sandbox.startBroker();
    alice.ok("pair", "request", bob.key().toString());
    assertThat(bob.ok("inbox").err()).contains("asks to pair");
    bob.ok("pair", "reject");
    assertThat(alice.ok("inbox").out()).contains("declined");
    assertThat(bob.json("peer", "list")).isEmpty();
  }

  @Test
  void initStoresARelayOnlyIfItAnswers() {
    User fresh = alice.with("ROLLCALL_URL", null);
    RelayUrl url = sandbox.startBroker().url();
    fresh.run("init", sandbox.unreachableUrl()).exited(1);
    assertThat(fresh.run("init", "rollcall1_cut").exited(1).err()).contains("damaged");
    fresh.feed((Invite.to(url).encode() + "\r\n").getBytes(UTF_8), "init").exited(0);
    assertThat(Home.at(alice.home()).relays()).containsExactly(Invite.to(url));
    fresh.ok("init", "--forget", url.toString());
    fresh.run("init", "--forget", url.toString()).exited(1);
  }

  @Test
  void initCanNameTheHome() {
    String url = sandbox.startBroker().url().toString();
    assertThat(alice.ok("init", "--name", "ada", url).out()).contains("as ada.");
    alice.run("init", "--name", "eve", sandbox.unreachableUrl()).exited(1);
    assertThat(alice.json("whoami").get("name").asText()).isEqualTo("ada");
  }

  @Test
  void aWebServerIsNoRelay() throws IOException {
    HttpServer web = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    web.start();
    try {
      sandbox.useRelay("http://localhost:" + web.getAddress().getPort());
      assertThat(alice.run("discover").exited(1).err()).contains("not a Rollcall relay");
    } finally {
      web.stop(0);
    }
  }

  @Test
  void aPeerFileWithAByteOrderMarkAndCrlfLoads() throws IOException {
    writePeers("\uFEFF{\r\n  \"bob\": {\"key\": \"" + bob.key() + "\"}\r\n}\r\n");
    assertThat(alice.ok("peer", "list").out()).contains("bob", bob.key().toString());
  }

  @Test
  void aStrayCommaIsNamedAndNoByteChanges() throws IOException {
    String text = "{\n  \"bob\": {\"key\": \"" + bob.key() + "\"},\n}\n";
    Path file = writePeers(text);
    String carol = sandbox.user("carol").key().toString();
    assertThat(alice.run("peer", "add", "carol", carol).exited(1).err())
        .contains(file.toString(), "line 3")
        .hasLineCount(1);
    assertThat(file).hasContent(text);
  }

  @Test
  void anEmptiedIdentityIsAnErrorAndNeverANewKey() throws IOException {
    alice.ok("whoami");
    Path identity = Files.writeString(alice.home().resolve("identity.pem"), "");
    assertThat(alice.run("whoami").exited(1).err()).contains(identity.toString());
    assertThat(identity).isEmptyFile();
  }

  private Path writePeers(String text) throws IOException {
    alice.ok("whoami");
    return Files.writeString(alice.home().resolve("peers.json"), text);
  }
}
