package dev.rollcall.tools.hosts.common;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.settings.FileChange;
import dev.rollcall.tools.hosts.settings.Launcher;
import dev.rollcall.tools.hosts.settings.PluginFiles;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A host that loads our JavaScript from a folder. The plugin registers the server, names the
 * conversations, reports their events and wakes them.
 */
public interface PluginHost extends Host {
  /** One whose plugin started this server. */
  record Running(String name, String link, boolean holdsMany, @Nullable String conversationKey)
      implements RunningHost {
    @Override
    public @Nullable String firstConversation() {
      return null;
    }
  }

  PluginFiles plugin(Context context);

  @Override
  default List<FileChange> install(Context context) throws IOException {
    return plugin(context).install(new Launcher(context), name());
  }

  @Override
  default List<FileChange> uninstall(Context context) throws IOException {
    return plugin(context).uninstall();
  }

  @Override
  default String installedLauncher(Context context) throws IOException {
    return plugin(context).launcher();
  }
}
