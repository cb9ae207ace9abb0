package dev.rollcall.tools.dashboard;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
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

  private Workshop shop;
  private User lead;
  private User api;
  private Dashboard.Visit page;

  @BeforeEach
  void openShop() {
    sandbox.startBroker();
    shop = Workshop.in(sandbox);
    lead = Workshop.join(shop.alice(), "lead", "Plans the work");
    api = Workshop.join(shop.bob(), "api", "Knows the API", "review");
    // Started from an agent's shell, which must not make it that agent.
    page = Dashboard.of(lead).visit();
  }

  @Test
  void neitherLookingNorWritingCountsAsAnAgentBeingSeen() {
    sandbox.clock().advance(Duration.ofMinutes(6));
    List.of("pool", "events", "agents").forEach(this::look);
    page.call("send", Map.of("to", "shop/api", "text", "Hello"));
    page.call("sync");

    assertThat(page.call("projects").findValuesAsText("name")).containsExactly("shop");
    assertThat(look("agents").findValuesAsText("state")).containsExactly("idle", "idle");
  }

  @Test
  void thePoolFollowsEveryChangeWithWorkInHandFirst() {
    String first = Workshop.post(lead, "cap:review", "first");
    assertThat(pool()).containsExactly("open first");

    String second = Workshop.post(lead, "cap:review", "second");
    api.ok("claim", second);
    assertThat(pool()).containsExactly("claimed second", "open first");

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
  void aBurstIsCaughtUpWithAndNarrowedByWordsAndState() {
    assertThat(pool()).isEmpty();
    shop.fill(0, 120);

    JsonNode all = look("pool");
    assertThat(all.path("counts").toString()).isEqualTo("{\"open\":120}");
    assertThat(all.path("shown")).hasSize(10);
    assertThat(all.path("more").asBoolean()).isTrue();
    assertThat(look("pool", "words", " 117. CASE").path("shown")).hasSize(1);
    assertThat(look("pool", "state", "done").path("shown")).isEmpty();
    assertThat(look("agents", "words", "cap:review").findValuesAsText("name"))
        .containsExactly("api");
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
    request.put(field, value);
    return page.call("project/" + what, request);
  }

  private List<String> pool() {
    return look("pool")
        .path("shown")
        .valueStream()
        .map(request -> request.path("state").asText() + " " + request.path("text").asText())
        .toList();
  }

  private List<String> texts(Object conversation) {
    return page.call("messages", Map.of("conversation", conversation, "limit", 10))
        .findValuesAsText("text");
  }
}
