package dev.rollcall.tools.hosts.opencode;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.PluginHost;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** opencode. Both lines are served at once, and so is an upgrade: 1.x loads no folders. */
public final class Opencode implements PluginHost {
  @Override
  public String name() {
    return "opencode";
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
            "plugins/rollcall-1x.js",
            "opencode/plugin1.js",
            "plugins/rollcall/index.js",
            "opencode/plugin2.js",
            "plugins/rollcall/tui.js",
            "opencode/plugin2-tui.js",
            "plugins/rollcall/link.js",
            PluginFiles.LINK));
  }

  @Override
  public String nextStep() {
    return "Start opencode again to use it (2.x: `opencode service restart`).";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return link == null
        ? RunningHost.UNKNOWN
        : new Running(name(), link, true, "ai.opencode/sessionID");
  }
}
