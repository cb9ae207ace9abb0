package dev.rollcall.tools.hosts.copilot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.Host;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.CommandHooks;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.HookTable;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copilot CLI: a server, a file of hooks, and an extension that wakes it. */
public final class Copilot implements Host {
  private static final List<String> EVENTS =
      List.of(
          "SessionStart",
          "UserPromptSubmit",
          "PreToolUse",
          "PermissionRequest",
          "PostToolUse",
          "PostToolUseFailure",
          "Notification",
          "Stop",
          "SessionEnd");

  @Override
  public String name() {
    return "copilot";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "COPILOT_HOME", ".copilot");
  }

  @Override
  public List<FileChange> install(Context context) throws IOException {
    ServerEntry server = server(context);
    server.put(new Launcher(context), name(), Map.of("type", "local", "tools", List.of("*")));
    Map<String, List<ObjectNode>> handlers = new HashMap<>();
    for (String event : EVENTS) {
      ObjectNode handler = hooks(context).handler(event.equals("SessionEnd") ? "end" : "", 10);
      // A hook that fails, as it does once Rollcall is removed, would deny every tool.
      handlers.put(
          event, List.of(handler.put("command", handler.path("command").asText() + " || true")));
    }
    JsonSettings hooks = hookFile(context);
    hooks.root().put("version", 1);
    new HookTable(hooks, hooks(context)).set(handlers);
    return changes(server, hooks, extension(context).install(new Launcher(context), name()));
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    ServerEntry server = server(context);
    server.remove();
    JsonSettings hooks = hookFile(context);
    new HookTable(hooks, hooks(context)).set(Map.of());
    if (!hooks.root().has("hooks")) {
      hooks.root().remove("version");
    }
    return changes(server, hooks, extension(context).uninstall());
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    return server(context).command();
  }

  @Override
  public List<String> obstacles(Context context) throws IOException {
    Path settings = folder(context).resolve("settings.json");
    List<String> obstacles = new ArrayList<>(hooks(context).missingPrograms(hookFile(context)));
    obstacles.addAll(JsonSettings.hooksOffIn(settings, "disableAllHooks", true));
    if (!JsonSettings.commented(settings).root().path("experimental").asBoolean()) {
      obstacles.add(
          "Mail wakes Copilot only with its experimental features on. Start it once as `copilot --experimental`.");
    }
    return obstacles;
  }

  @Override
  public String nextStep() {
    return "Start a new Copilot session to use it.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    String session = context.variable("COPILOT_AGENT_SESSION_ID");
    return session == null
        ? RunningHost.UNKNOWN
        : new RunningCopilot(session, context.clock(), HostProgram.wasGiven("-p", "--prompt"));
  }

  /** Each session has a server of its own, and only the input says which session this is. */
  @Override
  public @Nullable String linkForHook(Context context, String inputStart) {
    for (String field : List.of("parent_agent_id", "session_id", "sessionId")) {
      Matcher id = Pattern.compile("\"" + field + "\":\"([\\w-]+)\"").matcher(inputStart);
      if (id.find()) {
        return "copilot-" + id.group(1);
      }
    }
    return null;
  }

  private ServerEntry server(Context context) throws IOException {
    return new ServerEntry(JsonSettings.commented(folder(context).resolve("mcp-config.json")));
  }

  private JsonSettings hookFile(Context context) throws IOException {
    return JsonSettings.commented(folder(context).resolve("hooks/rollcall.json"));
  }

  private CommandHooks hooks(Context context) {
    return new CommandHooks(new Launcher(context), name());
  }

  private PluginFiles extension(Context context) {
    return new PluginFiles(
        folder(context).resolve("extensions/rollcall"),
        Map.of("extension.mjs", "copilot/extension.js", "link.mjs", PluginFiles.LINK));
  }

  private static List<FileChange> changes(
      ServerEntry server, JsonSettings hooks, List<FileChange> extension) {
    return Stream.of(server.settings().changes(), hooks.changes(), extension)
        .flatMap(List::stream)
        .toList();
  }
}
