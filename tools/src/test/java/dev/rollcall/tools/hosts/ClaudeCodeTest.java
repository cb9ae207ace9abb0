package dev.rollcall.tools.hosts;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Session;
import dev.rollcall.tools.cli.Folders;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClaudeCodeTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User ann;

  @BeforeEach
  void pair() {
    ann = bob.peer("ann");
  }

  @Test
  void aBurstWakesOnceWithoutItsTextAndAGoodbyeNotAtAll() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      assertThat(bob.sessionsOf("ann")).extracting(Session::wakeable).containsExactly(true);
      for (int i = 0; i < 5; i++) {
        bob.deliver("ann", "secret " + i);
      }
      claude.beWoken(1);
      assertThat(claude.mcp().ok("receive_messages")).contains("secret 0", "secret 4");
      assertThat(claude.hook("Stop")).isEmpty();

      bob.client().close();
      eventually(() -> assertThat(claude.mcp().ok("history")).contains("has ended"));

      assertThat(claude.hook("UserPromptSubmit", "prompt", "hello")).isEmpty();
      assertThat(claude.wakes()).singleElement().asString().doesNotContain("secret", "bob");
    }
  }

  @Test
  void aBusyAgentHearsAtItsNextHookHoweverLargeTheToolsOutput() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.hook("UserPromptSubmit", "prompt", "work");
      bob.deliver("ann", "first");
      Object output = Map.of("session_id", "not this", "stdout", "x".repeat(3_000_000));
      eventually(
          () ->
              assertThat(
                      claude
                          .hook("PostToolUse", "tool_response", output)
                          .at("/hookSpecificOutput/additionalContext")
                          .asText())
                  .contains("receive_messages"));
      claude.mcp().ok("receive_messages");

      bob.deliver("ann", "second");

      assertThat(claude.hook("Stop").path("decision").asText()).isEqualTo("block");
      assertThat(claude.wakes()).isEmpty();
    }
  }

  @Test
  void aSpentBudgetIsToldToThePersonAndTheRosterUntilTheyType() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann.with("ROLLCALL_WAKE_BUDGET", "1"), "one")) {
      bob.deliver("ann", "ping");
      claude.beWoken(1);
      claude.mcp().ok("receive_messages");
      bob.deliver("ann", "ping again");

      assertThat(claude.hook("Stop").toString())
          .contains("systemMessage", "wake budget")
          .doesNotContain("block");
      eventually(() -> assertThat(bob.sessionsOf("ann").get(0).wakeable()).isFalse());
      assertThat(claude.hook("UserPromptSubmit", "prompt", "go on").toString())
          .contains("receive_messages");
      eventually(() -> assertThat(bob.sessionsOf("ann").get(0).wakeable()).isTrue());
      assertThat(claude.wakes()).hasSize(1);
    }
  }

  @Test
  void compactionKeepsTheAddressAndClearPassesItsMailOnUntilItIsResumed() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.hook("SessionStart", "source", "compact");
      bob.awaitSessions("ann", "one");

      bob.deliver("ann", "early question");
      claude.beWoken(1);
      claude.mcp().ok("receive_messages");
      claude.hook("Stop");

      claude.clear("two");
      bob.awaitSessions("ann", "two");
      bob.deliver("ann#one", "late answer");
      claude.beWoken(2);
      assertThat(claude.wakes()).doesNotHaveDuplicates();
      assertThat(claude.mcp().ok("receive_messages"))
          .contains("earlier conversation", "late answer");

      McpHost resumed =
          new McpHost(ann.with("CLAUDE_CODE_SESSION_ID", "one").start("mcp"), "claude-code");
      resumed.ok("history");
      bob.deliver("ann#one", "for its owner");
      assertThat(claude.mcp().ok("receive_messages")).isEqualTo("No new messages.");
      assertThat(resumed.ok("receive_messages")).contains("for its owner");
    }
  }

  @Test
  void mailThatWasReadElsewhereDoesNotHideTheNext() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      bob.deliver("ann", "first");
      claude.beWoken(1);
      claude.hook("Stop");
      assertThat(ann.as("one").ok("inbox").out()).contains("first");
      bob.deliver("ann", "second");
      claude.beWoken(2);
    }
  }

  @Test
  void aSessionThatTheUserNamedOutlastsClear() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann.as("reviewer"), "one")) {
      claude.clear("two");
      assertThat(claude.mcp().ok("discover")).contains("You are session reviewer");
    }
  }

  @Test
  void escEndsTheTurnThoughNoHookSaysSo() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.hook("UserPromptSubmit", "prompt", "work");
      bob.deliver("ann", "hello");

      Path sessions = Files.createDirectories(ann.folder().resolve(".claude/sessions"));
      Files.writeString(
          sessions.resolve(FakeClaude.PID + ".json"),
          "{\"status\":\"idle\",\"statusUpdatedAt\":" + (sandbox.clock().millis() + 1) + "}");

      claude.beWoken(1);
    }
  }

  @Test
  void aWaitingHookTakesOverOnceTheInboxHasFailed() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.waiter().finish().exited(0);
      Files.delete(ann.folder().resolve("inbox"));
      bob.deliver("ann", "hello");

      eventually(
          () -> {
            sandbox.clock().advance(Duration.ofSeconds(30));
            Running waiter = claude.waiter();
            assertThat(waiter.finish().exited(2).err()).contains("receive_messages");
          });
    }
  }

  @Test
  void hooksAreHeardAgainAfterTheirSocketOrItsNameWasSweptAway() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      Path link = ann.folder().resolve(".cache/rollcall/links/claude-" + FakeClaude.PID);
      Folders.delete(Files.readSymbolicLink(link).getParent());
      eventually(() -> assertThat(link).exists());
      Folders.delete(ann.folder().resolve(".cache"));
      eventually(() -> assertThat(link).exists());

      claude.clear("two");
      bob.awaitSessions("ann", "two");
    }
  }

  @Test
  void aScriptOnTheAgentSdkTakesNoEarlierConversationsMail() throws IOException {
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.hook("UserPromptSubmit", "prompt", "work");
      bob.deliver("ann", "for a person's session");
    }
    try (FakeClaude script = new FakeClaude(ann.with("CLAUDE_CODE_ENTRYPOINT", "sdk-py"), "two")) {
      assertThat(script.mcp().ok("receive_messages")).isEqualTo("No new messages.");
    }
    try (FakeClaude claude = new FakeClaude(ann, "three")) {
      assertThat(claude.mcp().ok("receive_messages")).contains("for a person's session");
    }
  }

  @Test
  void aSubagentTakesNeitherItsParentsMailNorItsName() throws IOException {
    Shop shop = new Shop(bob);
    try (FakeClaude claude = new FakeClaude(shop.admit(ann), "one")) {
      claude.mcp().ok("join_project", "project", "shop", "name", "api");
      bob.deliver("ann#one", "for the parent");

      claude.hook("PreToolUse", "agent_id", "a1", "tool_name", "mcp__rollcall__receive_messages");
      assertThat(claude.mcp().error("receive_messages")).contains("the agent that started you");
      claude.mcp().error("join_project", "project", "shop", "name", "helper");
      assertThat(claude.mcp().ok("discover")).contains("shop/api").doesNotContain("helper");

      claude.hook("PreToolUse", "tool_name", "mcp__rollcall__receive_messages");
      claude.hook("PostToolUse", "agent_id", "a1", "tool_name", "Bash");
      assertThat(claude.mcp().ok("receive_messages")).contains("for the parent");
    }
  }

  @Test
  void variablesOfAnOuterClaudeAreNotBelieved() {
    McpHost host = McpHost.plain(ann.with("CLAUDE_CODE_SESSION_ID", "outer"));
    assertThat(host.ok("discover")).doesNotContain("outer");
  }

  @Test
  void noHookEverBlocksOrBreaksTheHost() throws IOException {
    User hooked = ann.with("CLAUDE_PID", "7");
    for (List<String> line :
        List.of(
            List.of("hook"),
            List.of("hook", "--what"),
            List.of("hook", "claude"),
            List.of("hook", "claude", "wait"))) {
      assertThat(hooked.feed("{bad".getBytes(), line.toArray(String[]::new)).exited(0).out())
          .isEmpty();
    }

    Path socket = ann.folder().resolve("hung");
    Path links = Files.createDirectories(ann.folder().resolve(".cache/rollcall/links"));
    Files.createSymbolicLink(links.resolve("claude-7"), socket);
    try (ServerSocketChannel hung = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      hung.bind(UnixDomainSocketAddress.of(socket));
      assertThat(hooked.feed("{}".getBytes(), "hook", "claude")).isEqualTo(new Result(0, "", ""));
    }
  }
}
