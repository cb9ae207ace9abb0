package dev.rollcall.tools.hosts;

import dev.rollcall.tools.cli.Context;
import java.nio.file.Path;

/**
 * Where a host keeps its settings: at {@code inside} in the folder that the variable names, or else
 * in {@code underHome}.
 */
public record HostFolder(String variable, String underHome, String inside) {
  HostFolder(String variable, String underHome) {
    this(variable, underHome, "");
  }

  /** Hosts all follow {@code HOME}, as Java does not. */
  public static Path home(Context context) {
    return chosen(context, "HOME", Path.of(System.getProperty("user.home")));
  }

  Path path(Context context) {
    return chosen(context, variable, home(context).resolve(underHome)).resolve(inside);
  }

  private static Path chosen(Context context, String variable, Path otherwise) {
    String folder = context.variable(variable);
    return folder == null ? otherwise : context.cwd().resolve(folder);
  }
}
