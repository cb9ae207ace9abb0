package dev.rollcall.protocol.projects;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import java.net.URL;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A repository in one spelling, whichever of its clone URLs named it. */
public record Repository(String host, String path) {
  private static final int MAX_CHARS = 500;

  // An optional scheme and user, the host, then a port and a slash, or the colon of scp's form.
  private static final Pattern URL =
      Pattern.compile(
          "(?:[a-z+]+://)?(?:[^/]*@)?([a-z0-9][a-z0-9.-]*)(?::\\d*/|[:/])((?:[\\w.-]+/)+[\\w.-]+?)(?:\\.git)?/*");

  // The public sites also answer under these, the first two for SSH on port 443.
  private static final Map<String, String> OTHER_NAMES =
      Map.of(
          "ssh.github.com",
          "github.com",
          "altssh.gitlab.com",
          "gitlab.com",
          "www.github.com",
          "github.com",
          "www.gitlab.com",
          "gitlab.com");

  /** Drops the scheme, the port, and any user name or password. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Repository parse(String url) {
    Matcher parts = URL.matcher(url.length() > MAX_CHARS ? "" : Naming.fold(url));
    if (!parts.matches()
        || Stream.of(parts.group(2).split("/")).anyMatch(part -> part.matches("\\.+|-"))) {
      // The text is not repeated: a remote's URL may hold a token.
      throw ErrorCode.BAD_URL.because(
          "A repository's URL looks like https://github.com/OWNER/NAME or git@gitlab.com:GROUP/NAME.git.");
    }
    return new Repository(OTHER_NAMES.getOrDefault(parts.group(1), parts.group(1)), parts.group(2));
  }

  @JsonValue
  @Override
  public String toString() {
    return "https://" + host + "/" + path;
  }
}
