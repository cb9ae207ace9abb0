package dev.rollcall.tools.hosts.common;

import dev.rollcall.tools.cli.Context;
import java.nio.file.Path;

/** Where hosts keep their settings. They all follow {@code HOME}, as Java does not. */
public final class HostFolders {
  private HostFolders() {}

  public static Path home(Context context) {
    return chosen(context, "HOME", Path.of(System.getProperty("user.home")));
  }

  /** The folder that a variable names, or else this one under the home. */
  public static Path of(Context context, String variable, String underHome) {
    return chosen(context, variable, home(context).resolve(underHome));
  }

  private static Path chosen(Context context, String variable, Path otherwise) {
    String folder = context.variable(variable);
    return folder == null ? otherwise : context.cwd().resolve(folder);
  }
}
