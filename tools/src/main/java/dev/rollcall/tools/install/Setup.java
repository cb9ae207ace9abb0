package dev.rollcall.tools.install;

import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import java.util.List;

/** How Rollcall gets into one host's settings, and out again. */
interface Setup {
  /** The name under which every host knows our server. */
  String SERVER = "rollcall";

  /** The hosts that can be named on the command line. */
  enum Target {
    CLAUDE,
    CODEX,
    OPENCODE,
    PI;

    Setup setup(Context context) {
      return switch (this) {
        case CLAUDE -> new ClaudeSetup(context);
        case CODEX -> new CodexSetup(context);
        case OPENCODE -> DropIns.opencode(context);
        case PI -> DropIns.pi(context);
      };
    }
  }

  List<Change> install() throws IOException;

  List<Change> uninstall() throws IOException;

  /** The command that the host's settings start as our server, or "" if they have none. */
  String installedLauncher() throws IOException;

  /** What the person does after installing. */
  String nextStep();
}
