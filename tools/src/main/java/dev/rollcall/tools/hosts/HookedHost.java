package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A host with one {@code settings.json} for servers and hooks. Both are children of its process.
 */
abstract class HookedHost extends Host {
  HookedHost(String name, HostFolder folder, String nextStep) {
    super(name, folder, nextStep);
  }

  /** What our entry has besides its command. */
  abstract Map<String, Object> serverSettings();

  abstract List<String> events();

  /** Ten seconds, in the host's unit. */
  abstract int hookTimeout();

  /** Names the setting in this file that switches hooks off, if there is one. */
  abstract List<String> hooksOff(Path settings);

  @Override
  public List<FileChange> install(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new ServerEntry(settings).put(new Launcher(context), name(), serverSettings());
    hooks(context).set(settings, hooks(context).reporting(events(), hookTimeout()));
    return settings.changes();
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new ServerEntry(settings).remove();
    hooks(context).set(settings, Map.of());
    return settings.changes();
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    return new ServerEntry(settings(context)).command();
  }

  @Override
  public List<String> obstacles(Context context) throws IOException {
    List<String> obstacles = new ArrayList<>(hooks(context).missingPrograms(settings(context)));
    for (Path folder : List.of(folder(context), context.cwd().resolve("." + name()))) {
      obstacles.addAll(hooksOff(folder.resolve("settings.json")));
    }
    return obstacles.stream().distinct().toList();
  }

  @Override
  public String linkForHook(Context context, String inputStart) {
    return name() + "-" + HostProgram.pid();
  }

  private JsonSettings settings(Context context) throws IOException {
    return JsonSettings.commented(folder(context).resolve("settings.json"));
  }
}
