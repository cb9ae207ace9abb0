package dev.rollcall.broker.internal.json;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** Writes numbers that are not negative straight into a reply. */
public final class Digits {
  private Digits() {}

  public static int count(long value) {
    int digits = 1;
    for (long bound = 10; digits < 19 && value >= bound; bound *= 10) {
      digits++;
    }
    return digits;
  }

  public static byte[] of(long value) {
    return Long.toString(value).getBytes(US_ASCII);
  }
}
