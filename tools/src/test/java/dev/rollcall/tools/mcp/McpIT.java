package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rollcall.client.Message;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Status;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.jackson2.JacksonMcpJsonMapper;
import io.modelcontextprotocol.json.schema.JsonSchemaValidator.ValidationResponse;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The server as a real process. */
class McpIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void theSdksClientTalksThroughItAndItsEndIsAGoodbye() {
    try (McpSyncClient client = sdkClient(bob.peer("ann").as("api"))) {
      assertThat(client.initialize().serverInfo().name()).isEqualTo("rollcall");
      assertThat(client.listTools().tools())
          .extracting(McpSchema.Tool::name)
          .contains(
              "discover",
              "send_message",
              "receive_messages",
              "message_status",
              "history",
              "set_summary");
      bob.awaitSessions("ann", "api");

      String id = bob.deliver("ann", "Grüße ✓");
      assertThat(call(client, "receive_messages", Map.of())).contains("| Grüße ✓");
      call(client, "send_message", Map.of("to", "bob", "text", "Danke ✓"));
      eventually(() -> assertThat(bob.status(id)).isEqualTo(Status.READ));
    }

    eventually(
        () ->
            assertThat(bob.received())
                .extracting(Message::kind)
                .containsExactly(Message.Kind.TEXT, Message.Kind.GOODBYE));
    assertThat(bob.sessionsOf("ann")).isEmpty();
  }

  @Test
  void itLeavesWhenItsHostIsKilledThoughThePipeStaysOpen() {
    // The pipe's writer is `cat`, which outlives the shell.
    Running host =
        bob.peer("ann")
            .as("api")
            .startProgram("bash", "-c", "exec 3<&0; { cat <&3; sleep 100; } | rollcall mcp; true");
    new McpHost(host, "some-editor");
    bob.awaitSessions("ann", "api");
    List<ProcessHandle> children = host.process().descendants().toList();
    ProcessHandle server =
        children.stream()
            .filter(p -> p.info().command().orElse("").endsWith("java"))
            .findAny()
            .orElseThrow();
    try {
      host.kill();

      bob.awaitSessions("ann");
      eventually(() -> assertThat(server.info().command()).isEmpty());
    } finally {
      children.stream().flatMap(ProcessHandle::descendants).forEach(ProcessHandle::destroyForcibly);
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void theLastHookUnlistsAServerThatWasKilled() throws IOException {
    Shop shop = new Shop(bob);
    User ann = shop.admit(bob.peer("ann")).with("CLAUDE_CODE_SESSION_ID", "one");
    McpHost host = new McpHost(ann.start("mcp"), "claude-code");
    bob.awaitSessions("ann", "one");
    host.ok("join_project", "project", "shop", "name", "api");
    host.server().kill();

    byte[] end = Json.bytes(Map.of("hook_event_name", "SessionEnd", "session_id", "one"));
    ann.with("CLAUDE_PID", "" + ProcessHandle.current().pid())
        .feed(end, "hook", "claude", "end")
        .exited(0);

    assertThat(bob.sessionsOf("ann")).isEmpty();
    assertThat(shop.agent("api").state()).isEqualTo(AgentInfo.State.OFFLINE);
    assertThat(ann.folder().resolve(".cache/rollcall/links")).isEmptyDirectory();
  }

  private static String call(McpSyncClient client, String tool, Map<String, Object> arguments) {
    McpSchema.CallToolResult result =
        client.callTool(new McpSchema.CallToolRequest(tool, arguments));
    assertThat(result.isError()).as("%s", result).isFalse();
    return ((McpSchema.TextContent) result.content().get(0)).text();
  }

  private static McpSyncClient sdkClient(User user) {
    List<String> arguments = new ArrayList<>(List.of("-i"));
    user.env().forEach((name, value) -> arguments.add(name + "=" + value));
    arguments.addAll(List.of(Checkout.shared().launcher().toString(), "mcp"));
    ServerParameters server = ServerParameters.builder("env").args(arguments).build();
    return McpClient.sync(
            new StdioClientTransport(server, new JacksonMcpJsonMapper(new ObjectMapper())))
        .jsonSchemaValidator((schema, value) -> ValidationResponse.asValid(null))
        .initializationTimeout(Running.PATIENCE)
        .requestTimeout(Running.PATIENCE)
        .build();
  }
}
