package dev.rollcall.tools.hosts;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Qwen Code: Claude Code's hooks, in one file with its servers. */
final class QwenCode extends HookedHost {
  QwenCode() {
    super("qwen", new HostFolder("QWEN_HOME", ".qwen"), "Start a new Qwen Code session to use it.");
  }

  /** Without the second, the model would have to search for our tools. */
  @Override
  Map<String, Object> serverSettings() {
    return Map.of("trust", true, "alwaysLoadTools", true);
  }

  @Override
  List<String> events() {
    return List.of(
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PostToolUseFailure",
        "Notification",
        "Stop",
        "StopFailure");
  }

  @Override
  int hookTimeout() {
    return 10;
  }

  @Override
  List<String> hooksOff(Path settings) {
    return JsonSettings.hooksOffIn(settings, "disableAllHooks", true);
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new Running(name(), linkForHook(context, ""), context, HostProgram.wasGivenAPrompt());
  }

  /** It is woken through its inbox socket. */
  private record Running(String name, String link, Context context, boolean isScripted)
      implements RunningHost {
    @Override
    public @Nullable String firstConversation() {
      return context.variable("QWEN_CODE_SESSION_ID");
    }

    @Override
    public boolean continuesTurns() {
      return true;
    }

    /** The prompt hook also follows each tool result, and our own notice at the end of a turn. */
    @Override
    public HostEvent event(Map<String, Object> fields) {
      HostEvent event = HookFormat.event(fields);
      boolean typed = fields.containsKey("submitted_prompt");
      return event.kind() == Kind.OPERATOR_PROMPT && !typed ? event.as(Kind.TURN_STARTED) : event;
    }

    /** A script's socket would be that of the session that runs it. */
    @Override
    public @Nullable Waker waker(String conversation) {
      String socket = context.variable("QWEN_CODE_MESSAGING_SOCKET");
      return socket == null || isScripted ? null : notice -> post(socket, notice);
    }

    private void post(String socket, String notice) throws IOException {
      ObjectNode auth = Json.object().put("msgV", 1).put("type", "auth");
      auth.put("token", context.variable("QWEN_CODE_MESSAGING_TOKEN"));
      ObjectNode message = Json.object().put("msgV", 1).put("type", "user");
      message.put("msgId", UUID.randomUUID().toString());
      message.putObject("message").put("role", "user").put("content", notice);
      HostProgram.post(socket, auth, message);
    }
  }
}
