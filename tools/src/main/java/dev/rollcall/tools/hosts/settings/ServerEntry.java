package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Our entry under {@code mcpServers}, the form that most hosts share. */
public record ServerEntry(JsonSettings settings) {
  /** The name under which every host knows our server. */
  public static final String NAME = "rollcall";

  /** Variables that the server reads and that may hold a password, so that hosts withhold them. */
  public static final List<String> SECRETS =
      List.of(
          "ROLLCALL_BOT_TOKEN",
          "ROLLCALL_REPO_TOKEN",
          "HTTPS_PROXY",
          "https_proxy",
          "HTTP_PROXY",
          "http_proxy",
          "ALL_PROXY",
          "all_proxy");

  private static final String SERVERS = "mcpServers";

  /** A missing node if there is none. */
  public JsonNode get() {
    return settings.root().path(SERVERS).path(NAME);
  }

  public String command() {
    return get().path("command").asText();
  }

  /** Adds it or brings it up to date. What the person has set there goes before the defaults. */
  public void put(Launcher launcher, String host, Map<String, Object> defaults) {
    ObjectNode server = settings.object(settings.object(settings.root(), SERVERS), NAME);
    ObjectNode before = server.deepCopy();
    Json.parse(Json.string(new TreeMap<>(defaults))).forEachEntry(server::putIfAbsent);
    if (!launcher.keeps(command())) {
      server.put("command", launcher.path());
    }
    if (!server.path("args").path(0).asText().equals("mcp")) {
      server.putArray("args").add("mcp");
    }
    ArrayNode args = settings.array(server, "args");
    if (args.valueStream().noneMatch(arg -> arg.asText().startsWith("--host"))) {
      args.add("--host").add(host);
    }
    if (!server.equals(before)) {
      settings.edited("+ MCP server " + NAME + ": " + command() + " mcp");
    }
  }

  public void remove() {
    if (settings.root().path(SERVERS) instanceof ObjectNode servers
        && servers.remove(NAME) != null) {
      settings.prune(settings.root(), SERVERS);
      settings.edited("- MCP server " + NAME);
    }
  }
}
