package dev.rollcall.tools.install;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.host.HostFolders;
import dev.rollcall.tools.host.HostProgram;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Claude Code: a server in {@code .claude.json}; hooks and an approval in its settings. */
final class ClaudeSetup implements Setup {
  private static final String SERVERS = "mcpServers";
  private static final String OUR_TOOLS = "mcp__" + SERVER;
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final int WAITER_SECONDS = 7 * 24 * 3600;

  /** One word that names a Rollcall, bare or quoted. A longer command is the user's own. */
  private static final Pattern OUR_HOOK =
      Pattern.compile("(([^\\s;&|]*/)?rollcall|'([^']*'\\\\'')*[^']*/rollcall') hook claude");

  private static final List<String> EVENTS =
      List.of(
          "UserPromptSubmit",
          "PreToolUse",
          "PermissionRequest",
          "PostToolUse",
          "PostToolUseFailure",
          "Notification",
          "StopFailure");

  private final Context context;
  private final String hookCommand;

  ClaudeSetup(Context context) {
    this.context = context;
    hookCommand = "'" + context.launcher().toString().replace("'", "'\\''") + "' hook claude";
  }

  @Override
  public List<Change> install() throws IOException {
    JsonSettings settings = settings();
    new HookTable(settings, this::isOurs).set(hooks());
    ArrayNode allowed = settings.array(settings.object(settings.root(), "permissions"), "allow");
    if (allowed.valueStream().noneMatch(ClaudeSetup::approvesOurTools)) {
      allowed.add(OUR_TOOLS);
      settings.edited("+ permissions.allow " + OUR_TOOLS + ", so that a woken agent can answer");
    }
    List<Change> changes = new ArrayList<>(addServer());
    changes.addAll(settings.changes());
    return changes;
  }

  @Override
  public List<Change> uninstall() throws IOException {
    JsonSettings settings = settings();
    new HookTable(settings, this::isOurs).set(Map.of());
    JsonNode permissions = settings.root().path("permissions");
    if (permissions.path("allow") instanceof ArrayNode allowed
        && allowed.valueStream().anyMatch(ClaudeSetup::approvesOurTools)) {
      allowed.removeIf(ClaudeSetup::approvesOurTools);
      JsonSettings.prune(permissions, "allow");
      JsonSettings.prune(settings.root(), "permissions");
      settings.edited("- permissions.allow " + OUR_TOOLS);
    }
    List<Change> changes = new ArrayList<>(removeServer());
    changes.addAll(settings.changes());
    return changes;
  }

  @Override
  public String installedLauncher() throws IOException {
    JsonSettings state = new JsonSettings(HostFolders.claudeState(context));
    return state.root().path(SERVERS).path(SERVER).path("command").asText();
  }

  @Override
  public String nextStep() {
    return "Start a new Claude Code session to use it.";
  }

  private JsonSettings settings() throws IOException {
    return new JsonSettings(HostFolders.claude(context).resolve("settings.json"));
  }

  private Map<String, List<ObjectNode>> hooks() {
    ObjectNode report = handler(hookCommand, 10);
    ObjectNode waiter = handler(hookCommand + " wait", WAITER_SECONDS).put("asyncRewake", true);
    Map<String, List<ObjectNode>> hooks = new HashMap<>();
    EVENTS.forEach(event -> hooks.put(event, List.of(report)));
    hooks.put("SessionStart", List.of(report, waiter));
    hooks.put("Stop", List.of(report, waiter));
    hooks.put("SessionEnd", List.of(handler(hookCommand + " end", 10)));
    return hooks;
  }

  private static ObjectNode handler(String command, int timeoutSeconds) {
    return Json.object()
        .put("type", "command")
        .put("command", command)
        .put("timeout", timeoutSeconds);
  }

  /** Also those of a Rollcall that was installed somewhere else. */
  private boolean isOurs(JsonNode handler) {
    String command = handler.path("command").asText().replaceFirst(" (wait|end)$", "");
    return command.equals(hookCommand) || OUR_HOOK.matcher(command).matches();
  }

  private static boolean approvesOurTools(JsonNode rule) {
    return rule.asText().equals(OUR_TOOLS);
  }

  private List<Change> addServer() throws IOException {
    JsonSettings state = new JsonSettings(HostFolders.claudeState(context));
    ObjectNode servers = state.object(state.root(), SERVERS);
    boolean listed = servers.has(SERVER);
    ObjectNode server = state.object(servers, SERVER);
    ObjectNode before = server.deepCopy();
    server.put("type", "stdio").put("command", context.launcher().toString());
    if (!server.path("args").path(0).asText().equals("mcp")) {
      server.putArray("args").add("mcp").add("--host").add("claude");
    }
    if (!server.equals(before)) {
      state.edited("+ MCP server " + SERVER + ": " + context.launcher() + " mcp");
    }
    List<String> add = List.of("add-json", "-s", "user", SERVER, server.toString());
    return throughClaude(state, listed ? List.of(removal(), add) : List.of(add));
  }

  private List<Change> removeServer() throws IOException {
    JsonSettings state = new JsonSettings(HostFolders.claudeState(context));
    if (state.root().path(SERVERS) instanceof ObjectNode servers
        && servers.remove(SERVER) != null) {
      JsonSettings.prune(state.root(), SERVERS);
      state.edited("- MCP server " + SERVER);
    }
    return throughClaude(state, List.of(removal()));
  }

  private static List<String> removal() {
    return List.of("remove", "-s", "user", SERVER);
  }

  /** Running sessions rewrite their state file, so Claude Code edits it where it is installed. */
  private List<Change> throughClaude(JsonSettings state, List<List<String>> mcpCommands)
      throws IOException {
    List<Change> direct = state.changes();
    Optional<Path> claude = HostProgram.onPath(context, "claude");
    if (direct.isEmpty() || claude.isEmpty()) {
      return direct;
    }
    Change.Step run =
        () -> {
          for (List<String> command : mcpCommands) {
            List<String> line = new ArrayList<>(List.of(claude.get().toString(), "mcp"));
            line.addAll(command);
            HostProgram.run(context, line, PATIENCE);
          }
        };
    return List.of(new Change(direct.get(0).file(), direct.get(0).details(), run));
  }
}
