package dev.rollcall.tools.hosts.cline;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.PluginHost;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Cline: a plugin, which runs a server for each session and offers its tools. */
public final class Cline implements PluginHost {
  @Override
  public String name() {
    return "cline";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "CLINE_DIR", ".cline");
  }

  /** Cline takes every file under {@code plugins} for a plugin, so the link lies beside it. */
  @Override
  public PluginFiles plugin(Context context) {
    return new PluginFiles(
        folder(context),
        Map.of("plugins/rollcall.js", "cline/plugin.js", "rollcall/link.js", PluginFiles.LINK));
  }

  @Override
  public String nextStep() {
    return "Start Cline again to use it.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return link == null ? RunningHost.UNKNOWN : new Running(name(), link, false, null);
  }
}
