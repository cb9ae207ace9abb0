package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BroadcastTest {
  @Nested
  class Sealed extends Day {
    @BeforeEach
    void begin() {
      sandbox.startBroker();
      begin("project", "create", "shop");
    }
  }

  @Nested
  @Tag("slow")
  class ReadableOnPostgres extends Day {
    @RegisterExtension final TestPostgres server = new TestPostgres();

    @BeforeEach
    void begin() {
      sandbox.startBroker(Broker.builder().port(0).database(server.location()));
      begin("project", "create", "shop", "--readable");
    }
  }

  abstract static class Day {
    @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
    final User alice = sandbox.user("alice");
    final User lead = alice.as("lead");
    final User one = sandbox.user("bob").as("one");
    final User two = one.as("two");

    void begin(String... create) {
      alice.ok("whoami", "--name", "alice");
      alice.ok(create);
      alice.ok("project", "invite", "shop", "bob", one.key().toString());
      lead.ok("join", "shop", "--name", "lead");
      one.ok("join", "shop", "--name", "one", "--cap", "work");
      two.ok("join", "shop", "--name", "two");
    }

    @Test
    void aRemovalNamesThePinsThatGoWithIt() {
      broadcast(lead, "Count in cents", "--pin");
      broadcast(one, "Use tabs", "--pin");
      broadcast(one, "Lunch at noon");

      assertThat(alice.ok("project", "remove", "shop", "bob").err())
          .contains("| Use tabs")
          .doesNotContain("cents", "Lunch");
      assertThat(lead.ok("board").out()).contains("Count in cents").doesNotContain("Use tabs");
    }

    @Test
    void eachOtherAgentGetsItOnceAndOnlyUrgencyWakesOrGoesFirst() {
      String id = Envelope.newId();
      broadcast(lead, "Quiet", "--id", id);
      broadcast(lead, "Quiet", "--id", id);
      assertThat(code(lead, "broadcast", "Other", "--id", id)).isEqualTo("NAME_TAKEN");
      assertThat(code(lead, "broadcast", " ")).isEqualTo("BAD_REQUEST");
      assertThat(wake(one)).isEqualTo("timeout");
      assertThat(unreadBy(id)).as("fetched is not read").containsExactly("one", "two");

      String urgent = broadcast(alice, "Stop", "--urgent", "--cap", "Work");
      assertThat(List.of(wake(one), wake(two))).containsExactly("mail", "timeout");
      assertThat(unreadBy(urgent)).containsExactly("one");
      lead.ok("send", "shop/one", "Plain");
      lead.ok("send", "shop/one", "Now", "--urgent");
      assertThat(inbox(one, "text")).containsExactly("Stop", "Now", "Quiet", "Plain");
      assertThat(unreadBy(id)).containsExactly("two");
      assertThat(unreadBy(urgent)).isEmpty();

      JsonNode got = two.json("inbox");
      assertThat(Stream.of("id", "kind", "peer").map(field -> got.get(field).asText()))
          .containsExactly(id, "broadcast", "shop/lead");
      two.ok("send", "shop/lead", "Seen", "--reply-to", id.substring(0, 8));
      assertThat(inbox(lead, "in_reply_to")).containsExactly(id);
      one.as("again").ok("join", "shop", "--name", "one");
      assertThat(inbox(one.as("again"), "text")).isEmpty();
    }

    @Test
    void pinsReachLatecomersAndOutlastThirtyDays() throws IOException {
      Path log = Files.writeString(sandbox.folder("files").resolve("build.log"), "Red");
      String pin =
          broadcast(one, "Count in cents", "--pin", "--urgent", "--attach", log.toString());
      String plain = broadcast(lead, "We chose tabs");
      User late = alice.as("late");

      assertThat(late.ok("join", "shop", "--name", "late").err()).contains("Count in cents");
      assertThat(wake(late)).isEqualTo("timeout");
      assertThat(unreadBy(pin)).containsExactly("late", "lead", "two");
      assertThat(unreadBy(plain)).containsExactly("one", "two");
      assertThat(inbox(late, "text")).containsExactly("Count in cents");
      assertThat(late.ok("board").out()).contains("Count in cents", "We chose tabs");
      assertThat(board("broadcasts", "TABS")).containsExactly(plain);
      assertThat(board("pins", "TABS")).isEmpty();
      assertThat(code(two, "unpin", pin)).isEqualTo("NOT_ALLOWED");

      sandbox.clock().advance(Duration.ofDays(30).minusMinutes(1));
      assertThat(board("broadcasts", "")).containsExactly(plain);
      sandbox.clock().advance(Duration.ofMinutes(2));
      assertThat(board("broadcasts", "")).isEmpty();
      assertThat(board("pins", "")).containsExactly(pin);
      String to = sandbox.folder("fetched").toString();
      assertThat(
              Path.of(
                  alice.json("fetch", pin.substring(0, 8), "--to", to).get(0).get("path").asText()))
          .hasContent("Red");

      alice.ok("unpin", pin.substring(0, 8));
      assertThat(board("pins", "")).isEmpty();
      assertThat(code(alice, "status", pin)).isEqualTo("UNKNOWN_MESSAGE");
    }

    private List<String> board(String part, String words) {
      return alice.json("board", "--search", words).get(part).findValuesAsText("id");
    }

    private List<String> unreadBy(String id) {
      return alice
          .json("status", id.substring(0, 8))
          .get("unread_by")
          .valueStream()
          .map(JsonNode::asText)
          .toList();
    }

    private static String broadcast(User user, String... words) {
      return user.json(
              Stream.concat(Stream.of("broadcast"), Stream.of(words)).toArray(String[]::new))
          .get("id")
          .asText();
    }

    private static List<String> inbox(User user, String field) {
      return user.ok("inbox", "--json")
          .out()
          .lines()
          .map(line -> Json.parse(line).path(field).asText())
          .toList();
    }

    private static String wake(User user) {
      return Json.parse(user.run("wait", "--timeout", "0", "--json").out()).get("reason").asText();
    }

    private static String code(User user, String... words) {
      Result result =
          user.run(Stream.concat(Stream.of(words), Stream.of("--json")).toArray(String[]::new));
      return Json.parse(result.out()).get("code").asText();
    }
  }
}
