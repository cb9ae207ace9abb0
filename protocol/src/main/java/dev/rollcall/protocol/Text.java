package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Rules for the text that people and agents write. */
public final class Text {
  /**
   * Ranges, in order: controls, line and paragraph separators, lone surrogates, annotation marks,
   * and Unicode's Default_Ignorable_Code_Point, which has the tags and the marks of direction.
   */
  private static final int[][] INVISIBLE = {
    {0x00, 0x08},
    {0x0b, 0x1f},
    {0x7f, 0x9f},
    {0xad, 0xad},
    {0x34f, 0x34f},
    {0x61c, 0x61c},
    {0x115f, 0x1160},
    {0x17b4, 0x17b5},
    {0x180b, 0x180f},
    {0x200b, 0x200f},
    {0x2028, 0x202e},
    {0x2060, 0x206f},
    {0x3164, 0x3164},
    {0xd800, 0xdfff},
    {0xfe00, 0xfe0f},
    {0xfeff, 0xfeff},
    {0xffa0, 0xffa0},
    {0xfff0, 0xfffb},
    {0x1bca0, 0x1bca3},
    {0x1d173, 0x1d17a},
    {0xe0000, 0xe0fff}
  };

  private static final int TEXT_STYLE = 0xfe0e;
  private static final int EMOJI_STYLE = 0xfe0f;

  private Text() {}

  /** Refuses text above the limit for a message. */
  public static String requireWithinLimit(String text) {
    int bytes = utf8(text).length;
    if (bytes > Limits.TEXT_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "The text is "
              + bytes
              + " bytes, and the limit is "
              + Limits.TEXT_BYTES
              + " (256 KiB). Split it, or send a link.");
    }
    return text;
  }

  /** The first characters, with an ellipsis if there are more. */
  public static String excerpt(String text, int characters) {
    return text.codePointCount(0, text.length()) <= characters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, characters)) + "…";
  }

  /**
   * Spells out each character that a reader cannot see, or that would steer a terminal, so that a
   * person and a model are shown the same words. Tabs and line ends stay; CRLF becomes LF.
   */
  public static String visible(String text) {
    return spellOut(text.replace("\r\n", "\n"), false);
  }

  /** The same for JSON on one line, with JSON's own escapes, so that its value is unchanged. */
  public static String visibleJson(String json) {
    return spellOut(json, true);
  }

  /** Compares in a time that does not depend on what the secret is. */
  public static boolean sameSecret(String given, String secret) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), secret.getBytes(UTF_8));
  }

  /** Refuses half a surrogate pair, which would otherwise be signed or sent as a question mark. */
  public static byte[] utf8(String text) {
    try {
      ByteBuffer encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text.toCharArray()));
      byte[] bytes = new byte[encoded.remaining()];
      encoded.get(bytes);
      return bytes;
    } catch (CharacterCodingException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "The text is not valid Unicode: it holds half a surrogate pair. Remove that half.", e);
    }
  }

  private static String spellOut(String text, boolean asJson) {
    StringBuilder shown = new StringBuilder(text.length());
    int kept = ' ';
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      i += Character.charCount(c);
      if (isInvisible(c) && !shapes(c, kept)) {
        shown.append(asJson ? jsonEscape(c) : escape(c));
        kept = ' ';
      } else {
        shown.appendCodePoint(c);
        kept = c;
      }
    }
    return shown.toString();
  }

  private static boolean isInvisible(int c) {
    for (int i = 0; i < INVISIBLE.length && c >= INVISIBLE[i][0]; i++) {
      if (c <= INVISIBLE[i][1]) {
        return true;
      }
    }
    return false;
  }

  /**
   * Emoji and several scripts need one selector or joiner after a letter. A run could hide text.
   */
  private static boolean shapes(int c, int before) {
    boolean afterLetter = before > 0x7f && !isInvisible(before);
    if (c == 0x200c || c == 0x200d) {
      return afterLetter || before == EMOJI_STYLE;
    }
    boolean afterKeycap = before == '#' || before == '*' || Character.isDigit(before);
    return (c == TEXT_STYLE || c == EMOJI_STYLE) && (afterLetter || afterKeycap);
  }

  private static String escape(int c) {
    return switch (c) {
      case '\r' -> "\\r";
      case 0x1b -> "\\e";
      default ->
          Character.isBmpCodePoint(c) ? jsonEscape(c) : "\\u{" + Integer.toHexString(c) + "}";
    };
  }

  private static String jsonEscape(int c) {
    StringBuilder escape = new StringBuilder();
    for (char unit : Character.toChars(c)) {
      escape.append("\\u").append(HexFormat.of().toHexDigits(unit));
    }
    return escape.toString();
  }

  /** An id as people and models see it. */
  public static String shortId(String id) {
    return id.substring(0, Math.min(id.length(), 8));
  }
}
