package dev.rollcall.tools.hosts.qwen;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookedHost;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Qwen Code: Claude Code's hooks, in one file with its servers. */
public final class QwenCode implements HookedHost {
  @Override
  public String name() {
    return "qwen";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "QWEN_HOME", ".qwen");
  }

  /** Without the second, the model would have to search for our tools. */
  @Override
  public Map<String, Object> serverSettings() {
    return Map.of("trust", true, "alwaysLoadTools", true);
  }

  @Override
  public List<String> events() {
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
  public int hookTimeout() {
    return 10;
  }

  @Override
  public List<String> hooksOff(Path settings) {
    return JsonSettings.hooksOffIn(settings, "disableAllHooks", true);
  }

  @Override
  public String nextStep() {
    return "Start a new Qwen Code session to use it.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new RunningQwen(
        name(), linkForHook(context, ""), context, HostProgram.wasGiven("-p", "--prompt"));
  }
}
