package dev.rollcall.tools.hosts.settings;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code rollcall} command as settings name it. People respell it, to share their dotfiles. */
public record Launcher(Context context) {
  /** This Rollcall, as the person called it. */
  public String path() {
    return context.launcher().toString();
  }

  /** Whether to leave a spelling alone: all but the plain path of a Rollcall somewhere else. */
  public boolean keeps(String spelling) {
    if (!spelling.startsWith("/") || spelling.contains("$")) {
      return spelling.equals(path()) || spelling.matches("([~$].*/|/.*\\$.*/)?rollcall");
    }
    return isThisOne(spelling);
  }

  public boolean isThisOne(String spelling) {
    try {
      return Files.isSameFile(find(spelling).orElse(Path.of(spelling)), context.launcher());
    } catch (IOException gone) {
      return false;
    }
  }

  /** The program that a spelling would start. */
  public Optional<Path> find(String spelling) {
    String expanded =
        Pattern.compile("^~(?=/)|\\$\\{?(\\w+)\\}?")
            .matcher(spelling)
            .replaceAll(
                name ->
                    Matcher.quoteReplacement(
                        context
                            .env()
                            .getOrDefault(
                                Objects.requireNonNullElse(name.group(1), "HOME"), name.group())));
    return Programs.find(expanded, context.env(), context.cwd());
  }
}
