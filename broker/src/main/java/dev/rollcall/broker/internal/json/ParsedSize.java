package dev.rollcall.broker.internal.json;

/** Tells how much heap JSON will take as a tree, without building one. */
public final class ParsedSize {
  /** A node with its list or map, or a name with its entry. Two bytes of text can make one. */
  private static final int BYTES_PER_PART = 128;

  private ParsedSize() {}

  /** Errs on the high side. The text need not be valid. */
  public static long of(byte[] json) {
    long parts = 1;
    boolean inString = false;
    int at = 0;
    while (at < json.length) {
      byte next = json[at++];
      if (next == 0) {
        // The parser also reads UTF-16 and UTF-32, whose quotes cannot be told byte by byte.
        return (long) json.length * BYTES_PER_PART;
      } else if (next == '"') {
        inString = !inString;
      } else if (inString) {
        at += next == '\\' ? 1 : 0;
      } else if (next == '[' || next == '{' || next == ',' || next == ':') {
        parts++;
      }
    }
    return parts * BYTES_PER_PART + (long) json.length * Character.BYTES;
  }
}
