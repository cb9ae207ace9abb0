package dev.rollcall.tools.hosts.gemini;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookedHost;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gemini CLI: hooks in one file with its servers. */
public final class Gemini implements HookedHost {
  @Override
  public String name() {
    return "gemini";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "GEMINI_CLI_HOME", "").resolve(".gemini");
  }

  /** It drops variables that look secret, unless they are named. */
  @Override
  public Map<String, Object> serverSettings() {
    Map<String, String> passedOn = new TreeMap<>();
    ServerEntry.SECRETS.forEach(name -> passedOn.put(name, "$" + name));
    return Map.of("trust", true, "env", passedOn);
  }

  @Override
  public List<String> events() {
    return List.copyOf(RunningGemini.EVENTS.keySet());
  }

  @Override
  public int hookTimeout() {
    return 10_000;
  }

  @Override
  public List<String> hooksOff(Path settings) {
    return JsonSettings.hooksOffIn(settings, "hooksConfig.enabled", false);
  }

  @Override
  public String nextStep() {
    return "Start a new Gemini CLI session to use it. Mail cannot wake it, and waits for your next prompt.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return new RunningGemini(
        name(), linkForHook(context, ""), context.clock(), HostProgram.wasGiven("-p", "--prompt"));
  }
}
