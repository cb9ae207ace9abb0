package dev.rollcall.tools.hook;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.conversation.ProjectPresence;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/** Some hosts kill their server moments after asking it to stop, and then run a last hook. */
final class KilledServer {
  private KilledServer() {}

  /** At the session's end, leaves the project and the roster as the server had no time to. */
  static void clearUp(Context context, Link link, InputStream input) throws IOException {
    HostEvent event = HookFormat.event(HookFormat.read(input));
    String session = Objects.requireNonNullElse(context.session(), event.conversation());
    try (Rollcall client = context.client().session(session).start()) {
      if (!client.sharesSession()) {
        ProjectPresence.leave(Projects.of(client).agent());
      }
    }
    link.clear();
  }
}
