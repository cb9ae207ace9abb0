package dev.rollcall.tools.hosts.common;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.settings.CommandHooks;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.HookTable;
import dev.rollcall.tools.hosts.settings.JsonSettings;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.ServerEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A host with one {@code settings.json} for servers and hooks. Both are children of its process.
 */
public interface HookedHost extends Host {
  /** What our entry has besides its command. */
  Map<String, Object> serverSettings();

  List<String> events();

  /** Ten seconds, in the host's unit. */
  int hookTimeout();

  /** Names the setting in this file that switches hooks off, if there is one. */
  List<String> hooksOff(Path settings);

  @Override
  default List<FileChange> install(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new ServerEntry(settings).put(new Launcher(context), name(), serverSettings());
    Map<String, List<ObjectNode>> handlers = new HashMap<>();
    events()
        .forEach(event -> handlers.put(event, List.of(hooks(context).handler("", hookTimeout()))));
    new HookTable(settings, hooks(context)).set(handlers);
    return settings.changes();
  }

  @Override
  default List<FileChange> uninstall(Context context) throws IOException {
    JsonSettings settings = settings(context);
    new ServerEntry(settings).remove();
    new HookTable(settings, hooks(context)).set(Map.of());
    return settings.changes();
  }

  @Override
  default String installedLauncher(Context context) throws IOException {
    return new ServerEntry(settings(context)).command();
  }

  @Override
  default List<String> obstacles(Context context) throws IOException {
    List<String> obstacles = new ArrayList<>(hooks(context).missingPrograms(settings(context)));
    for (Path folder : List.of(folder(context), context.cwd().resolve("." + name()))) {
      obstacles.addAll(hooksOff(folder.resolve("settings.json")));
    }
    return obstacles.stream().distinct().toList();
  }

  @Override
  default String linkForHook(Context context, String inputStart) {
    return name() + "-" + HostProgram.pid();
  }

  private JsonSettings settings(Context context) throws IOException {
    return JsonSettings.commented(folder(context).resolve("settings.json"));
  }

  private CommandHooks hooks(Context context) {
    return new CommandHooks(new Launcher(context), name());
  }
}
