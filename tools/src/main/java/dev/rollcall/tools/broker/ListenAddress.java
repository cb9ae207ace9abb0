package dev.rollcall.tools.broker;

import dev.rollcall.tools.cli.UsageException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The value of {@code --listen}. An IPv6 address keeps its brackets. */
record ListenAddress(String host, int port) {
  private static final Pattern FORM = Pattern.compile("(\\[[^\\]]+]|[^:/\\[\\]\\s]+):(\\d{1,5})");

  static ListenAddress parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xffff) {
      throw new UsageException(
          "--listen takes HOST:PORT, such as 127.0.0.1:7655, [::1]:7655 or, for every address, 0.0.0.0:7655.");
    }
    return new ListenAddress(parts.group(1), Integer.parseInt(parts.group(2)));
  }
}
