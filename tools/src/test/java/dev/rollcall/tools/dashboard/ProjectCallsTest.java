package dev.rollcall.tools.dashboard;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the page is told of projects, and its mail with their agents. */
class ProjectCallsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  private Broker broker;
  private Workshop shop;
  private User lead;
  private User api;
  private Dashboard.Visit page;

  @BeforeEach
  void openShop() {
    broker = sandbox.startBroker();
    shop = Workshop.in(sandbox);
    lead = Workshop.join(shop.alice(), "lead", "Plans the work");
    api = Workshop.join(shop.bob(), "api", "Knows the API", "review");
    // Started from an agent's shell, which must not make it that agent.
    page = Dashboard.of(lead).visit();
  }

  @Test
  void neitherLookingNorWritingCountsAsAnAgentBeingSeen() {
    sandbox.clock().advance(Duration.ofMinutes(6));
    List.of("board", "broadcasts", "reservations", "events", "agents").forEach(this::look);
    page.call("send", Map.of("to", "shop/api", "text", "Hello"));
    page.call("sync");

    assertThat(page.call("projects").findValuesAsText("name")).containsExactly("shop");
    assertThat(look("agents").findValuesAsText("state")).containsExactly("idle", "idle");
  }

  @Test
  void theBoardFollowsEveryChange() {
    String first = Workshop.post(lead, "cap:review", "first");
    assertThat(pool()).containsExactly("open first");

    String second = Workshop.post(lead, "cap:review", "second");
    api.ok("claim", second);
    assertThat(pool()).containsExactly("open first", "claimed second");

    api.ok("complete", second, "Fine");
    api.ok("claim", first);
    assertThat(pool()).containsExactly("claimed first", "done second");
    assertThat(look("request", "id", second).path("result").asText()).isEqualTo("Fine");
    assertThat(look("events", "limit", 2).findValuesAsText("about"))
        .containsExactly("first", "second");

    sandbox.clock().advance(Duration.ofDays(8));
    eventually(() -> assertThat(pool()).containsExactly("expired first"));
  }

  @Test
  void aBurstIsCaughtUpWithAndNarrowedByWords() {
    assertThat(pool()).isEmpty();
    shop.fill(0, 120);

    JsonNode all = look("board");
    assertThat(all.findValuesAsText("total")).containsExactly("0", "120", "0", "0");
    assertThat(all.at("/lanes/1/shown")).hasSize(10);
    assertThat(look("board", "words", " 117. CASE").at("/lanes/1/shown")).hasSize(1);
    assertThat(look("agents", "words", "cap:review").findValuesAsText("name"))
        .containsExactly("api");
  }

  @Test
  void aLargePoolIsMarkedAsPartialUntilAllOfItIsRead() {
    shop.fill(0, 260);

    JsonNode first = look("board");
    assertThat(first.path("partial").asBoolean() || first.at("/lanes/1/total").asInt() == 260)
        .isTrue();
    assertThat(first.at("/lanes/1/shown")).hasSize(10);
    eventually(() -> assertThat(look("board").path("partial").asBoolean()).isFalse());
    assertThat(look("board").findValuesAsText("total")).containsExactly("0", "260", "0", "0");
    assertThat(lead.ok("events").out()).contains("Run case 1.", "Run case 260.");
  }

  @Test
  void whatFinishedLastComesFirstAndIsFoundByItsResult() {
    String old = Workshop.post(lead, "cap:review", "old");
    String young = Workshop.post(lead, "cap:review", "young");
    for (String id : List.of(young, old)) {
      api.ok("claim", id);
      api.ok("complete", id, "Fine. ".repeat(200) + (id.equals(old) ? "Zebra" : ""));
    }

    assertThat(pool()).containsExactly("done old", "done young");
    assertThat(look("board", "words", "zebra").findValuesAsText("id")).containsExactly(old);
  }

  @Test
  void thePersonPostsOnceReassignsAndCancels() {
    String first = Workshop.post(lead, "cap:review", "first");
    sandbox.clock().advance(Duration.ofMinutes(2));
    api.ok("claim", first);
    String id = "a".repeat(32);
    Map<String, Object> post =
        Map.of(
            "project",
            "shop",
            "id",
            id,
            "target",
            "@bob",
            "text",
            "second",
            "priority",
            "high",
            "after",
            List.of(first));
    page.call("project/post", post);
    page.call("project/post", post);

    JsonNode board = look("board");
    assertThat(board.at("/lanes/0/shown").findValues("waits_for")).hasToString("[[\"first\"]]");
    assertThat(board.path("chains").findValuesAsText("title")).containsExactly("first", "second");
    JsonNode held = board.at("/lanes/2/shown/0");
    assertThat(held.path("since").asLong() - held.path("ts").asLong()).isGreaterThan(119_000);

    page.call("project/reassign", Map.of("project", "shop", "id", first, "target", "shop/lead"));
    look("cancel", "id", id);
    assertThat(pool()).containsExactly("open first", "cancelled second");
    assertThat(look("request", "id", first).path("target").asText()).isEqualTo("shop/lead");
  }

  @Test
  void aForgottenRequestLeavesTheBoard() {
    String id = Workshop.post(lead, "cap:review", "gone");
    lead.ok("cancel", id);
    sandbox.clock().advance(Duration.ofDays(7).minusMinutes(1));
    assertThat(pool()).containsExactly("cancelled gone");

    sandbox.clock().advance(Duration.ofMinutes(5));
    eventually(
        () ->
            assertThat(page.attempt("project/request", Map.of("project", "shop", "id", id)).body())
                .contains("UNKNOWN_REQUEST"));
    assertThat(pool()).isEmpty();
  }

  @Test
  void aProjectWhoseRelayIsDownStaysListed() {
    broker.close();

    assertThat(page.call("projects").findValuesAsText("reachable")).containsExactly("false");
  }

  @Test
  void anAttachmentComesOnlyAsADownload() throws IOException {
    Path file = Files.writeString(lead.folder().resolve("a.html"), "<script>alert(1)</script>");
    String id =
        lead.json("request", "@bob", "Look", "--attach", file.toString()).path("id").asText();

    Dashboard.Answer answer =
        page.attempt("download", Map.of("project", "shop", "id", id, "place", 0));

    assertThat(answer.body()).isEqualTo("<script>alert(1)</script>");
    assertThat(answer.head())
        .containsIgnoringCase("Content-Type: application/octet-stream")
        .containsIgnoringCase("Content-Disposition: attachment");
    assertThat(page.attempt("download", Map.of("project", "shop", "id", id, "place", 1)).body())
        .contains("UNKNOWN_ATTACHMENT");
  }

  @Test
  void aProjectMadeAgainUnderItsNameShowsNothingOfTheOld() {
    Workshop.post(lead, "cap:review", "old");
    assertThat(pool()).hasSize(1);
    try (Rollcall client = shop.open(shop.alice())) {
      Projects.of(client).named("shop").delete();
      Projects.of(client).create("shop");
    }
    assertThat(pool()).isEmpty();
  }

  @Test
  void aSwarmIsShownOnceThereIsOne() {
    assertThat(look("swarm")).isEmpty();
    shop.alice().ok("swarm", "shop", "init", "--quota", "0", "--", "true");
    api.ok("presence", "input", "Push to main?");
    shop.alice().ok("swarm", "tick");
    sandbox.clock().advance(Duration.ofMinutes(2));
    shop.alice().ok("swarm", "tick");

    assertThat(look("swarm").at("/swarm/status/findings/0/reason").asText())
        .endsWith("Push to main?");
  }

  @Test
  void anAgentAnswersThePersonWithoutPairing() {
    String id = page.call("send", Map.of("to", "shop/api", "text", "Merged?")).path("id").asText();
    assertThat(api.json("inbox").path("peer").asText()).isEqualTo("shop/@alice");
    String answer = api.json("send", "shop/@Alice", "Yes", "--reply-to", id).path("id").asText();
    page.call("sync");

    JsonNode latest = page.call("conversations").get(0);
    assertThat(latest.path("id").asText()).isEqualTo("shop/api");
    assertThat(latest.path("unread").asInt()).isOne();
    assertThat(texts("shop/api")).containsExactly("Merged?", "Yes");
    assertThat(texts(shop.bob().key())).isEmpty();
    assertThat(
            page.call("seen", Map.of("conversation", "shop/api", "ids", List.of(answer)))
                .path("read")
                .asInt())
        .isOne();
  }

  @Test
  void mailWithOnesOwnAgentIsOneConversation() {
    page.call("send", Map.of("to", "shop/lead", "text", "Stop"));
    lead.ok("inbox");
    lead.ok("send", "shop/@alice", "Stopped");
    page.call("sync");

    assertThat(page.call("conversations").findValuesAsText("peer"))
        .containsExactly("shop/lead", "self");
    assertThat(texts("shop/lead")).containsExactly("Stop", "Stopped");
  }

  @Test
  void onlyAMemberWhoseAgentWasWrittenToIsHeard() {
    User other = Workshop.join(shop.bob(), "other", "");
    assertThat(other.run("send", "shop/@alice", "Unasked").exited(1).err())
        .contains("nothing from a member");
    other.ok("send", shop.alice().key() + "#dashboard", "From the side");
    page.call("sync");

    page.call("send", Map.of("to", "shop/api", "text", "Merged?"));
    api.ok("inbox");
    api.ok("send", "shop/@alice", "Too late");
    shop.alice().ok("project", "remove", "shop", "bob");
    page.call("sync");

    assertThat(page.call("conversations").findValuesAsText("unread")).containsOnly("0");
    assertThat(texts("shop/api")).containsExactly("Merged?");
  }

  @Test
  void anAgentsOwnerAndTheirOtherAgentsMayAnswerForIt() {
    page.call("send", Map.of("to", "shop/api", "text", "Merged?"));
    api.ok("inbox");
    shop.bob().ok("send", "shop/@alice", "I will look");
    Workshop.join(shop.bob(), "other", "").ok("send", "shop/@alice", "I merged it");
    page.call("sync");

    assertThat(texts("shop/@bob")).containsExactly("I will look");
    assertThat(texts("shop/other")).containsExactly("I merged it");
  }

  @Test
  void aTerminalThatHasNotJoinedIsAnsweredToo() {
    shop.alice().ok("send", "shop/api", "Merged?");
    api.ok("inbox");
    api.ok("send", "shop/@alice", "Yes");

    assertThat(shop.alice().json("inbox").path("peer").asText()).isEqualTo("shop/api");
  }

  private JsonNode look(String what) {
    return look(what, "words", "");
  }

  private JsonNode look(String what, String field, Object value) {
    Map<String, Object> request = new HashMap<>(Map.of("project", "shop", "limit", 10));
    Map<String, Integer> ten = Map.of("limit", 10);
    request.put("lanes", Map.of("blocked", ten, "open", ten, "claimed", ten, "finished", ten));
    request.put(field, value);
    return page.call("project/" + what, request);
  }

  private List<String> pool() {
    return look("board").findValues("shown").stream()
        .flatMap(JsonNode::valueStream)
        .map(request -> request.path("state").asText() + " " + request.path("text").asText())
        .toList();
  }

  private List<String> texts(Object conversation) {
    return page.call("messages", Map.of("conversation", conversation, "limit", 10))
        .findValuesAsText("text");
  }
}
