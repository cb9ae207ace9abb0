package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Text;
import java.text.Normalizer;
import java.util.List;
import java.util.regex.Pattern;

/**
 * One of Git's glob pathspecs, from a repository's root. Unlike Git's, it covers what is under a
 * folder only if it ends in a slash.
 */
public final class PathPattern {
  private static final int PATH_BYTES = 1024;
  private static final int GLOB_BYTES = 256;
  private static final int STARS = 16;
  private static final Pattern SPECIAL = Pattern.compile("[*?\\[\\\\]");

  private final String text;
  private final String start;
  private final String end;

  private PathPattern(String text) {
    this.text = text;
    start = text.substring(0, Glob.firstSpecial(text));
    int last = text.length();
    while (last > 0 && "*?]\\/".indexOf(text.charAt(last - 1)) < 0) {
      last--;
    }
    end = text.substring(last);
  }

  /** Refuses one that leaves the repository, or would take too long to match. */
  public static PathPattern parse(String pattern) {
    String text = composed(pattern);
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw ErrorCode.BAD_REQUEST.because(
          quoted(text) + " has a control character. Give each pattern apart.");
    }
    String names = "/" + text + (text.endsWith("/") ? "" : "/");
    if (names.contains("//") || names.contains("/./") || names.contains("/../")) {
      throw ErrorCode.BAD_REQUEST.because(
          quoted(text)
              + " is no path from the repository's root. Give one such as src/ or docs/*.md.");
    }
    long stars = text.chars().filter(c -> c == '*').count();
    if (stars > STARS || Text.utf8(text).length > (stars > 0 ? GLOB_BYTES : PATH_BYTES)) {
      throw ErrorCode.TOO_LARGE.because(
          "%s would take too long to match. A pattern may have %d stars and %d bytes, or %d bytes without a star."
              .formatted(quoted(text), STARS, GLOB_BYTES, PATH_BYTES));
    }
    return new PathPattern(text);
  }

  /** A path as a pattern's text, in which no character is a wildcard. */
  public static String escape(String path) {
    return SPECIAL.matcher(path).replaceAll("\\\\$0");
  }

  /** The one Unicode spelling in which paths are compared, since macOS may give another. */
  public static String composed(String path) {
    return Normalizer.normalize(path, Normalizer.Form.NFC);
  }

  /** How many characters at the start of a pattern's text stand for themselves. */
  public static int plainLength(String pattern) {
    return Glob.firstSpecial(pattern);
  }

  /** What every path that it covers starts with. */
  public String start() {
    return start;
  }

  /** What every path that it covers ends with. */
  public String end() {
    return end;
  }

  /**
   * @param path from the root. One that ends in a slash asks about anything under it.
   */
  public boolean covers(String path) {
    return overlaps(Glob.literal(composed(path)));
  }

  /** Whether some path could match both. */
  public boolean overlaps(PathPattern other) {
    return (start.startsWith(other.start) || other.start.startsWith(start))
        && (end.endsWith(other.end) || other.end.endsWith(end))
        && other.readings().stream().anyMatch(this::overlaps);
  }

  private boolean overlaps(Glob other) {
    return readings().stream().anyMatch(other::overlaps);
  }

  @Override
  public String toString() {
    return text;
  }

  /** Git also takes a pattern as it stands, so that {@code app/[id].js} finds that file. */
  private List<Glob> readings() {
    Glob literal = Glob.literal(text);
    return start.length() == text.length()
        ? List.of(literal)
        : Glob.parse(text).map(glob -> List.of(glob, literal)).orElse(List.of(literal));
  }

  private static String quoted(String text) {
    return Json.string(Text.excerpt(text, 80));
  }
}
