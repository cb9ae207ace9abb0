package dev.rollcall.client.internal.home;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where the home is. It follows {@code HOME}, as agent hosts do and Java's {@code user.home} does
 * not.
 */
public final class HomeLocation {
  /** A variable as shells, {@code cmd} and hosts' settings write it, perhaps with a default. */
  private static final String REFERENCE =
      "(?:\\$\\{(?:env:)?|\\{env:)(\\w+)(?::-((?:[^{}]|\\{\\w+})*))?}|\\$([A-Za-z_]\\w*)|%([A-Za-z_]\\w*)%";

  private HomeLocation() {}

  public static Path of(Map<String, String> environment, String osName) {
    try {
      Path user = Path.of(variable(environment, "HOME").orElse(System.getProperty("user.home")));
      Optional<String> chosen = variable(environment, "ROLLCALL_HOME");
      if (chosen.isPresent()) {
        return Path.of(expand(chosen.get().strip(), environment, user));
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

  /**
   * An empty variable counts as unset. So does {@code NAME=${NAME}}, which is what a host passes on
   * when it has no value for it.
   */
  public static Optional<String> variable(Map<String, String> environment, String name) {
    String value = environment.getOrDefault(name, "");
    boolean namesItself =
        value.contains(name) && value.matches("[$%{]+(env:)?" + name + "(:-)?[%}]?");
    return value.isBlank() || namesItself ? Optional.empty() : Optional.of(value);
  }

  /** Settings files and quotes pass these on unexpanded, which would make a new home and key. */
  private static String expand(String path, Map<String, String> environment, Path user) {
    String expanded = path;
    if (path.contains("$") || path.contains("%") || path.contains("{")) {
      if (new File(path).isAbsolute() && new File(path).isDirectory()) {
        return path;
      }
      expanded =
          Pattern.compile(REFERENCE)
              .matcher(path)
              .replaceAll(match -> Matcher.quoteReplacement(valueOf(match, environment, user)));
    }
    boolean tilde = expanded.equals("~") || expanded.startsWith("~/") || expanded.startsWith("~\\");
    return tilde ? user + expanded.substring(1) : expanded;
  }

  private static String valueOf(MatchResult reference, Map<String, String> environment, Path user) {
    String name =
        Stream.of(1, 3, 4).map(reference::group).filter(Objects::nonNull).findFirst().orElseThrow();
    if (List.of("HOME", "userHome").contains(name)) {
      return user.toString();
    }
    return variable(environment, name)
        .filter(value -> !name.equals("ROLLCALL_HOME"))
        .or(() -> Optional.ofNullable(reference.group(2)).map(it -> expand(it, environment, user)))
        .orElseThrow(
            () ->
                ErrorCode.BAD_FILE.because(
                    "ROLLCALL_HOME holds %s, which has no value here. Write the path out."
                        .formatted(reference.group())));
  }
}
