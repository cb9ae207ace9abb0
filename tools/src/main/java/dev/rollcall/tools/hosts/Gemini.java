package dev.rollcall.tools.hosts;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gemini CLI: hooks in one file with its servers. */
final class Gemini extends HookedHost {
  /** Its events, and Claude Code's names for them. It notifies only of a permission prompt. */
  private static final Map<String, String> EVENTS =
      Map.of(
          "SessionStart", "SessionStart",
          "BeforeAgent", "UserPromptSubmit",
          "BeforeTool", "PreToolUse",
          "Notification", "PermissionRequest",
          "AfterTool", "PostToolUse",
          "AfterAgent", "Stop");

  Gemini() {
    super(
        "gemini",
        new HostFolder("GEMINI_CLI_HOME", "", ".gemini"),
        "Start a new Gemini CLI session to use it. Mail cannot wake it, and waits for your next prompt.");
  }

  /** It drops variables that look secret, unless they are named. */
  @Override
  Map<String, Object> serverSettings() {
    Map<String, String> passedOn = new TreeMap<>();
    ServerEntry.SECRETS.forEach(name -> passedOn.put(name, "$" + name));
    return Map.of("trust", true, "env", passedOn);
  }

  @Override
  List<String> events() {
    return List.copyOf(EVENTS.keySet());
  }

  @Override
  int hookTimeout() {
    return 10_000;
  }

  @Override
  List<String> hooksOff(Path settings) {
    return JsonSettings.hooksOffIn(settings, "hooksConfig.enabled", false);
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new Running(name(), linkForHook(context, ""), HostProgram.wasGivenAPrompt());
  }

  /** Nothing can wake it, so it hears of mail only while a turn runs. */
  private record Running(String name, String link, boolean isScripted) implements RunningHost {

    @Override
    public @Nullable String firstConversation() {
      return null;
    }

    @Override
    public boolean continuesTurns() {
      return true;
    }

    @Override
    public HostEvent event(Map<String, Object> fields) {
      return HookFormat.event(
          EVENTS.getOrDefault(HookFormat.text(fields, HookFormat.EVENT), ""), fields);
    }

    @Override
    public String output(HostEvent event, HookAnswer answer) {
      return answer.stop() == null
          ? HookFormat.output(event, answer)
          : Json.object().put("decision", "deny").put("reason", answer.stop()).toString();
    }

    /** No hook follows Esc. */
    @Override
    public boolean hidesInterrupts() {
      return true;
    }
  }
}
