package dev.rollcall.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A relay's URL in one spelling, so that equal relays compare equal.
 *
 * @param host in lower case; an IPv6 address keeps its brackets
 * @param path empty, or starting but not ending with a slash
 */
public record RelayUrl(boolean tls, String host, int port, String path) {
  public static final int DEFAULT_PORT = 7655;
  public static final RelayUrl LOCAL = new RelayUrl(false, "127.0.0.1", DEFAULT_PORT, "");

  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[(::|(0:){7})1]");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static RelayUrl parse(String text) {
    try {
      URL url = new URI(text.strip()).toURL();
      int port = url.getPort() < 0 ? url.getDefaultPort() : url.getPort();
      boolean tls = url.getProtocol().equals("https");
      boolean bare = url.getUserInfo() == null && url.getQuery() == null && url.getRef() == null;
      if ((tls || url.getProtocol().equals("http"))
          && bare
          && !url.getHost().isEmpty()
          && port > 0
          && port <= 0xffff) {
        return new RelayUrl(
            tls,
            url.getHost().toLowerCase(Locale.ROOT),
            port,
            url.getPath().replaceFirst("/++$", ""));
      }
    } catch (URISyntaxException | MalformedURLException | IllegalArgumentException e) {
      throw invalid();
    }
    throw invalid();
  }

  /** Whether a host name means this machine by its spelling alone, whatever DNS says. */
  public static boolean isLoopback(String host) {
    return LOOPBACK.matcher(host).matches();
  }

  public boolean isLoopback() {
    return isLoopback(host);
  }

  /** Scheme, host and port, as a browser writes them: what a login names. */
  public String origin() {
    return (tls ? "https://" : "http://") + host + (port == (tls ? 443 : 80) ? "" : ":" + port);
  }

  // Java links a record's own equals and hashCode at run time, which would slow every command.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RelayUrl url
        && tls == url.tls
        && host.equals(url.host)
        && port == url.port
        && path.equals(url.path);
  }

  @Override
  public int hashCode() {
    return host.hashCode() * 31 + port;
  }

  @JsonValue
  @Override
  public String toString() {
    return origin() + path;
  }

  // The text is not repeated: it may be a misplaced invite or hold a password.
  private static RollcallException invalid() {
    return ErrorCode.BAD_URL.because(
        "A relay's URL looks like https://relay.example:7655 or http://127.0.0.1:7655. It may have a path, but no user name or query.");
  }
}
