package dev.rollcall.tools.hosts.pi;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HostFolders;
import dev.rollcall.tools.hosts.common.PluginHost;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** pi: an extension, with a server for each session. */
public final class Pi implements PluginHost {
  @Override
  public String name() {
    return "pi";
  }

  @Override
  public Path folder(Context context) {
    return HostFolders.of(context, "PI_CODING_AGENT_DIR", ".pi/agent");
  }

  @Override
  public PluginFiles plugin(Context context) {
    return new PluginFiles(
        folder(context),
        Map.of(
            "extensions/rollcall/index.js",
            "pi/extension.js",
            "extensions/rollcall/link.js",
            PluginFiles.LINK));
  }

  @Override
  public String nextStep() {
    return "Start pi again to use it.";
  }

  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return link == null ? RunningHost.UNKNOWN : new Running(name(), link, false, null);
  }
}
