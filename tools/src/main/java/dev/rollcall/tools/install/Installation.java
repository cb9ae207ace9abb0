package dev.rollcall.tools.install;

import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How Rollcall stands in one host's settings.
 *
 * @param launcher the command that the host starts, or "" if the server is missing
 * @param outdated the files that {@code install} would change
 */
public record Installation(String launcher, List<Path> outdated) {
  public static List<String> hosts() {
    return Stream.of(Setup.Target.values()).map(t -> t.name().toLowerCase(Locale.ROOT)).toList();
  }

  /** Empty if nothing of ours is there. It changes nothing. */
  public static Optional<Installation> in(String host, Context context) throws IOException {
    Setup setup = Setup.Target.valueOf(host.toUpperCase(Locale.ROOT)).setup(context);
    if (setup.uninstall().isEmpty()) {
      return Optional.empty();
    }
    List<Path> outdated = setup.install().stream().map(Change::file).toList();
    return Optional.of(new Installation(setup.installedLauncher(), outdated));
  }
}
