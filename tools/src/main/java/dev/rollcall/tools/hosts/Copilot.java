package dev.rollcall.tools.hosts;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copilot CLI: a server, a file of hooks, and an extension that wakes it. */
final class Copilot extends Host {
  private static final List<String> EVENTS =
      List.of(
          "SessionStart",
          "UserPromptSubmit",
          "PreToolUse",
          "PermissionRequest",
          "PostToolUse",
          "PostToolUseFailure",
          "Notification",
          "Stop");

  Copilot() {
    super(
        "copilot",
        new HostFolder("COPILOT_HOME", ".copilot"),
        "Start a new Copilot session to use it.");
  }

  @Override
  public List<FileChange> install(Context context) throws IOException {
    ServerEntry server = server(context);
    server.put(new Launcher(context), name(), Map.of("type", "local", "tools", List.of("*")));
    Map<String, List<ObjectNode>> handlers = hooks(context).reporting(EVENTS, 10);
    handlers.put("SessionEnd", List.of(hooks(context).handler("end", 10)));
    // A hook that fails, as it does once Rollcall is removed, would deny every tool.
    handlers.values().stream()
        .flatMap(List::stream)
        .forEach(handler -> handler.put("command", handler.path("command").asText() + " || true"));
    JsonSettings hooks = hookFile(context);
    hooks.root().put("version", 1);
    hooks(context).set(hooks, handlers);
    return changes(server, hooks, extension(context).install(new Launcher(context), name()));
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    ServerEntry server = server(context);
    server.remove();
    JsonSettings hooks = hookFile(context);
    hooks(context).set(hooks, Map.of());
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
  public RunningHost running(Context context, @Nullable String link) {
    String session = context.variable("COPILOT_AGENT_SESSION_ID");
    return session == null
        ? RunningHost.UNKNOWN
        : new Running(name(), session, HostProgram.wasGivenAPrompt());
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

  /** One session of Copilot CLI. Our extension brings its wakes, where extensions run. */
  private record Running(String name, String session, boolean isScripted) implements RunningHost {

    /** After {@code /clear} we start before the old session ends, and would miss its mail. */
    @Override
    public @Nullable String firstConversation() {
      return null;
    }

    @Override
    public String link() {
      return "copilot-" + session;
    }

    @Override
    public boolean continuesTurns() {
      return true;
    }

    @Override
    public boolean killsAtTheEnd() {
      return true;
    }

    @Override
    public HostEvent event(Map<String, Object> fields) {
      if (HookFormat.text(fields, "notification_type").equals("permission_prompt")) {
        return new HostEvent(Kind.INPUT_ASKED, session);
      }
      // This comes for approved tools too, so it does not mean that the person is asked.
      if (HookFormat.text(fields, "hookName").equals("permissionRequest")) {
        return new HostEvent(Kind.OTHER, session, HookFormat.text(fields, "toolName"), false);
      }
      HostEvent event = HookFormat.event(fields);
      // In an editor, a session is said to be complete after each of its turns.
      boolean goesOn = HookFormat.text(fields, "reason").equals("complete") && !isScripted;
      Kind kind = goesOn ? Kind.OTHER : event.kind();
      // A sub-agent has a session id of its own.
      return new HostEvent(kind, session, event.detail(), event.fromSubagent(), event.edits());
    }

    @Override
    public String output(HostEvent event, HookAnswer answer) {
      if (answer.forPerson() != null) {
        return Json.object().put("type", "progress").put("message", answer.forPerson()) + "\n{}";
      }
      // No setting approves a server's tools in every folder, and a woken agent has nobody to ask.
      if (event.kind() == Kind.OTHER && event.detail().matches("rollcall[-/][a-z_]+")) {
        return Json.object().put("behavior", "allow").toString();
      }
      return answer.forAgent() == null || event.kind().endsTurn()
          ? HookFormat.output(event, answer)
          : Json.object().put("additionalContext", answer.forAgent()).toString();
    }

    /** Only the extension reports Esc. */
    @Override
    public boolean hidesInterrupts() {
      return true;
    }
  }
}
