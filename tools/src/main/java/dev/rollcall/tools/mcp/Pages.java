package dev.rollcall.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import java.util.ArrayList;
import java.util.List;

/** Hosts cut a long result or move it to a file, so results come in pages, split between lines. */
final class Pages {
  /** Leaves room for a heading and the last lines within 8 KB. */
  static final int BYTES = 7000;

  static final Tool.Parameter PARAMETER = Tool.Parameter.optional("page", "").ofType("integer");

  private Pages() {}

  static int bytes(List<String> lines) {
    return lines.stream().mapToInt(line -> line.getBytes(UTF_8).length + 1).sum();
  }

  private static List<String> split(List<String> lines) {
    List<String> pages = new ArrayList<>();
    int start = 0;
    int size = 0;
    for (int at = 0; at < lines.size(); at++) {
      int more = bytes(lines.subList(at, at + 1));
      if (size + more > BYTES && at > start) {
        pages.add(String.join("\n", lines.subList(start, at)));
        start = at;
        size = 0;
      }
      size += more;
    }
    pages.add(String.join("\n", lines.subList(start, lines.size())));
    return pages;
  }

  /** The page that a call asks for by its {@code page} argument. */
  static String asked(Call call, String heading, List<String> lines) {
    return asked(call, heading, lines, "");
  }

  /**
   * @param also what else the next call must give, such as {@code "id=1f2e and "}
   */
  static String asked(Call call, String heading, List<String> lines, String also) {
    List<String> pages = split(lines);
    int number = Math.max(1, call.count("page"));
    if (number > pages.size()) {
      throw ErrorCode.BAD_REQUEST.because(
          "The last page is " + pages.size() + ". Ask for no later one.");
    }
    String more =
        number < pages.size()
            ? "\nFor more, call again with " + also + "page=" + (number + 1) + "."
            : "";
    return heading + "\n" + pages.get(number - 1) + more;
  }
}
