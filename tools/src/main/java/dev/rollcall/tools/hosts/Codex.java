package dev.rollcall.tools.hosts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.HookTable;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Codex: a server in {@code config.toml}, and hooks that call each thread's own server. */
final class Codex extends Host {
  private static final String HOOK_TOOL = "hook";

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

  Codex() {
    super(
        "codex",
        new HostFolder("CODEX_HOME", ".codex"),
        "Start Codex and trust the new hooks when it asks. A thread is listed from its first"
            + " prompt.");
  }

  @Override
  String clientName() {
    return "codex-mcp-client";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new Running(context, config(context));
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
    handler.put("tool", HOOK_TOOL).put("timeout", 3);
    ObjectNode input = handler.putObject("input").put("hook_event_name", event);
    input.put("session_id", "${session_id}");
    fields.forEach(field -> input.put(field, "${" + field + "}"));
    return handler;
  }

  private static boolean isOurs(JsonNode handler) {
    return handler.path("server").asText().equals(ServerEntry.NAME)
        && handler.path("tool").asText().equals(HOOK_TOOL);
  }

  /** It runs a server for each thread, which hooks call as a tool and {@code codex queue} wakes. */
  private static final class Running implements RunningHost {

    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final Context context;
    private final Optional<Path> program;
    private final boolean underDaemon;
    private final boolean oneShot;
    private final long unloadMs;
    private volatile boolean interrupted;

    Running(Context context, Path config) {
      this.context = context;
      Optional<ProcessHandle.Info> parent =
          ProcessHandle.current().parent().map(ProcessHandle::info);
      List<String> arguments =
          parent.flatMap(ProcessHandle.Info::arguments).map(List::of).orElse(List.of());
      program =
          parent
              .flatMap(ProcessHandle.Info::command)
              .map(Path::of)
              .filter(command -> command.endsWith("codex"))
              .or(() -> HostProgram.onPath(context, "codex"));
      underDaemon = arguments.contains("--managed-daemon");
      oneShot = arguments.contains("exec") || arguments.contains("e");
      unloadMs = underDaemon ? 1000 * unloadSeconds(config) : 0;
    }

    @Override
    public String name() {
      return "codex";
    }

    @Override
    public boolean isScripted() {
      return oneShot;
    }

    @Override
    public boolean runsOneTurn() {
      return oneShot;
    }

    @Override
    public @Nullable String firstConversation() {
      return null;
    }

    @Override
    public boolean sharesEnvironment() {
      return underDaemon;
    }

    @Override
    public boolean continuesTurns() {
      return true;
    }

    @Override
    public String conversationKey() {
      return "threadId";
    }

    @Override
    public String hookTool() {
      return HOOK_TOOL;
    }

    /** A model's calls have an id. A subagent's hooks name the session that it works for. */
    @Override
    public boolean isOwnHook(HostEvent event, Map<String, Object> meta) {
      return !meta.containsKey("callId")
          && event.conversation().equals(meta.get(conversationKey()));
    }

    /** After Esc, Codex holds its queue until the person's next prompt. */
    @Override
    public void saw(HostEvent event) {
      if (event.kind() == Kind.TURN_ABORTED || event.kind() == Kind.OPERATOR_PROMPT) {
        interrupted = event.kind() == Kind.TURN_ABORTED;
      }
    }

    @Override
    public @Nullable Waker waker(String thread) {
      if (interrupted || oneShot || program.isEmpty()) {
        return null;
      }
      return new Waker() {
        @Override
        public void wake(String notice) throws IOException, InterruptedException {
          String codex = program.orElseThrow().toString();
          HostProgram.run(
              context, List.of(codex, "queue", "--thread", thread, "--message", notice), PATIENCE);
        }

        /** If the person has left the thread, it is unloaded by then, and this server with it. */
        @Override
        public long delayMs() {
          return unloadMs == 0 ? 0 : unloadMs + 3000;
        }
      };
    }

    private static long unloadSeconds(Path config) {
      try {
        return new CodexConfig(config).unloadSeconds();
      } catch (IOException | RollcallException unreadable) {
        return CodexConfig.DEFAULT_UNLOAD_SECONDS;
      }
    }
  }
}
