package dev.rollcall.broker.internal.http;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One thing that the server answers.
 *
 * @param path such as {@code /api/projects/{name}/events}, where braces match any one segment
 */
public record Route(
    String method, String path, Access access, int maxBodyBytes, Router.Handler handler) {
  /** The segments that the braces matched, by name; null if the path is not this route's. */
  @Nullable Map<String, String> match(String[] segments) {
    String[] pattern = path.split("/", -1);
    if (pattern.length != segments.length) {
      return null;
    }
    Map<String, String> parameters = new HashMap<>();
    for (int i = 0; i < pattern.length; i++) {
      if (pattern[i].startsWith("{") && !segments[i].isEmpty()) {
        parameters.put(pattern[i].substring(1, pattern[i].length() - 1), segments[i]);
      } else if (!pattern[i].equals(segments[i])) {
        return null;
      }
    }
    return parameters;
  }
}
