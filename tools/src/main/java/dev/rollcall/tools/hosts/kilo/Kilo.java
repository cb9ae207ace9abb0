package dev.rollcall.tools.hosts.kilo;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.PluginHost;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Kilo is a fork of opencode 1.x, and takes the same plugin. */
public final class Kilo implements PluginHost {
  @Override
  public String name() {
    return "kilo";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "XDG_CONFIG_HOME", ".config").resolve(name());
  }

  @Override
  public PluginFiles plugin(Context context) {
    return new PluginFiles(
        folder(context),
        Map.of(
            "plugins/rollcall.js",
            "opencode/plugin1.js",
            "plugins/rollcall/link.js",
            PluginFiles.LINK));
  }

  @Override
  public String nextStep() {
    return "Start Kilo again to use it.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return link == null ? RunningHost.UNKNOWN : new Running(name(), link, true, null);
  }
}
