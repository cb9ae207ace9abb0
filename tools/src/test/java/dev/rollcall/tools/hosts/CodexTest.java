package dev.rollcall.tools.hosts;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CodexTest {
  private static final Map<String, Object> THREAD = Map.of("threadId", "t1");

  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private McpHost codex;
  private Path queue;

  @BeforeEach
  void start() throws IOException {
    Path program = sandbox.folder("bin").resolve("codex");
    Files.writeString(program, "#!/bin/sh\necho \"$@\" >> \"$HOME/queue\"\n");
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    User ann = bob.peer("ann").with("PATH", program.getParent().toString());
    queue = ann.folder().resolve("queue");
    codex = new McpHost(ann.start("mcp"), "codex-mcp-client");
  }

  @Test
  void aThreadIsListedOnlyOnceItsOwnHookHasBoundIt() {
    assertThat(McpHost.text(codex.call("discover", THREAD), false))
        .contains("t1", "Nobody can see it");
    hook(Map.of("threadId", "t1", "callId", "by the model"), "SessionStart");
    hook(Map.of("threadId", "a subagent"), "SessionStart");
    assertThat(bob.sessionsOf("ann")).isEmpty();

    hook(THREAD, "SessionStart");

    bob.awaitSessions("ann", "t1");
  }

  @Test
  void mailIsQueuedForAnIdleThreadButNotAfterEsc() {
    hook(THREAD, "UserPromptSubmit");
    hook(THREAD, "Interrupt");
    eventually(() -> assertThat(bob.sessionsOf("ann").get(0).wakeable()).isFalse());

    hook(THREAD, "UserPromptSubmit");
    hook(THREAD, "Stop");
    bob.deliver("ann", "hello");

    eventually(
        () ->
            assertThat(queue)
                .content()
                .startsWith("queue --thread t1 --message [Rollcall notice]"));
  }

  private void hook(Map<String, Object> meta, String event) {
    McpHost.text(codex.call("hook", meta, "hook_event_name", event, "session_id", "t1"), false);
  }
}
