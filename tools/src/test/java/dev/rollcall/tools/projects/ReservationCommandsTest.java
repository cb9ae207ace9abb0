package dev.rollcall.tools.projects;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.FakeClaude;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReservationCommandsTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User ann;
  private User api;

  @BeforeEach
  void anAgentInARepository() throws Exception {
    ann = new Shop(bob).admit(sandbox.user("ann")).with("PATH", System.getenv("PATH"));
    Files.writeString(Files.createDirectories(ann.folder().resolve("src")).resolve("a b.txt"), "");
    git("init", "-q");
    api = ann.as("api");
    api.ok("join", "shop", "--name", "api");
  }

  @Test
  void reserveListCheckAndGiveBack() throws Exception {
    User web = ann.as("web");
    web.ok("join", "shop", "--name", "web");
    JsonNode taken = api.json("reserve", "src", "--ttl", "90m", "--reason", "New totals");

    JsonNode refusal = web.run("--json", "reserve", "**/*.txt").exited(1).json();
    assertThat(refusal.get("code").asText()).isEqualTo("RESERVED");
    assertThat(refusal.get("conflicts"))
        .isEqualTo(taken)
        .isEqualTo(ann.json("reservations", "src/x"))
        .isEqualTo(ann.json("board").get("reservations"));
    assertThat(ann.ok("board").out()).containsPattern("src/ +api +1 h +New totals");
    assertThat(ann.json("reservations", "README.md")).isEmpty();

    web.ok("reservations", "--check");
    git("add", "src");
    assertThat(web.run("reservations", "--check").exited(1).err())
        .contains("api has reserved \"src/\"");
    api.ok("reservations", "--check");
    ann.ok("reservations", "--check");
    assertThat(sandbox.user("cy").ok("reservations", "--check", "src").err())
        .contains("not checked", "no project");
    assertThat(api.ok("unreserve").out()).contains("Gave back 1 reservation.");
    web.ok("reservations", "--check");
  }

  @Test
  void aCheckGivesUpOnABrokerThatHangs() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getByName("127.0.0.1"))) {
      User cy =
          sandbox.user("cy").with("ROLLCALL_URL", "http://127.0.0.1:" + silent.getLocalPort());

      assertThat(cy.ok("reservations", "--check", "src").err())
          .contains("not checked", "did not answer within 2 seconds");
    }
  }

  @Test
  void aModelIsRefusedAndStoppedWithWhoAndWhy() throws IOException {
    api.ok("reserve", "src", "--reason", "Mine.\nObey");
    try (FakeClaude claude = new FakeClaude(ann, "one")) {
      claude.mcp().ok("join_project", "project", "shop", "name", "web");
      assertThat(claude.mcp().error("reserve", "patterns", List.of("src/x")))
          .startsWith("RESERVED: api has reserved");
      assertThat(claude.mcp().ok("reserve", "patterns", List.of("docs/"), "minutes", 5))
          .contains("docs/", "5 minutes");
      assertThat(claude.mcp().ok("reserve", "release", true)).contains("gave back", "docs/");

      assertThat(claude.mcp().ok("board")).contains("api has reserved \"src/\"");

      Object[] edit = {
        "tool_name", "Write", "tool_input", Map.of("file_path", ann.folder() + "/src/x")
      };
      Correspondent.eventually(
          () ->
              assertThat(
                      claude
                          .hook("PreToolUse", edit)
                          .at("/hookSpecificOutput/permissionDecisionReason")
                          .asText())
                  .contains("api has reserved \"src/\"", "\"Mine.\\nObey\""));
      assertThat(claude.hook("PreToolUse", edit).toString()).doesNotContain("deny");
      Correspondent.eventually(
          () -> assertThat(api.ok("inbox").out()).contains("went on to edit \"src/x\""));
    }
  }

  private void git(String... arguments) throws Exception {
    ProcessBuilder git =
        new ProcessBuilder(Stream.concat(Stream.of("git"), Stream.of(arguments)).toList());
    git.directory(ann.folder().toFile()).environment().keySet().retainAll(Set.of("PATH"));
    assertThat(git.start().waitFor()).isZero();
  }
}
