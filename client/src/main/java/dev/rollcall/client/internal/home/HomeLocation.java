package dev.rollcall.client.internal.home;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Where the home is. It follows {@code HOME}, as agent hosts do and Java's {@code user.home} does
 * not.
 */
public final class HomeLocation {
  private HomeLocation() {}

  public static Path of(Map<String, String> environment, String osName) {
    try {
      Path user = Path.of(variable(environment, "HOME").orElse(System.getProperty("user.home")));
      Optional<String> chosen = variable(environment, "ROLLCALL_HOME");
      if (chosen.isPresent()) {
        // Settings files and quotes pass a tilde on unexpanded.
        return chosen.get().startsWith("~/")
            ? user.resolve(chosen.get().substring(2))
            : Path.of(chosen.get());
      }
      if (osName.startsWith("Mac")) {
        return user.resolve("Library/Application Support/rollcall");
      }
      boolean windows = osName.startsWith("Windows");
      return variable(environment, windows ? "LOCALAPPDATA" : "XDG_DATA_HOME")
          .map(Path::of)
          .filter(Path::isAbsolute)
          .orElse(user.resolve(windows ? "AppData/Local" : ".local/share"))
          .resolve("rollcall");
    } catch (InvalidPathException e) {
      throw ErrorCode.BAD_FILE.because(
          "The home's path cannot be used: " + e.getMessage() + ". Set ROLLCALL_HOME.", e);
    }
  }

  /** A bot's mail and peers are kept apart from those of the identity whose home it runs in. */
  public static Path ofBot(Path home, Pubkey bot) {
    Path own = Path.of("bots", bot.toString().substring(0, 16));
    return home.endsWith(own) ? home : home.resolve(own);
  }

  /** An empty variable counts as unset. */
  public static Optional<String> variable(Map<String, String> environment, String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }
}
