package dev.rollcall.tools.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A host's agent as a swarm's controller sees and treats it. */
class SwarmHostTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private Shop shop;
  private User ann;
  private FakeClaude claude;

  @BeforeEach
  void join() throws IOException {
    shop = new Shop(bob);
    sandbox
        .user("bob")
        .ok("swarm", "shop", "init", "--quota", "0", "--dispatcher", "api", "--", "true");
    ann = shop.admit(sandbox.user("ann"));
    claude = new FakeClaude(ann, "one");
    claude.mcp().ok("join_project", "project", "shop", "name", "api", "managed", true);
    await(agent -> agent.turns().idle());
  }

  @AfterEach
  void quit() throws IOException {
    claude.close();
  }

  @Test
  void aNudgeWakesItAndTheTurnThatItCausesDoesNotSaveIt() {
    assertThat(passAfter(0)).isEmpty();
    assertThat(passAfter(2)).containsExactly("nudge");
    claude.beWoken(1);
    await(agent -> !agent.turns().idle());
    assertThat(claude.mcp().ok("receive_messages")).contains("Notice from Rollcall");
    claude.hook("Stop");
    await(agent -> agent.turns().idle());
    assertThat(shop.observe("api").declared().operatorPromptAt()).isZero();

    assertThat(passes(18)).containsExactly("retire");
    assertThat(claude.mcp().error("claim_request", "id", "ab"))
        .contains("HANDLE_RETIRED", "Stop work");
  }

  @Test
  void oneLongToolCallOutlastsEveryIdleLimit() {
    claude.hook("PreToolUse", "tool_name", "Bash");
    await(agent -> !agent.turns().idle());
    assertThat(passes(25)).doesNotContain("nudge", "retire");
  }

  @Test
  void aHostThatTheAgentStartedCannotEndItsTurn() throws IOException {
    claude.hook("PreToolUse", "tool_name", "Bash");
    await(agent -> !agent.turns().idle());
    long turns = shop.observe("api").turns().count();

    User inherited = ann.as("one").with("ROLLCALL_WAKE_BUDGET", "0");
    McpHost nested = new McpHost(inherited.start("mcp"), "codex-mcp-client");
    for (String event : List.of("SessionStart", "PreToolUse", "Stop", "PermissionRequest")) {
      nested.call("hook", Map.of("threadId", "t"), "hook_event_name", event, "session_id", "t");
    }
    await(agent -> agent.prompts().open() != null);
    assertThat(shop.observe("api").turns().count()).as("It never rested").isEqualTo(turns);

    nested.call("hook", Map.of("threadId", "t"), "hook_event_name", "Stop", "session_id", "t");
    claude.mcp().hangUp();
    await(agent -> agent.turns().idle());
  }

  @Test
  void promptsInBothDirectionsAreReportedWithoutTheirContent() {
    claude.hook("UserPromptSubmit", "prompt", "deploy");
    claude.hook(
        "PermissionRequest", "tool_name", "Bash", "tool_input", Map.of("command", "secret"));
    await(agent -> "May it use Bash?".equals(agent.prompts().open()));
    assertThat(shop.observe("api").declared().operatorPromptAt()).isPositive();

    claude.hook("PostToolUse");
    await(agent -> agent.prompts().open() == null && !agent.turns().idle());
    claude.hook("PermissionRequest", "tool_name", "Bash");
    await(agent -> agent.prompts().inTurn() == 2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeclaredWaitOrCleanUpHoldsUntilItIsEnded(boolean cleanup) {
    claude.mcp().ok("declare_wait", "minutes", 60, "cleanup", cleanup);
    Observation.Declared declared = shop.observe("api").declared();
    assertThat(cleanup ? declared.cleanupUntil() : declared.waitingUntil()).isPositive();
    assertThat(passes(4)).isEmpty();
    claude.mcp().ok("declare_wait", "minutes", 0, "cleanup", cleanup);
    assertThat(passes(4)).containsExactly("nudge");
  }

  @Test
  void aWaitNeedsItsLength() {
    assertThat(claude.mcp().error("declare_wait")).contains("\"minutes\" must be given");
    assertThat(claude.mcp().error("declare_wait", "minutes", 1441)).contains("24 hours at most");
  }

  @Test
  void aLastingBottleneckWakesTheDispatcher() {
    claude.mcp().ok("declare_wait", "minutes", 60);
    claude.mcp().ok("report_bottleneck", "name", "slow CI");
    sandbox.clock().advance(Duration.ofMinutes(2));
    claude.mcp().ok("report_bottleneck", "name", "slow CI");
    assertThat(passAfter(0)).containsExactly("dispatch");
    claude.beWoken(1);
    assertThat(claude.mcp().ok("receive_messages")).contains("slow CI");
  }

  private void await(Predicate<Observation> test) {
    Correspondent.eventually(() -> assertThat(shop.observe("api")).matches(test));
  }

  /** The actions of so many passes, a minute apart. */
  private List<String> passes(int count) {
    return IntStream.range(0, count)
        .boxed()
        .flatMap(n -> passAfter(1).stream())
        .filter(action -> !action.equals("stale_nudge"))
        .toList();
  }

  private List<String> passAfter(int minutes) {
    sandbox.clock().advance(Duration.ofMinutes(minutes));
    return sandbox.user("bob").json("swarm", "tick").path("actions").findValuesAsText("action");
  }
}
