package dev.rollcall.tools.hosts.claude;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.Host;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.Change;
import dev.rollcall.tools.hosts.settings.HookTable;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Claude Code: a server in {@code .claude.json}; hooks and an approval in its settings. */
public final class ClaudeCode implements Host {
  private static final String SERVERS = "mcpServers";
  private static final String OUR_TOOLS = "mcp__" + SERVER;
  private static final int WAITER_SECONDS = 7 * 24 * 3600;

  /** One word that names a Rollcall, bare or quoted. A longer command is the user's own. */
  private static final String OUR_HOOK =
      "(([^\\s;&|]*/)?rollcall|'([^']*'\\\\'')*[^']*/rollcall') hook claude";

  private static final List<String> EVENTS =
      List.of(
          "UserPromptSubmit",
          "PreToolUse",
          "PermissionRequest",
          "PostToolUse",
          "PostToolUseFailure",
          "Notification",
          "StopFailure");

  @Override
  public String name() {
    return "claude";
  }

  @Override
  public String clientName() {
    return "claude-code";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "CLAUDE_CONFIG_DIR", ".claude");
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new RunningClaude(context, folder(context));
  }

  /** A session's id changes with {@code /clear}, and its process does not. */
  @Override
  public String linkForHook(Context context) {
    return "claude-" + context.variable("CLAUDE_PID");
  }

  /** Under {@code claude -p}, a waiting hook would hold up the end of the run. */
  @Override
  public boolean letsHookWait(Context context) {
    return "1".equals(context.variable("CLAUDE_CODE_SESSION_ATTENDED"));
  }

  @Override
  public List<Change> install(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new HookTable(settings, handler -> isOurs(handler, context)).set(hooks(hookCommand(context)));
    ArrayNode allowed = settings.array(settings.object(settings.root(), "permissions"), "allow");
    if (allowed.valueStream().noneMatch(ClaudeCode::approvesOurTools)) {
      allowed.add(OUR_TOOLS);
      settings.edited("+ permissions.allow " + OUR_TOOLS + ", so that a woken agent can answer");
    }
    List<Change> changes = new ArrayList<>(addServer(context));
    changes.addAll(settings.changes());
    return changes;
  }

  @Override
  public List<Change> uninstall(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new HookTable(settings, handler -> isOurs(handler, context)).set(Map.of());
    JsonNode permissions = settings.root().path("permissions");
    if (permissions.path("allow") instanceof ArrayNode allowed
        && allowed.valueStream().anyMatch(ClaudeCode::approvesOurTools)) {
      allowed.removeIf(ClaudeCode::approvesOurTools);
      JsonSettings.prune(permissions, "allow");
      JsonSettings.prune(settings.root(), "permissions");
      settings.edited("- permissions.allow " + OUR_TOOLS);
    }
    List<Change> changes = new ArrayList<>(removeServer(context));
    changes.addAll(settings.changes());
    return changes;
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    JsonSettings state = state(context);
    return state.root().path(SERVERS).path(SERVER).path("command").asText();
  }

  @Override
  public String nextStep() {
    return "Start a new Claude Code session to use it.";
  }

  private JsonSettings settings(Context context) throws IOException {
    return new JsonSettings(folder(context).resolve("settings.json"));
  }

  /** The file that lists the servers. */
  private static JsonSettings state(Context context) throws IOException {
    return new JsonSettings(
        HostFolders.of(context, "CLAUDE_CONFIG_DIR", "").resolve(".claude.json"));
  }

  private static String hookCommand(Context context) {
    return "'" + context.launcher().toString().replace("'", "'\\''") + "' hook claude";
  }

  private static Map<String, List<ObjectNode>> hooks(String hookCommand) {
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
  private static boolean isOurs(JsonNode handler, Context context) {
    String command = handler.path("command").asText().replaceFirst(" (wait|end)$", "");
    return command.equals(hookCommand(context)) || command.matches(OUR_HOOK);
  }

  private static boolean approvesOurTools(JsonNode rule) {
    return rule.asText().equals(OUR_TOOLS);
  }

  private static List<Change> addServer(Context context) throws IOException {
    JsonSettings state = state(context);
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
    return throughClaude(context, state, listed ? List.of(removal(), add) : List.of(add));
  }

  private static List<Change> removeServer(Context context) throws IOException {
    JsonSettings state = state(context);
    if (state.root().path(SERVERS) instanceof ObjectNode servers
        && servers.remove(SERVER) != null) {
      JsonSettings.prune(state.root(), SERVERS);
      state.edited("- MCP server " + SERVER);
    }
    return throughClaude(context, state, List.of(removal()));
  }

  private static List<String> removal() {
    return List.of("remove", "-s", "user", SERVER);
  }

  /** Running sessions rewrite their state file, so Claude Code edits it where it is installed. */
  private static List<Change> throughClaude(
      Context context, JsonSettings state, List<List<String>> mcpCommands) throws IOException {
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
            HostProgram.run(context, line, Duration.ofSeconds(60));
          }
        };
    return List.of(new Change(direct.get(0).file(), direct.get(0).details(), run));
  }
}
