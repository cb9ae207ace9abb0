package dev.rollcall.tools.proof;

import static dev.rollcall.tools.proof.StoredFormatsTest.copy;
import static dev.rollcall.tools.proof.StoredFormatsTest.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * The part of a sample that began with 0.2.0: a sealed project, on a relay where each has a token.
 * What {@link #save} stores, {@link #assertOpens} reads.
 */
final class StoredTeam {
  private static final List<String> RUN = List.of("First of a run", "Second", "Third");

  private final Sandbox sandbox;
  private final String url = "http://127.0.0.1:" + Sandbox.freePort();
  private final User relay;
  private final User carol;
  private final User laptop;
  private final User dave;
  private final User lead;
  private final User worker;
  private final Path database;

  StoredTeam(Sandbox sandbox) {
    this.sandbox = sandbox;
    relay = user("relay");
    carol = user("carol");
    laptop = user("laptop");
    dave = user("dave");
    lead = carol.as("lead");
    worker = dave.as("worker");
    database = relay.folder().resolve("relay.db");
  }

  void save(Path sample) throws IOException, SQLException {
    Running broker = startBroker();
    carol.ok("init", invite(relay, "invite", "--for", "carol", "--url", url));
    carol.ok("project", "create", "vault");
    dave.ok("init", invite(carol, "invite", "--for", "dave", "--project", "vault"));
    carol.pairWith(dave);
    RUN.forEach(text -> carol.ok("send", "dave#asleep", text));
    // A restored broker starts by moving all its mail to the archive.
    broker.stop().exited(0);
    relay.ok("backup", "--db", "relay.db", "backup.db");
    relay.ok("restore", "--db", "relay.db", "backup.db");
    broker = startBroker();

    JsonNode device = carol.json("device", "invite");
    laptop.ok("init", device.get("invite").asText(), "--device", "laptop");
    user("lost").ok("init", invite(carol, "device", "invite"), "--device", "lost");
    work();
    // The project gets its second key, so that what is stored needs both.
    carol.ok("device", "revoke", "lost");
    laptop.ok("broadcast", "--pin", "A pin");
    Map<String, String> lines =
        Map.of(
            "url", url,
            "recovery", device.get("recovery").asText(),
            "bot", carol.json("bot", "create", "vault", "ci").get("token").asText(),
            "member", invite(carol, "invite", "--for", "erin", "--project", "vault"),
            "person", invite(dave, "invite", "--for", "frank"));
    broker.stop().exited(0);
    assertThat(longestRun()).isEqualTo(RUN.size());

    Files.createDirectories(sample);
    for (User user : List.of(relay, carol, laptop, dave)) {
      copy(user.home(), sample.resolve(user.name()));
    }
    Files.copy(database, sample.resolve("relay.db"));
    Files.writeString(sample.resolve("lines.json"), Json.string(lines));
  }

  private void work() throws IOException {
    checkOut();
    lead.ok("join", "vault", "--name", "lead");
    worker.ok("join", "vault", "--name", "worker", "--cap", "code", "--card", "A card");
    Files.writeString(dave.folder().resolve("result.txt"), "A result's file");
    Files.writeString(carol.folder().resolve("mail.txt"), "A message's file");
    String done = lead.json("request", "cap:code", "Done").get("id").asText();
    String claimed =
        lead.json("request", "cap:code", "Claimed", "--after", done).get("id").asText();
    lead.ok("request", "cap:code", "Blocked", "--after", claimed, "--priority", "high");
    worker.ok("claim", done);
    worker.ok("complete", done, "The result", "--attach", "result.txt");
    worker.ok("claim", claimed);
    worker.ok("reserve", "db/", "--reason", "New tables");
    lead.ok("send", "vault/worker", "With a file", "--urgent", "--attach", "mail.txt");
    McpHost host = McpHost.plain(lead);
    host.ok("ask_human", "text", "Keep it?", "options", List.of("yes", "no"));
    host.hangUp();
    lead.ok("join", "vault", "--name", "lead");
  }

  void assertOpens(Path sample) throws IOException {
    JsonNode lines = Json.parse(Files.readString(sample.resolve("lines.json")));
    for (User user : List.of(relay, carol, laptop, dave)) {
      copy(sample.resolve(user.name()), user.home());
      // The sample's port may be taken by now.
      Path settings = user.home().resolve("settings.json");
      Files.writeString(
          settings, Files.readString(settings).replace(lines.get("url").asText(), url));
    }
    Files.copy(sample.resolve("relay.db"), database);
    startBroker();

    assertThat(texts(dave.as("asleep").ok("inbox", "--json"))).isEqualTo(RUN);
    assertWorkOpens();
    assertThat(laptop.json("device", "list").findValuesAsText("revoked"))
        .containsExactly("false", "false", "true");
    JsonNode question = laptop.json("attention").get(0);
    assertThat(question.get("text").asText()).isEqualTo("Keep it?");
    laptop.ok("answer", question.get("id").asText(), "Yes, for now");
    assertThat(lead.ok("inbox").out()).contains("Yes, for now", "The result");
    assertLinesLetIn(lines);
  }

  private void assertWorkOpens() throws IOException {
    JsonNode board = laptop.json("board");
    assertThat(board.get("pins").findValuesAsText("text")).containsExactly("A pin");
    assertThat(board.get("agents").findValuesAsText("card")).contains("A card");
    assertThat(board.get("reservations").findValuesAsText("reason")).containsExactly("New tables");
    checkOut();
    assertThat(lead.run("reserve", "db/schema.sql").exited(1).err()).contains("worker has");
    JsonNode mail = worker.ok("inbox", "--json").jsonLines().get(0);
    assertThat(mail.get("urgent").asBoolean()).isTrue();
    assertThat(fetch(worker, mail)).isEqualTo("A message's file");

    JsonNode requests = worker.json("requests");
    assertThat(requests.findValuesAsText("state")).containsExactly("done", "claimed", "blocked");
    assertThat(requests.findValuesAsText("member")).containsExactly("carol", "carol", "carol");
    assertThat(requests.get(0).get("result_member").asText()).isEqualTo("dave");
    assertThat(fetch(laptop, requests.get(0))).isEqualTo("A result's file");
    worker.ok("complete", requests.get(1).get("id").asText(), "An input");
    JsonNode next = worker.json("claim", "--next");
    assertThat(next.get("priority").asText()).isEqualTo("high");
    assertThat(next.get("inputs").findValuesAsText("result")).containsExactly("An input");
  }

  private void assertLinesLetIn(JsonNode lines) {
    User bot = user("ci").with("ROLLCALL_BOT_TOKEN", moved(lines.get("bot")));
    User erin = user("erin");
    erin.ok("init", moved(lines.get("member")));
    User spare = user("spare");
    spare.ok("init", moved(lines.get("recovery")), "--device", "spare");
    for (User reader : List.of(bot, erin, spare)) {
      assertThat(reader.json("requests").findValuesAsText("text"))
          .containsExactly("Done", "Claimed", "Blocked");
    }
    assertThat(spare.json("peer", "list").findValuesAsText("name")).containsExactly("dave");
    user("frank").ok("init", moved(lines.get("person")));
    assertThat(dave.ok("access", "list").out()).contains("frank").doesNotContain("not yet used");
  }

  private void checkOut() {
    String script = "git init -q && git remote add origin https://git.example/acme/vault";
    List.of(carol, dave).forEach(user -> user.shell(script).exited(0));
  }

  private String moved(JsonNode text) {
    Line line = Line.parse(text.asText());
    return line.withRelay(line.relay().at(RelayUrl.parse(url))).encode();
  }

  private String fetch(User user, JsonNode item) throws IOException {
    JsonNode files = user.json("fetch", item.get("id").asText(), "--to", "fetched");
    return Files.readString(Path.of(files.get(0).get("path").asText()));
  }

  private long longestRun() throws SQLException {
    try (Connection file = DriverManager.getConnection("jdbc:sqlite:" + database);
        ResultSet row =
            file.createStatement().executeQuery("SELECT max(messages) FROM mail_archive")) {
      return row.next() ? row.getLong(1) : 0;
    }
  }

  private Running startBroker() {
    String address = url.substring("http://".length());
    return relay
        .start("broker", "--db", "relay.db", "--listen", address, "--url", url)
        .awaitErr("Listening");
  }

  private static String invite(User user, String... command) {
    return user.json(command).get("invite").asText();
  }

  private User user(String name) {
    return sandbox.user(name).with("ROLLCALL_URL", null);
  }
}
