package dev.rollcall.tools.hosts;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Session;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The server as the opencode adapter uses it. */
@Timeout(180)
class PluginHostTest {
  private final Sandbox sandbox = Sandbox.inProcess();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);
  private User ann;
  private McpHost opencode;

  @BeforeEach
  void start() {
    ann = bob.peer("ann");
    opencode = new McpHost(ann.start("mcp", "--host", "opencode", "--link", "folder"), "opencode");
  }

  @Test
  void eachConversationHasItsOwnEntryMailAndWakes() throws IOException {
    report("SessionStart", "ses_a");
    report("SessionStart", "ses_b");
    bob.awaitSessions("ann", "ses_a", "ses_b");

    try (SocketChannel terminal = dial("ses_b", "attend", Map.of("session_id", "ses_b"))) {
      bob.deliver("ann#ses_b", "for b");
      assertThat(line(terminal)).contains("receive_messages");
      assertThat(opencode.ok("receive_messages", "_conversation", "ses_a"))
          .isEqualTo("No new messages.");
      assertThat(
              opencode
                  .call("receive_messages", Map.of("ai.opencode/sessionID", "ses_b"))
                  .toString())
          .contains("for b");

      report("SessionEnd", "ses_a");
      bob.awaitSessions("ann", "ses_b");
    }
  }

  @Test
  void aConversationThatThePersonLeftIsUnlistedOnceItsTurnIsOver() throws IOException {
    report("TurnStart", "ses_busy");
    dial("folder", "attend", Map.of("session_id", "ses_busy")).close();
    dial("folder", "attend", Map.of("session_id", "ses_idle")).close();
    bob.awaitSessions("ann", "ses_busy", "ses_idle");

    awaitAsTimePasses("ses_busy");
    report("Stop", "ses_busy");
    awaitAsTimePasses();
  }

  private void awaitAsTimePasses(String... listed) {
    eventually(
        () -> {
          sandbox.clock().advance(Duration.ofMillis(100));
          assertThat(bob.sessionsOf("ann")).extracting(Session::sessionId).containsExactly(listed);
        });
  }

  private void report(String event, String session) throws IOException {
    try (SocketChannel server =
        dial("folder", "report", Map.of("hook_event_name", event, "session_id", session))) {
      assertThat(line(server)).isEqualTo("{}");
    }
  }

  private SocketChannel dial(String name, String verb, Object event) throws IOException {
    Path link = ann.folder().resolve(".cache/rollcall/links/" + name);
    SocketChannel server =
        SocketChannel.open(UnixDomainSocketAddress.of(Files.readSymbolicLink(link)));
    server.write(ByteBuffer.wrap((verb + "\n" + Json.string(event)).getBytes(UTF_8)));
    return server;
  }

  private static String line(SocketChannel server) throws IOException {
    return new BufferedReader(Channels.newReader(server, UTF_8)).readLine();
  }
}
