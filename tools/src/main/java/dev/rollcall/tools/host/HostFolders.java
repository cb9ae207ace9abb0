package dev.rollcall.tools.host;

import dev.rollcall.tools.cli.Context;
import java.nio.file.Path;

/** Where each host keeps its settings. They all follow {@code HOME}, as Java does not. */
public final class HostFolders {
  private HostFolders() {}

  public static Path home(Context context) {
    return chosen(context, "HOME", Path.of(System.getProperty("user.home")));
  }

  public static Path claude(Context context) {
    return chosen(context, "CLAUDE_CONFIG_DIR", home(context).resolve(".claude"));
  }

  /** The file that lists Claude Code's servers. */
  public static Path claudeState(Context context) {
    return chosen(context, "CLAUDE_CONFIG_DIR", home(context)).resolve(".claude.json");
  }

  public static Path codex(Context context) {
    return chosen(context, "CODEX_HOME", home(context).resolve(".codex"));
  }

  public static Path opencode(Context context) {
    return chosen(context, "XDG_CONFIG_HOME", home(context).resolve(".config")).resolve("opencode");
  }

  public static Path pi(Context context) {
    return chosen(context, "PI_CODING_AGENT_DIR", home(context).resolve(".pi/agent"));
  }

  private static Path chosen(Context context, String variable, Path otherwise) {
    String folder = context.variable(variable);
    return folder == null ? otherwise : context.cwd().resolve(folder);
  }
}
