package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Backups;
import dev.rollcall.broker.Broker;
import dev.rollcall.broker.DatabaseLocation;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What each release stored must open, whole, in this one. A sample is a broker's database and
 * secrets, two homes and a {@link StoredTeam}, all with throwaway keys. Make a release's with
 * {@code -Dsample=VERSION}, and never change it.
 */
class StoredFormatsTest {
  private static final Path SAMPLES = Path.of("src/test/formats");

  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");
  private final User bob = sandbox.user("bob");
  private final User server = sandbox.user("server");

  static List<Path> samples() throws IOException {
    try (Stream<Path> files = Files.list(SAMPLES)) {
      return files.sorted().toList();
    }
  }

  static Stream<Path> samplesWithATeam() throws IOException {
    return samples().stream().filter(sample -> !sample.endsWith("0.1.0.zip"));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void opensWhole(Path sample) throws IOException {
    String invite = unpack(sample);
    assertThat(invite()).isEqualTo(invite);
    startBroker();

    // Bob looks first, since alice would send again whatever the broker had lost.
    assertThat(texts(bob.ok("inbox", "--json")))
        .containsExactly("In the home", "In the archive", "In the journal");
    assertThat(texts(bob.as("api").ok("inbox", "--json"))).contains("For the name");
    assertThat(bob.json("peer", "list").findValuesAsText("name")).containsExactly("alice");
    assertThat(alice.json("whoami").get("name").asText()).isEqualTo("alice");
    assertThat(alice.json("history", "bob").findValuesAsText("text"))
        .containsExactly(
            "Read", "In the home", "In the archive", "In the journal", "For the name", "Pending");
    alice.ok("status");
    assertThat(texts(bob.ok("inbox", "--json"))).containsExactly("Pending");
    // An unpacked home is a copy, which gets the receipts for what it has sent again.
    assertThat(texts(bob.as("api").ok("inbox", "--json"))).isEmpty();
    assertThat(alice.json("status")).isEmpty();

    JsonNode requests = bob.as("api").json("requests");
    assertThat(requests.findValuesAsText("state")).containsExactly("done", "claimed", "open");
    bob.as("api").ok("complete", requests.get(1).get("id").asText());
    assertThat(alice.as("lead").ok("inbox").out()).contains("> The result");
    assertThat(alice.ok("agents", "shop").out())
        .containsPattern("api +bob +active .* review +A card");
    assertThat(alice.ok("events", "shop", "--json").jsonLines().get(1).get("member").asText())
        .isEqualTo("bob");
    assertThat(alice.json("swarm", "shop", "status").findValuesAsText("name")).contains("api");
    assertThat(alice.ok("swarm", "shop", "autoscale").out()).contains("quota");
  }

  @ParameterizedTest
  @MethodSource("samplesWithATeam")
  void aTeamOpensWhole(Path sample) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(sample)) {
      setClockBy(zip);
      new StoredTeam(sandbox).assertOpens(zip.getPath("team"));
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void sealingLeavesNoPlainTextInTheFileAndLosesNoResult(Path sample) throws IOException {
    List<String> plain = List.of("Three", "The result", "A card");
    unpack(sample);
    startBroker();
    assertThat(plain).filteredOn(storedBytes()::contains).isEqualTo(plain);

    alice.ok("project", "seal", "shop", "--yes");

    assertThat(plain).filteredOn(storedBytes()::contains).isEmpty();
    assertThat(bob.ok("board", "shop", "--json").out()).contains(plain);
    String done = bob.as("api").json("requests", "--state", "done").get(0).get("id").asText();
    assertThat(alice.as("lead").ok("inbox").out()).contains("our request " + done.substring(0, 8));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void remembersMembersKeysAndAgentsAddresses(Path sample) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(sample)) {
      copy(zip.getPath("alice"), alice.home());
      copy(zip.getPath("bob"), bob.home());
    }
    sandbox.startBroker(Broker.builder().port(0)).close();

    // With no broker to ask, only the home knows where the name is and whose key that is.
    String sent = alice.as("lead").run("send", "shop/api", "Later", "--json").exited(3).out();
    assertThat(sent).contains(bob.key() + "#shop.api.");
  }

  @Test
  @EnabledIfSystemProperty(named = "sample", matches = ".+")
  void makeASample() throws IOException, SQLException {
    Broker broker = startBroker();
    alice.ok("whoami", "--name", "alice");
    bob.ok("whoami", "--name", "bob");
    alice.pairWith(bob);
    alice.ok("send", "bob#cli", "Read");
    bob.ok("inbox");
    alice.ok("send", "bob#cli", "In the home");
    try (Rollcall unread = Rollcall.builder().home(Home.from(bob.env())).open()) {
      unread.fetch();
    }
    alice.ok("send", "bob#cli", "In the archive");
    broker.close();
    Path backup = database().resolveSibling("backup.db");
    Backups.backup(DatabaseLocation.file(database()), backup);
    Backups.restore(backup, DatabaseLocation.file(database()));

    broker = startBroker();
    alice.ok("send", "bob#cli", "In the journal");
    makeAProject();
    broker.close();
    alice.run("send", "bob#cli", "Pending").exited(3);

    server
        .start("broker", "--listen", "127.0.0.1:0", "--url", "https://relay.example")
        .awaitErr("Listening")
        .stop()
        .exited(0);
    String invite = invite();

    Path draft = sandbox.folder("draft").resolve(System.getProperty("sample") + ".zip");
    try (FileSystem zip = FileSystems.newFileSystem(draft, Map.of("create", "true"))) {
      new StoredTeam(sandbox).save(zip.getPath("team"));
      copy(alice.home(), zip.getPath("alice"));
      copy(bob.home(), zip.getPath("bob"));
      copy(server.home(), zip.getPath("server"));
      Files.writeString(zip.getPath("invite"), invite);
      Files.copy(database(), zip.getPath("relay.db"));
      Files.writeString(zip.getPath("made-at"), sandbox.clock().instant().toString());
    }
    Files.copy(draft, SAMPLES.resolve(draft.getFileName()), StandardCopyOption.REPLACE_EXISTING);
  }

  /** Returns the invite that the sample's broker gave. */
  private String unpack(Path sample) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(sample)) {
      copy(zip.getPath("alice"), alice.home());
      copy(zip.getPath("bob"), bob.home());
      copy(zip.getPath("server"), server.home());
      Files.copy(zip.getPath("relay.db"), database());
      setClockBy(zip);
      return Files.readString(zip.getPath("invite"));
    }
  }

  private void setClockBy(FileSystem zip) throws IOException {
    Instant madeAt = Instant.parse(Files.readString(zip.getPath("made-at")));
    sandbox.clock().advance(Duration.between(sandbox.clock().instant(), madeAt.plusSeconds(1)));
  }

  private String storedBytes() throws IOException {
    return Files.readString(database(), ISO_8859_1)
        + Files.readString(database().resolveSibling("relay.db-wal"), ISO_8859_1);
  }

  private void makeAProject() {
    User lead = alice.as("lead");
    User api = bob.as("api");
    alice.ok("project", "create", "shop", "--readable");
    alice.ok("project", "invite", "shop", "bob", "bob");
    lead.ok("join", "shop", "--name", "lead");
    api.ok("join", "shop", "--name", "api", "--cap", "review", "--card", "A card", "--managed");
    lead.ok("send", "shop/api", "For the name");
    List<String> ids =
        Stream.of("One", "Two", "Three")
            .map(text -> lead.json("request", "cap:review", text).get("id").asText())
            .toList();
    ids.subList(0, 2).forEach(id -> api.ok("claim", id));
    api.ok("complete", ids.get(0), "The result");
    api.ok("presence", "idle");
    alice.ok("swarm", "shop", "init", "--quota", "0", "--cap", "build", "--", "true");
    alice.ok("swarm", "tick");
  }

  /** It carries the stored access token. */
  private String invite() {
    return server.json("invite", "--url", "https://relay.example").get("invite").asText();
  }

  private Broker startBroker() {
    return sandbox.startBroker(Broker.builder().port(0).database(database()));
  }

  private Path database() {
    return sandbox.folder("broker").resolve("relay.db");
  }

  static List<String> texts(Result printed) {
    return printed.jsonLines().stream().map(line -> line.get("text").asText()).toList();
  }

  static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file).toString()));
      }
    }
  }
}
