package dev.rollcall.tools.cli;

import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of the commands that make an invite, a recovery line or a bot token. */
public final class UrlOption {
  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "The relay as the other machine reaches it (default: the known URL).")
  private @Nullable String url;

  public @Nullable RelayUrl given() {
    return url == null ? null : RelayUrl.parse(url);
  }

  /** Call it first: a bad URL must not cost what is made only once. */
  public UnaryOperator<Line> redirect() {
    RelayUrl given = given();
    return line -> given == null ? line : line.withRelay(line.relay().at(given));
  }

  public static void mentionLoopback(Line line, Context context) {
    if (line.relay().url().isLoopback()) {
      context.hint(
          "It leads to "
              + line.relay().url()
              + ", so it works on this machine alone, or through a tunnel. --url gives another.");
    }
  }
}
