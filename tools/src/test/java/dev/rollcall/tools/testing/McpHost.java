package dev.rollcall.tools.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** The host's side of {@code rollcall mcp}, line by line. */
public final class McpHost {
  private final Running server;
  private final AtomicInteger ids = new AtomicInteger();

  /** Shakes hands with a server that was just started. */
  public McpHost(Running server, String clientName) {
    this.server = server;
    Map<String, Object> client = Map.of("name", clientName, "version", "1");
    request(
        "initialize",
        Map.of("protocolVersion", "2025-06-18", "capabilities", Map.of(), "clientInfo", client));
    write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}");
  }

  /** A host that Rollcall knows nothing of, with its session listed. */
  public static McpHost plain(User user) {
    McpHost host = new McpHost(user.start("mcp"), "some-editor");
    host.ok("history");
    return host;
  }

  public Running server() {
    return server;
  }

  /** The text of a call that must succeed. Arguments are names and values in turn. */
  public String ok(String tool, Object... arguments) {
    return text(call(tool, Map.of(), arguments), false);
  }

  /** The text of a call that must fail. */
  public String error(String tool, Object... arguments) {
    return text(call(tool, Map.of(), arguments), true);
  }

  public JsonNode call(String tool, Map<String, Object> meta, Object... arguments) {
    return request(
        "tools/call", Map.of("name", tool, "arguments", pairs(arguments), "_meta", meta));
  }

  public JsonNode request(String method, Map<String, Object> params) {
    int id = ids.incrementAndGet();
    write(Json.string(Map.of("jsonrpc", "2.0", "id", id, "method", method, "params", params)));
    JsonNode reply =
        await()
            .atMost(Running.PATIENCE)
            .pollInterval(Duration.ofMillis(3))
            .until(() -> replyTo(id), Objects::nonNull);
    assertThat(reply.has("result")).as("%s", reply).isTrue();
    return reply.get("result");
  }

  public synchronized void write(String line) {
    try {
      server.stdin().write((line + "\n").getBytes(UTF_8));
      server.stdin().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Closes the server's input, and waits for its end. */
  public Result hangUp() throws IOException {
    server.stdin().close();
    return server.finish().exited(0);
  }

  public static String text(JsonNode result, boolean isError) {
    assertThat(result.path("isError").asBoolean()).as("isError of %s", result).isEqualTo(isError);
    return result.at("/content/0/text").asText();
  }

  public static Map<String, Object> pairs(Object... namesAndValues) {
    Map<String, Object> map = new HashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      map.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return map;
  }

  private JsonNode replyTo(int id) {
    String out = server.out();
    int at = out.indexOf("{\"jsonrpc\":\"2.0\",\"id\":" + id + ",");
    int end = at < 0 ? -1 : out.indexOf('\n', at);
    assertThat(end >= 0 || server.isAlive()).as("The server ended: %s", server.err()).isTrue();
    return end < 0 ? null : Json.parse(out.substring(at, end));
  }
}
