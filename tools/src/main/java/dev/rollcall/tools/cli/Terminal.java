package dev.rollcall.tools.cli;

import dev.rollcall.protocol.Text;

/** Makes other people's text harmless to show: it cannot move the cursor or reorder a line. */
public final class Terminal {
  private Terminal() {}

  /** Safe text on one line, so that it cannot pass for a line of ours. */
  public static String oneLine(String text) {
    return Text.visible(text).replace('\n', ' ').replace('\t', ' ');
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
    return "  " + Text.visible(text).stripTrailing().replace("\n", "\n  ");
  }
}
