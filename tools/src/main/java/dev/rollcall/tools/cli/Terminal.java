package dev.rollcall.tools.cli;

import java.util.HexFormat;

/** Makes other people's text harmless to show: it cannot move the cursor or reorder a line. */
public final class Terminal {
  private Terminal() {}

  /** Keeps line ends and tabs, and spells out every other control character. */
  public static String safe(String text) {
    StringBuilder shown = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\r') {
        shown.append(text.startsWith("\n", i + 1) ? "" : "\\r");
      } else if (c == '\u001b') {
        shown.append("\\e");
      } else if (c != '\n' && c != '\t' && controlsDisplay(c)) {
        shown.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        shown.append(c);
      }
    }
    return shown.toString();
  }

  /** Safe text on one line, so that it cannot pass for a line of ours. */
  public static String oneLine(String text) {
    return safe(text).replace('\n', ' ').replace('\t', ' ');
  }

  /** The start of the text, on one line. */
  public static String excerpt(String text, int maxCharacters) {
    String stripped = text.strip();
    // Two chars make one character at least, be they a surrogate pair or CRLF.
    String line =
        oneLine(stripped.substring(0, (int) Math.min(stripped.length(), 2L * maxCharacters + 4)));
    if (line.codePointCount(0, line.length()) <= maxCharacters) {
      return line;
    }
    return line.substring(0, line.offsetByCodePoints(0, maxCharacters - 1)) + "…";
  }

  /** Safe text with every line indented, which sets it apart from our own lines. */
  public static String indented(String text) {
    return "  " + safe(text).stripTrailing().replace("\n", "\n  ");
  }

  private static boolean controlsDisplay(char c) {
    boolean separatorOrOverride = c >= 0x2028 && c <= 0x202e;
    boolean isolate = c >= 0x2066 && c <= 0x2069;
    return Character.isISOControl(c) || separatorOrOverride || isolate;
  }
}
