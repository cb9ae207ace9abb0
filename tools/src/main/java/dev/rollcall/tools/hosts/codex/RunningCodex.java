package dev.rollcall.tools.hosts.codex;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Codex: a server for each thread, which hooks call as a tool and {@code codex queue} wakes. */
final class RunningCodex implements RunningHost {
  static final String HOOK_TOOL = "hook";

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Context context;
  private final Optional<Path> program;
  private final boolean underDaemon;
  private final boolean oneShot;
  private final long unloadMs;
  private volatile boolean interrupted;

  RunningCodex(Context context, Path config) {
    this.context = context;
    Optional<ProcessHandle.Info> parent = ProcessHandle.current().parent().map(ProcessHandle::info);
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
    return !meta.containsKey("callId") && event.conversation().equals(meta.get(conversationKey()));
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
