package dev.rollcall.tools.hosts;

import static dev.rollcall.tools.hosts.settings.PluginFiles.LINK;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A host that loads our JavaScript from a folder. The plugin registers the server, names the
 * conversations, reports their events and wakes them.
 */
final class PluginHost extends Host {
  /** Both lines are served at once, and so is an upgrade: 1.x loads no folders. */
  static final Host OPENCODE =
      new PluginHost(
          "opencode",
          new HostFolder("XDG_CONFIG_HOME", ".config", "opencode"),
          "Start opencode again to use it (2.x: `opencode service restart`).",
          new Sessions(true, "ai.opencode/sessionID"),
          Map.of(
              "plugins/rollcall-1x.js", "opencode/plugin1.js",
              "plugins/rollcall/index.js", "opencode/plugin2.js",
              "plugins/rollcall/tui.js", "opencode/plugin2-tui.js",
              "plugins/rollcall/link.js", LINK));

  /** A fork of opencode 1.x, which takes the same plugin. */
  static final Host KILO =
      new PluginHost(
          "kilo",
          new HostFolder("XDG_CONFIG_HOME", ".config", "kilo"),
          "Start Kilo again to use it.",
          Sessions.SHARE_A_SERVER,
          Map.of("plugins/rollcall.js", "opencode/plugin1.js", "plugins/rollcall/link.js", LINK));

  static final Host PI =
      new PluginHost(
          "pi",
          new HostFolder("PI_CODING_AGENT_DIR", ".pi/agent"),
          "Start pi again to use it.",
          Sessions.HAVE_A_SERVER_EACH,
          Map.of(
              "extensions/rollcall/index.js",
              "pi/extension.js",
              "extensions/rollcall/link.js",
              LINK));

  /** It takes every file under {@code plugins} for a plugin, so the link lies beside that. */
  static final Host CLINE =
      new PluginHost(
          "cline",
          new HostFolder("CLINE_DIR", ".cline"),
          "Start Cline again to use it.",
          Sessions.HAVE_A_SERVER_EACH,
          Map.of("plugins/rollcall.js", "cline/plugin.js", "rollcall/link.js", LINK));

  /** See the methods of these names in {@link RunningHost}. */
  private record Sessions(boolean holdsMany, @Nullable String conversationKey) {
    static final Sessions SHARE_A_SERVER = new Sessions(true, null);
    static final Sessions HAVE_A_SERVER_EACH = new Sessions(false, null);
  }

  private record Running(
      String name, String link, boolean holdsMany, @Nullable String conversationKey)
      implements RunningHost {
    @Override
    public @Nullable String firstConversation() {
      return null;
    }
  }

  private final Sessions sessions;
  private final Map<String, String> files;

  private PluginHost(
      String name,
      HostFolder folder,
      String nextStep,
      Sessions sessions,
      Map<String, String> files) {
    super(name, folder, nextStep);
    this.sessions = sessions;
    this.files = files;
  }

  @Override
  public List<FileChange> install(Context context) throws IOException {
    return plugin(context).install(new Launcher(context), name());
  }

  @Override
  public List<FileChange> uninstall(Context context) throws IOException {
    return plugin(context).uninstall();
  }

  @Override
  public String installedLauncher(Context context) throws IOException {
    return plugin(context).launcher();
  }

  /** Without a link, it was not our plugin that started this server. */
  @Override
  public RunningHost running(Context context, @Nullable String link) {
    return link == null
        ? RunningHost.UNKNOWN
        : new Running(name(), link, sessions.holdsMany(), sessions.conversationKey());
  }

  private PluginFiles plugin(Context context) {
    return new PluginFiles(folder(context), files);
  }
}
