package dev.rollcall.protocol;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** How identities, peers and members are spelled. An identity's name can become a member's. */
public final class Naming {
  public static final int MAX_CHARS = 63;

  /** # and / divide a target, and a leading - or @ would read as an option or a member. */
  public static final Pattern VALID =
      Pattern.compile("(?![-@])[^#/\\p{C}\\p{Zl}\\p{Zp}]{1," + MAX_CHARS + "}");

  private Naming() {}

  /**
   * Unlike {@link String#strip}, this also takes the no-break spaces that come with pasted text.
   */
  public static String strip(String name) {
    return name.replace('\u00a0', ' ').strip();
  }

  /** The spelling in which two names are compared. */
  public static String fold(String name) {
    return Normalizer.normalize(strip(name), Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
  }
}
