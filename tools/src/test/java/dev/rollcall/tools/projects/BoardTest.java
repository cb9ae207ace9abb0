package dev.rollcall.tools.projects;

import static dev.rollcall.tools.projects.ProjectCommandsTest.code;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A lead's day at the command line: in a sealed project on SQLite, and a readable one on
 * PostgreSQL.
 */
class BoardTest {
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
      two.ok("join", "shop", "--name", "two", "--cap", "work");
    }

    @Test
    void workGoesByPriorityThenAgeAndWaitsForWhatItComesAfter() {
      String low = post("Tidy", "--priority", "low");
      String schema = post("Schema");
      String api = post("API\nIn detail.", "--after", schema.substring(0, 8), "--priority", "high");
      String urgent = post("Hotfix", "--priority", "high");

      assertThat(code(one, "claim", api)).isEqualTo("REQUEST_BLOCKED");
      assertThat(lead.json("requests", api).get("after").toString()).contains(schema);
      assertThat(List.of(next(one), next(one), next(one))).containsExactly(urgent, schema, low);
      assertThat(code(two, "claim", "--next")).isEqualTo("NOTHING_OPEN");
      assertThat(two.ok("inbox").out()).doesNotContain("API");

      one.ok("complete", schema, "Three tables");
      assertThat(two.json("wait", "--timeout", "0").get("reason").asText()).isEqualTo("request");
      JsonNode input = two.json("claim", "--next").get("inputs").get(0);
      assertThat(List.of(input.get("id").asText(), input.get("result").asText()))
          .containsExactly(schema, "Three tables");
      assertThat(lead.json("board", "--search", "TABLES").get("requests").findValuesAsText("text"))
          .containsExactly("Schema");
      assertThat(lead.ok("board").out())
          .containsPattern("claimed, high .*two .*API")
          .doesNotContain("In detail");
    }

    @Test
    void aReleasedRequestSkipsItsReleaserUntilItIsReassigned() {
      String id = post("Port it\nTo the Mac.");
      one.ok("claim", id);
      one.ok("release", id, "No Mac here");
      one.ok("release", id, "No Mac here");

      assertThat(code(one, "claim", "--next")).isEqualTo("NOTHING_OPEN");
      assertThat(lead.ok("inbox").out())
          .containsOnlyOnce("one released")
          .contains("\"Port it\".", "> No Mac here");
      assertThat(next(two)).isEqualTo(id);
      assertThat(one.json("release", id).get("holder").asText()).isEqualTo("two");
      assertThat(code(one, "reassign", id)).isEqualTo("NOT_ALLOWED");

      lead.ok("reassign", id, "shop/one");
      lead.ok("reassign", id, "shop/one");
      assertThat(two.ok("inbox").out()).contains("stop work");
      assertThat(code(two, "complete", id, "Late")).isEqualTo("CLAIM_LOST");
      assertThat(code(two, "claim", id)).isEqualTo("NOT_ELIGIBLE");
      assertThat(next(one)).isEqualTo(id);
      one.ok("complete", id, "Ported");
      assertThat(lead.ok("inbox").out()).contains("> Ported");
      assertThat(lead.json("requests", id).get("attempt").asInt()).isEqualTo(2);
    }

    @Test
    void anAgentsOwnRequestIsNextForItOnlyIfItNamesIt() {
      String review = one.json("request", "cap:work", "Review mine").get("id").asText();
      String chore = one.json("request", "shop/one", "For later").get("id").asText();

      assertThat(next(one)).isEqualTo(chore);
      assertThat(code(one, "claim", "--next")).isEqualTo("NOTHING_OPEN");
      assertThat(next(two)).isEqualTo(review);
    }

    @Test
    void theAuthorHearsOnceOfADependantThatAFailureLeavesBlocked() {
      String first = post("Build");
      String second = post("Ship", "--after", first);
      one.ok("claim", first);
      one.ok("complete", first, "No compiler", "--failed");

      assertThat(lead.ok("inbox").out()).containsOnlyOnce("was left blocked");
      assertThat(lead.json("requests", second).get("state").asText()).isEqualTo("blocked");

      lead.ok("reassign", first);
      two.ok("complete", next(two), "Built");
      assertThat(next(one)).isEqualTo(second);
    }

    @Test
    void aLapseIsToldAndABlockedRequestExpiresAfterAWeek() {
      String first = post("Slow", "--ttl", "7d");
      String second = post("Later", "--after", first, "--ttl", "1h");
      one.ok("claim", first);

      sandbox.clock().advance(Duration.ofDays(6));
      lead.ok("join", "shop", "--name", "lead");
      assertThat(lead.ok("inbox").out()).contains("one let a claim lapse");
      assertThat(lead.json("requests", second).get("state").asText()).isEqualTo("blocked");
      sandbox.clock().advance(Duration.ofHours(25));
      assertThat(alice.json("requests", second).get("state").asText()).isEqualTo("expired");
    }

    @Test
    void aSessionThatHasNotJoinedActsAsItsMember() {
      String id = alice.json("request", "cap:work", "From a terminal").get("id").asText();
      assertThat(one.json("claim", "--next").get("from").asText()).isEqualTo("@alice");
      alice.ok("reassign", id);
      alice.ok("cancel", id);

      alice.ok("project", "create", "site");
      assertThat(code(alice, "requests")).isEqualTo("AMBIGUOUS_PROJECT");
      assertThat(alice.json("requests", "--project", "shop").findValuesAsText("state"))
          .containsExactly("cancelled");
      assertThat(alice.json("agents", "shop")).hasSize(3);
    }

    private String post(String... textAndOptions) {
      return lead.json(
              Stream.concat(Stream.of("request", "cap:work"), Stream.of(textAndOptions))
                  .toArray(String[]::new))
          .get("id")
          .asText();
    }

    private static String next(User worker) {
      return worker.json("claim", "--next").get("id").asText();
    }
  }
}
