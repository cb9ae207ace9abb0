package dev.rollcall.protocol;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Lowercase hex, the spelling of keys, signatures and ids. */
public final class Hex {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Hex() {}

  /** Unguessable digits, two for each byte. */
  public static String random(int bytes) {
    byte[] value = new byte[bytes];
    RANDOM.nextBytes(value);
    return HexFormat.of().formatHex(value);
  }

  public static boolean isLowercase(String text, int digits) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if ((c < '0' || c > '9') && (c < 'a' || c > 'f')) {
        return false;
      }
    }
    return text.length() == digits;
  }
}
