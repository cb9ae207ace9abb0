package dev.rollcall.tools.conversation;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Follower;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a host's hooks and its end mean for its agent in a project. */
class ProjectPresenceTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private Shop shop;
  private User ann;

  @BeforeEach
  void admit() {
    shop = new Shop(bob);
    ann = shop.admit(bob.peer("ann"));
  }

  @Test
  void aFinishedTurnIsIdleAnEligibleRequestWakesAndTheEndIsOffline() throws IOException {
    try (FakeClaude claude = joined(ann)) {
      claude.hook("Stop");
      shop.awaitState("api", AgentInfo.State.IDLE);

      shop.lead().post("cap:deploy", "For others");
      String id = shop.lead().post("cap:review", "Secret work").id();
      claude.beWoken(1);
      shop.awaitState("api", AgentInfo.State.ACTIVE);
      assertThat(claude.wakes()).singleElement().asString().doesNotContain("Secret");
      assertThat(claude.mcp().ok("receive_messages"))
          .contains(id.substring(0, 8))
          .doesNotContain("For others");
    }
    assertThat(shop.agent("api").state()).isEqualTo(AgentInfo.State.OFFLINE);
  }

  @Test
  void aClaimIsRenewedThroughOneLongToolCallButNotOnceTheTurnIsOver() throws IOException {
    try (FakeClaude claude = joined(ann)) {
      String id = shop.lead().post("cap:review", "Long work").id();
      claude.mcp().ok("claim_request", "id", id);
      claude.hook("PreToolUse");
      for (int i = 0; i < 3; i++) {
        passTwentyMinutes();
        eventually(
            () ->
                assertThat(shop.lead().request(id).claimExpires())
                    .isGreaterThan(sandbox.clock().millis() + 25 * 60_000));
      }

      while (claude.hook("Stop").has("decision")) {
        claude.mcp().ok("receive_messages");
      }
      shop.awaitState("api", AgentInfo.State.IDLE);
      for (int i = 0; i < 3; i++) {
        passTwentyMinutes();
      }
      assertThat(shop.lead().request(id).state()).isEqualTo(WorkRequest.State.OPEN);
      assertThat(shop.agent("api").state()).isEqualTo(AgentInfo.State.IDLE);
    }
  }

  @Test
  void anAgentThatCannotBeWokenGoesOfflineAndIsBackWithItsNextTurn() throws IOException {
    try (FakeClaude claude = joined(ann.with("ROLLCALL_WAKE_BUDGET", "0"))) {
      claude.hook("Stop");
      shop.awaitState("api", AgentInfo.State.IDLE);
      sandbox.clock().advance(Duration.ofMinutes(31));
      shop.awaitState("api", AgentInfo.State.OFFLINE);

      claude.hook("UserPromptSubmit", "prompt", "go on");
      shop.awaitState("api", AgentInfo.State.ACTIVE);
    }
  }

  @Test
  void aSessionThatWasJoinedBeforehandHearsOfWaitingWorkAndOnlyItsLastHostLeaves()
      throws IOException {
    User seat = ann.as("seat");
    seat.ok("join", "shop", "--name", "api", "--cap", "review");
    shop.lead().post("cap:review", "Waiting work");
    try (FakeClaude claude = new FakeClaude(seat, "one")) {
      claude.beWoken(1);
      McpHost.plain(seat).hangUp();
      assertThat(claude.mcp().ok("discover"))
          .contains("You are the agent shop/api", "Waiting work");
    }
    assertThat(shop.agent("api").state()).isEqualTo(AgentInfo.State.OFFLINE);
  }

  @Test
  void aScriptIsNotToldOfTheMailOfTheHostThatStartedIt() throws IOException {
    User seat = ann.as("seat");
    McpHost outer = McpHost.plain(seat);
    bob.deliver("ann", "For the outer one");

    try (FakeClaude script =
        new FakeClaude(seat.with("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"), "one")) {
      assertThat(script.hook("UserPromptSubmit", "prompt", "summarise")).isEmpty();
      assertThat(script.hook("Stop")).isEmpty();

      outer.hangUp();
      eventually(() -> assertThat(script.hook("UserPromptSubmit", "prompt", "more")).isNotEmpty());
    }
  }

  @Test
  void afterClearItIsTheSameAgentAndALaterConversationIsToldWhatThatHolds() throws IOException {
    String id = shop.lead().post("cap:review", "Secret work").id();
    try (FakeClaude claude = joined(ann)) {
      claude.mcp().ok("claim_request", "id", id);
      claude.clear("two");

      assertThat(introduction(claude))
          .contains("You are the agent shop/api", id.substring(0, 8))
          .doesNotContain("Secret");
      assertThat(claude.hook("UserPromptSubmit", "prompt", "more").toString())
          .doesNotContain("shop/api");
      eventually(() -> assertThat(shop.agent("api").session()).isEqualTo("two"));
      claude.mcp().ok("renew_claim", "id", id);
    }

    try (FakeClaude later = new FakeClaude(ann, "three")) {
      assertThat(introduction(later))
          .contains("shop/api worked in this folder", id.substring(0, 8));
      assertThat(shop.agent("api").state()).isEqualTo(AgentInfo.State.OFFLINE);
    }
    assertThat(ann.ok("join", "shop", "--name", "api").err())
        .contains("You hold " + id.substring(0, 8) + ": Secret work");
    assertThat(ann.ok("events").out()).containsPattern("request_claimed .* Secret work");
  }

  @Test
  void anOfferThatWokeAnotherAgentWakesThisOneOnlyIfItStaysOpen() throws IOException {
    try (Rollcall session =
            Rollcall.builder()
                .home(bob.client().home())
                .session("other")
                .clock(sandbox.clock())
                .open();
        FakeClaude claude = joined(ann)) {
      Agent other =
          Projects.of(session).join("shop", Joining.as("other").withCaps(List.of("review")));
      Follower first = other.follow(ended -> {});
      shop.lead().post("cap:review", "Work");
      eventually(() -> assertThat(first.takeWake()).isTrue());
      assertThat(claude.hook("PostToolUse")).isEmpty();
      assertThat(claude.hook("Stop")).isEmpty();
      await().during(Duration.ofMillis(1200)).until(() -> claude.wakes().isEmpty());

      sandbox.clock().advance(Duration.ofSeconds(20));

      claude.beWoken(1);
      assertThat(claude.wakes().get(0)).contains("A request is open to you");
    }
  }

  @Test
  void membersSeeAPromptAndASenderIsWarnedOnceTheBudgetIsSpent() throws IOException {
    try (FakeClaude claude = joined(ann.with("ROLLCALL_WAKE_BUDGET", "1"))) {
      claude.hook("PermissionRequest", "tool_name", "Bash");
      eventually(
          () ->
              assertThat(ann.ok("agents", "shop").out())
                  .contains("active, wakeable, asks: May it use Bash?"));
      claude.hook("Stop");
      assertThat(ann.ok("send", "shop/api", "One").out()).doesNotContain("cannot be woken");
      claude.beWoken(1);
      claude.hook("Stop");

      eventually(() -> assertThat(shop.agent("api").wakeable()).isFalse());
      assertThat(ann.ok("send", "shop/api", "Two").out()).contains("cannot be woken");
      assertThat(ann.run("send", "api", "Three").err()).contains("shop/api").doesNotContain("pair");
    }
  }

  @Test
  void aCodexThreadThatFollowsClearIsTheSameAgentAndAnotherIsNot() throws IOException {
    McpHost first = codexThread("t1", "startup");
    first.call("join_project", Map.of("threadId", "t1"), "project", "shop", "name", "api");
    first.hangUp();

    McpHost cleared = codexThread("t2", "clear");
    eventually(() -> assertThat(shop.agent("api").session()).isEqualTo("t2"));
    cleared.hangUp();

    codexThread("t3", "startup").hangUp();
    codexThread("t4", "clear").hangUp();
    assertThat(shop.agent("api").session()).isEqualTo("t2");
  }

  @Test
  void aCodexThreadKeepsItsProjectWhenItsHookBindsIt() {
    McpHost codex = new McpHost(ann.start("mcp"), "codex-mcp-client");
    Map<String, Object> thread = Map.of("threadId", "t1");
    codex.call("join_project", thread, "project", "shop", "name", "api");
    codex.call("hook", thread, "hook_event_name", "Stop", "session_id", "t1");
    shop.awaitState("api", AgentInfo.State.IDLE);
  }

  /** The line comes with the prompt or, on a slow machine, after a tool call. */
  private static String introduction(FakeClaude claude) {
    JsonNode answer = claude.hook("UserPromptSubmit", "prompt", "go on");
    return (answer.isEmpty()
            ? await()
                .atMost(Running.PATIENCE)
                .until(() -> claude.hook("PostToolUse"), it -> !it.isEmpty())
            : answer)
        .toString();
  }

  private McpHost codexThread(String id, String source) {
    McpHost codex = new McpHost(ann.start("mcp"), "codex-mcp-client");
    codex.call(
        "hook",
        Map.of("threadId", id),
        "hook_event_name",
        "SessionStart",
        "session_id",
        id,
        "source",
        source);
    return codex;
  }

  private FakeClaude joined(User user) throws IOException {
    FakeClaude claude = new FakeClaude(user, "one");
    claude.hook("UserPromptSubmit", "prompt", "join");
    claude.mcp().ok("join_project", "project", "shop", "name", "api", "caps", List.of("review"));
    return claude;
  }

  /** A poll ends by real time, so news that is withdrawn at once ends it here. */
  private void passTwentyMinutes() {
    sandbox.clock().advance(Duration.ofMinutes(20));
    shop.lead().cancel(shop.lead().post("@ann", "Never mind").id());
    eventually(() -> assertThat(shop.agent("api").ageMs()).isLessThan(60_000));
  }
}
