package dev.rollcall.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.security.MessageDigest;

/** Rules for the text that people and agents write. */
public final class Text {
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

  /** Compares in a time that does not depend on what the secret is. */
  public static boolean sameSecret(String given, String secret) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), secret.getBytes(UTF_8));
  }

  /** Refuses half a surrogate pair, which would otherwise be signed or sent as a question mark. */
  static byte[] utf8(String text) {
    try {
      ByteBuffer encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text.toCharArray()));
      byte[] bytes = new byte[encoded.remaining()];
      encoded.get(bytes);
      return bytes;
    } catch (CharacterCodingException e) {
      throw ErrorCode.BAD_REQUEST.because(
          "The text is not valid Unicode: it holds half a surrogate pair.", e);
    }
  }
}
