package dev.rollcall.tools.hosts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import dev.rollcall.tools.hosts.settings.CommandHooks;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import dev.rollcall.tools.system.ProcessId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Claude Code: a server in {@code .claude.json}; hooks and an approval in its settings. */
final class ClaudeCode extends Host {
  private static final String OUR_TOOLS = "mcp__" + ServerEntry.NAME;
  private static final List<String> REMOVE = List.of("remove", "-s", "user", ServerEntry.NAME);
  private static final int WAITER_SECONDS = 7 * 24 * 3600;

  private static final List<String> EVENTS =
      List.of(
          "UserPromptSubmit",
          "PreToolUse",
          "PermissionRequest",
          "PostToolUse",
          "PostToolUseFailure",
          "Notification",
          "StopFailure");

  ClaudeCode() {
    super(
        "claude",
        new HostFolder("CLAUDE_CONFIG_DIR", ".claude"),
        "Start a new Claude Code session to use it.");
  }

  @Override
  String clientName() {
    return "claude-code";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new Running(context, folder(context));
  }

  /** A session's id changes with {@code /clear}, and its process does not. */
  @Override
  public String linkForHook(Context context, String inputStart) {
    return "claude-" + context.variable("CLAUDE_PID");
  }

  /** Under {@code claude -p}, a waiting hook would hold up the end of the run. */
  @Override
  public boolean letsHookWait(Context context) {
    return "1".equals(context.variable("CLAUDE_CODE_SESSION_ATTENDED"));
  }

  @Override
  public List<FileChange> install(Context context) throws IOException {
    JsonSettings settings = settings(context);
    hooks(context).set(settings, handlers(hooks(context)));
    ArrayNode allowed = settings.array(settings.object(settings.root(), "permissions"), "allow");
    if (allowed.valueStream().noneMatch(ClaudeCode::approvesOurTools)) {
      allowed.add(OUR_TOOLS);
      settings.edited("+ permissions.allow " + OUR_TOOLS + ", so that a woken agent can answer");
    }
    ServerEntry server = server(context);
    boolean listed = !server.get().isMissingNode();
    server.put(new Launcher(context), name(), Map.of("type", "stdio"));
    List<String> add = List.of("add-json", "-s", "user", ServerEntry.NAME, server.get().toString());
    return changes(context, server, listed ? List.of(REMOVE, add) : List.of(add), settings);
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    JsonSettings settings = settings(context);
    hooks(context).set(settings, Map.of());
    JsonNode permissions = settings.root().path("permissions");
    if (permissions.path("allow") instanceof ArrayNode allowed
        && allowed.valueStream().anyMatch(ClaudeCode::approvesOurTools)) {
      allowed.removeIf(ClaudeCode::approvesOurTools);
      settings.prune(permissions, "allow");
      settings.prune(settings.root(), "permissions");
      settings.edited("- permissions.allow " + OUR_TOOLS);
    }
    ServerEntry server = server(context);
    server.remove();
    return changes(context, server, List.of(REMOVE), settings);
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    return server(context).command();
  }

  @Override
  public List<String> obstacles(Context context) throws IOException {
    List<String> obstacles = new ArrayList<>(hooks(context).missingPrograms(settings(context)));
    obstacles.addAll(
        JsonSettings.hooksOffIn(folder(context).resolve("settings.json"), "disableAllHooks", true));
    for (String name : List.of("settings.json", "settings.local.json")) {
      Path project = context.cwd().resolve(".claude").resolve(name);
      obstacles.addAll(JsonSettings.hooksOffIn(project, "disableAllHooks", true));
    }
    for (String folder : List.of("/etc/claude-code", "/Library/Application Support/ClaudeCode")) {
      Path managed = Path.of(folder, "managed-settings.json");
      obstacles.addAll(JsonSettings.hooksOffIn(managed, "disableAllHooks", true));
      obstacles.addAll(JsonSettings.hooksOffIn(managed, "allowManagedHooksOnly", true));
    }
    return obstacles.stream().distinct().toList();
  }

  private JsonSettings settings(Context context) throws IOException {
    return JsonSettings.plain(folder(context).resolve("settings.json"));
  }

  private static ServerEntry server(Context context) throws IOException {
    Path state = new HostFolder("CLAUDE_CONFIG_DIR", "", ".claude.json").path(context);
    return new ServerEntry(JsonSettings.plain(state));
  }

  private static Map<String, List<ObjectNode>> handlers(CommandHooks hooks) {
    ObjectNode report = hooks.handler("", 10);
    ObjectNode waiter = hooks.handler("wait", WAITER_SECONDS).put("asyncRewake", true);
    Map<String, List<ObjectNode>> handlers = hooks.reporting(EVENTS, 10);
    handlers.put("SessionStart", List.of(report, waiter));
    handlers.put("Stop", List.of(report, waiter));
    handlers.put("SessionEnd", List.of(hooks.handler("end", 10)));
    return handlers;
  }

  private static boolean approvesOurTools(JsonNode rule) {
    return rule.asText().equals(OUR_TOOLS);
  }

  /**
   * Running sessions rewrite their state file, so Claude Code edits it where it is installed. It
   * takes an entry as an argument, which every user can see, so one with variables is edited here.
   */
  private static List<FileChange> changes(
      Context context, ServerEntry server, List<List<String>> mcpCommands, JsonSettings settings) {
    Optional<Path> claude = HostProgram.onPath(context, "claude");
    FileChange.Step throughClaude =
        () -> {
          for (List<String> command : mcpCommands) {
            List<String> line = new ArrayList<>(List.of(claude.orElseThrow().toString(), "mcp"));
            line.addAll(command);
            HostProgram.run(context, line, Duration.ofSeconds(60));
          }
        };
    boolean hasVariables = !server.get().path("env").isEmpty();
    List<FileChange> changes = new ArrayList<>();
    for (FileChange direct : server.settings().changes()) {
      FileChange.Step step = claude.isEmpty() || hasVariables ? direct.step() : throughClaude;
      changes.add(new FileChange(direct.file(), direct.details(), direct.addition(), step));
    }
    changes.addAll(settings.changes());
    return changes;
  }

  /** It is woken through its inbox socket, or by a waiting hook where that does not work. */
  private static final class Running implements RunningHost {
    private final Context context;
    private final long pid = ProcessId.parentPid();
    private final Path status;
    private final @Nullable String inbox;
    private final AtomicLong posts = new AtomicLong();
    private volatile boolean inboxIsDoubtful;

    Running(Context context, Path folder) {
      status = folder.resolve("sessions/" + pid + ".json");
      this.context = context;
      inbox = context.variable("CLAUDE_CODE_MESSAGING_SOCKET");
    }

    @Override
    public String name() {
      return "claude";
    }

    @Override
    public boolean isScripted() {
      // `claude -p` is sdk-cli, and the Agent SDKs are sdk-py and sdk-ts.
      return context.env().getOrDefault("CLAUDE_CODE_ENTRYPOINT", "").startsWith("sdk-");
    }

    @Override
    public @Nullable String firstConversation() {
      String id = context.variable("CLAUDE_CODE_SESSION_ID");
      return id == null ? RunningHost.super.firstConversation() : id;
    }

    @Override
    public String link() {
      return "claude-" + pid;
    }

    @Override
    public boolean continuesTurns() {
      return true;
    }

    @Override
    public @Nullable Waker waker(String conversation) {
      String socket = inbox;
      return socket == null ? null : notice -> post(socket, notice);
    }

    /** Each finished turn offers another waiting hook, and each costs a process. */
    @Override
    public boolean wantsLinkWaker(int present) {
      return present == 0 && (inbox == null || inboxIsDoubtful);
    }

    @Override
    public void wakeWentUnheard() {
      inboxIsDoubtful = true;
    }

    /** No hook follows Esc, or an answered prompt. The session's status file shows both. */
    @Override
    public @Nullable Kind unreported(long sinceMs) {
      JsonNode session;
      try {
        session = Json.parse(Files.readAllBytes(status));
      } catch (IOException | RollcallException absentOrHalfWritten) {
        return null;
      }
      if (session.path("statusUpdatedAt").asLong() <= sinceMs) {
        return null;
      }
      return switch (session.path("status").asText()) {
        case "idle" -> Kind.TURN_ABORTED;
        case "busy" -> Kind.INPUT_GIVEN;
        default -> null;
      };
    }

    private void post(String socket, String notice) throws IOException {
      ObjectNode auth = Json.object().put("type", "auth");
      auth.put("token", context.variable("CLAUDE_CODE_MESSAGING_TOKEN"));
      ObjectNode message = Json.object().put("type", "user");
      // Claude Code drops a message that repeats the one before it.
      String numbered = notice + " (" + posts.incrementAndGet() + ")";
      message.putObject("message").put("role", "user").put("content", numbered);
      HostProgram.post(socket, auth, message);
    }
  }
}
