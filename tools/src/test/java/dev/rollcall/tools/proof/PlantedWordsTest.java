package dev.rollcall.tools.proof;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Nothing that a broker stores, logs, receives or sends holds a word of a sealed project or of
 * mail. For a new kind of text, add the command that writes it, with {@link #word}, to {@link
 * #writeEveryKindOfText}, and the command that shows it, with {@link #read}.
 */
class PlantedWordsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User server = user("server");
  private final User alice = user("alice");
  private final User bob = user("bob");
  private final List<String> words = new ArrayList<>();
  private final List<String> seeds = new ArrayList<>();
  private final StringBuilder shown = new StringBuilder();
  private final PrintStream stderr = System.err;
  private final ByteArrayOutputStream logged = new ByteArrayOutputStream();
  private Wiretap tap;
  private Running broker;
  private String database;

  @BeforeEach
  void startATappedBroker() throws IOException {
    System.setErr(new PrintStream(logged, true, UTF_8));
    tap = new Wiretap();
    database = database();
    broker =
        server
            .start(
                "broker", "--json", "--listen", "127.0.0.1:0", "--db", database, "--url", tap.url())
            .awaitOut("}");
    tap.passTo(Json.parse(broker.out()).get("port").asInt());
    alice.ok("init", line(server, "invite", "invite", "--for", "alice", "--url", tap.url()));
  }

  @AfterEach
  void stopListening() throws IOException {
    System.setErr(stderr);
    tap.close();
  }

  String database() {
    return server.folder().resolve("relay.db").toString();
  }

  @Test
  void aSealedProjectLeavesNoWord() throws IOException {
    alice.ok("project", "create", "shop");
    writeEveryKindOfText();

    assertThat(shown).as("what members read").contains(words);
    Map<String, String> places = allThatTheBrokerHas();
    for (String place : List.of("traffic", "backup.db")) {
      assertThat(places.get(place)).as("the search sees what is not secret").contains("cap:review");
    }
    assertNoWordIn(places);
  }

  @Test
  void sealingAReadableProjectLeavesNoWordInTheBrokersFiles() throws IOException {
    alice.ok("project", "create", "shop", "--readable");
    bob.ok("init", line(alice, "invite", "invite", "--for", "bob", "--project", "shop"));
    alice.ok("join", "shop", "--name", "lead");
    bob.ok("join", "shop", "--name", "worker", "--cap", "review", "--card", word("card"));
    for (int times : new int[] {1, 300, 3000}) {
      String id =
          alice.json("request", "cap:review", word("request").repeat(times)).get("id").asText();
      bob.ok("claim", id);
      bob.ok("complete", id, word("result").repeat(times));
    }
    bob.ok("broadcast", word("pin"), "--pin");
    bob.ok("broadcast", word("broadcast").repeat(300));
    alice.ok("project", "seal", "shop", "--yes");
    assertThat(alice.ok("board").out()).contains("planted-pin-word", "planted-broadcast-word");

    Map<String, String> places = allThatTheBrokerHas();
    assertThat(places.remove("traffic")).contains(words);
    assertNoWordIn(places);
  }

  private void assertNoWordIn(Map<String, String> places) {
    places.forEach(
        (place, bytes) ->
            assertThat(Stream.concat(words.stream(), seeds.stream()))
                .as("found in " + place)
                .filteredOn(word -> holds(bytes, word))
                .isEmpty());
  }

  private void writeEveryKindOfText() throws IOException {
    bob.ok("init", line(alice, "invite", "invite", "--for", "bob", "--project", "shop"));
    alice.ok("join", "shop", "--name", "lead", "--managed");
    bob.ok("join", "shop", "--name", "worker", "--cap", "review", "--card", word("card"));
    read(alice, "agents");

    String done = alice.json("request", "cap:review", word("request")).get("id").asText();
    String failed = alice.json("request", "@bob", word("order")).get("id").asText();
    read(bob, "inbox");
    bob.ok("claim", done);
    bob.ok("complete", done, word("result"));
    bob.ok("claim", failed);
    bob.ok("complete", failed, "--failed", word("failure"));
    bob.ok("send", "shop/lead", word("direct"));
    bob.ok("send", "shop/lead", "--urgent", word("alarm"));
    Path file = bob.folder().resolve(word("filename"));
    Files.writeString(file, word("content"));
    String told =
        bob.json("broadcast", word("broadcast"), "--attach", file.toString()).get("id").asText();
    Path fetched =
        Path.of(
            alice
                .json("fetch", told, "--to", alice.folder().resolve("told").toString())
                .get(0)
                .get("path")
                .asText());
    shown.append(fetched).append(Files.readString(fetched));
    bob.ok("broadcast", "--pin", "--urgent", word("pin"));
    read(alice, "inbox");

    alice.ok("swarm", "shop", "init", "--quota", "0", "--dispatcher", "lead", "--", "true");
    alice.ok("presence", "input", word("prompt"));
    bob.ok("swarm", "shop", "report", word("bottleneck"));
    alice.ok("swarm", "tick");
    sandbox.clock().advance(Duration.ofMinutes(2));
    alice.ok("swarm", "tick");
    read(alice, "swarm", "shop", "status");
    read(alice, "inbox");

    alice.ok("peer", "add", word("peer"), SigningKey.generate().pubkey().toString());
    User desk = user("desk");
    String recovery = line(alice, "invite", "device", "recovery");
    desk.ok("init", recovery, "--device", "desk");
    read(desk, "peer", "list");
    line(alice, "invite", "device", "invite");
    line(alice, "token", "bot", "create", "shop", "ci");
    desk.ok("send", "shop/lead", word("mail"));
    read(alice, "inbox");

    desk.ok("device", "revoke", alice.key().toString());
    desk.ok("join", "shop", "--name", "lead");
    desk.ok("request", "cap:review", word("later"));
    read(bob, "inbox");
    desk.ok("project", "remove", "shop", "bob");
    read(desk, "requests");
  }

  private String word(String kind) {
    words.add("planted-" + kind + "-word");
    return words.get(words.size() - 1);
  }

  private void read(User user, String... command) {
    shown.append(user.ok(command).out());
  }

  /** Runs a command that prints a line, whose key must not reach the broker either. */
  private String line(User user, String field, String... command) {
    String line = user.json(command).get(field).asText();
    if (user != server) {
      seeds.add(HexFormat.of().formatHex(Line.parse(line).key().seed()));
    }
    return line;
  }

  /** Its files are read while it runs, so that they include the write-ahead log. */
  private Map<String, String> allThatTheBrokerHas() throws IOException {
    server.ok("backup", "--db", database, server.folder().resolve("backup.db").toString());
    Map<String, String> places = new TreeMap<>();
    try (Stream<Path> files = Files.walk(server.folder())) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        places.put(server.folder().relativize(file).toString(), Files.readString(file, ISO_8859_1));
      }
    }
    places.put("log", broker.stop() + logged.toString(UTF_8));
    places.put("traffic", tap.traffic());
    return places;
  }

  /** Also in hex, and in base64 at each of its three alignments. */
  private static boolean holds(String bytes, String word) {
    return bytes.contains(word)
        || bytes.contains(HexFormat.of().formatHex(word.getBytes(UTF_8)))
        || Stream.of(0, 1, 2)
            .map(skip -> word.substring(skip, skip + (word.length() - skip) / 3 * 3))
            .map(part -> Base64.getEncoder().encodeToString(part.getBytes(UTF_8)))
            .anyMatch(bytes::contains);
  }

  User user(String name) {
    return sandbox.user(name).with("ROLLCALL_URL", null);
  }
}
