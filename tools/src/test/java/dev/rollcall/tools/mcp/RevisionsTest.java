package dev.rollcall.tools.mcp;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.testing.McpHost;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What MCP's revisions ask of a server on stdio. */
class RevisionsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User ann = sandbox.user("ann");

  @Test
  void aClientWithNoHandshakeIsAnsweredAtOnceAndCanFallBack() {
    String lines =
        """
        {"jsonrpc":"2.0","id":1,"method":"server/discover","params":{}}
        {"jsonrpc":"2.0","id":2,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}
        {"jsonrpc":"2.0","id":3,"method":"ping"}
        {oops
        {"jsonrpc":"2.0","id":4,"method":"initialize","params":{"protocolVersion":"2026-07-28","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}
        """;

    List<JsonNode> replies = ann.feed(lines.getBytes(UTF_8), "mcp").exited(0).jsonLines();

    for (JsonNode refusal : replies.subList(0, 2)) {
      assertThat(refusal.at("/error/code").asInt()).isEqualTo(-32601);
      assertThat(refusal.at("/error/message").asText()).contains("2024-11-05", "2025-11-25");
    }
    assertThat(replies.get(2).get("result").toString()).isEqualTo("{}");
    assertThat(replies.get(3).fieldNames()).toIterable().containsExactly("jsonrpc", "error");
    assertThat(replies.get(4).at("/result/protocolVersion").asText()).isEqualTo("2025-11-25");
  }

  @Test
  void toolsThatOnlyReadSaySoAndAnIgnoredArgumentIsNamedInTheResult() {
    McpHost host = McpHost.plain(ann);
    assertThat(host.request("tools/list", Map.of()).get("tools"))
        .filteredOn(tool -> tool.at("/annotations/readOnlyHint").asBoolean())
        .extracting(tool -> tool.get("name").asText())
        .contains("discover", "history")
        .doesNotContain("receive_messages", "send_message");
    assertThat(host.ok("history", "wait_for_previous", true))
        .contains("No messages.", "wait_for_previous");
  }

  @Test
  void aBatchIsAnsweredOnOneLine() {
    McpHost host = McpHost.plain(ann);

    host.write(
        """
        [{"jsonrpc":"2.0","id":"a","method":"ping"},\
        {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"gone"}},\
        {"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"history"}}]""");

    eventually(() -> assertThat(host.server().out()).endsWith("]\n"));
    JsonNode batch = Json.parse(host.server().out().lines().reduce((a, b) -> b).orElseThrow());
    assertThat(batch.findValuesAsText("id")).containsExactlyInAnyOrder("a", "b");
    assertThat(batch.toString()).contains("No messages.");
  }
}
