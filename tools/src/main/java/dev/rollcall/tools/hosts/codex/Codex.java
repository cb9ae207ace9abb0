package dev.rollcall.tools.hosts.codex;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.Host;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.HookTable;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Codex: a server in {@code config.toml}, and hooks that call each thread's own server. */
public final class Codex implements Host {
  /** Codex gives a server only the variables that are named for it. */
  private static final List<String> VARIABLES =
      List.of(
          "ROLLCALL_HOME",
          "ROLLCALL_URL",
          "ROLLCALL_SESSION",
          "ROLLCALL_PROJECT",
          "ROLLCALL_AGENT",
          "ROLLCALL_WAKE_BUDGET",
          "ROLLCALL_JAVA_OPTS",
          "JAVA_HOME",
          "CODEX_HOME",
          "XDG_CONFIG_HOME",
          "XDG_DATA_HOME",
          "XDG_STATE_HOME",
          "XDG_CACHE_HOME",
          "NO_PROXY",
          "no_proxy");

  /** Each event, and the fields of it that the server needs. */
  private static final Map<String, List<String>> EVENTS =
      Map.of(
          "SessionStart", List.of("source"),
          "UserPromptSubmit", List.of("prompt"),
          "PreToolUse", List.of("tool_name", "tool_input", "cwd"),
          "PermissionRequest", List.of("tool_name"),
          "PostToolUse", List.of(),
          "Stop", List.of(),
          "Interrupt", List.of());

  @Override
  public String name() {
    return "codex";
  }

  @Override
  public String clientName() {
    return "codex-mcp-client";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "CODEX_HOME", ".codex");
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new RunningCodex(context, config(context));
  }

  @Override
  public List<FileChange> install(Context context) throws IOException {
    CodexConfig config = new CodexConfig(config(context));
    config.putServer(
        new Launcher(context),
        Stream.concat(VARIABLES.stream(), ServerEntry.SECRETS.stream()).toList());
    config.unloadDetachedThreads();
    Map<String, List<ObjectNode>> hooks = new HashMap<>();
    EVENTS.forEach((event, fields) -> hooks.put(event, List.of(handler(event, fields))));
    return changes(context, config, hooks);
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    CodexConfig config = new CodexConfig(config(context));
    config.removeOurs();
    return changes(context, config, Map.of());
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    return new CodexConfig(config(context)).serverCommand();
  }

  @Override
  public List<String> obstacles(Context context) throws IOException {
    return new CodexConfig(config(context)).hooksOff();
  }

  @Override
  public String nextStep() {
    return "Start Codex and trust the new hooks when it asks. A thread is listed from its first"
        + " prompt.";
  }

  private Path config(Context context) {
    return folder(context).resolve("config.toml");
  }

  private List<FileChange> changes(
      Context context, CodexConfig config, Map<String, List<ObjectNode>> hooks) throws IOException {
    JsonSettings settings = JsonSettings.plain(folder(context).resolve("hooks.json"));
    new HookTable(settings, handler -> isOurs(handler) ? "" : null).set(hooks);
    List<FileChange> changes = new ArrayList<>(config.changes());
    changes.addAll(settings.changes());
    return changes;
  }

  private static ObjectNode handler(String event, List<String> fields) {
    ObjectNode handler = Json.object().put("type", "mcp_tool").put("server", ServerEntry.NAME);
    handler.put("tool", RunningCodex.HOOK_TOOL).put("timeout", 3);
    ObjectNode input = handler.putObject("input").put("hook_event_name", event);
    input.put("session_id", "${session_id}");
    fields.forEach(field -> input.put(field, "${" + field + "}"));
    return handler;
  }

  private static boolean isOurs(JsonNode handler) {
    return handler.path("server").asText().equals(ServerEntry.NAME)
        && handler.path("tool").asText().equals(RunningCodex.HOOK_TOOL);
  }
}
