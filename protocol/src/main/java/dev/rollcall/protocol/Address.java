package dev.rollcall.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/** One session of one key, written {@code pubkey#session_id}. */
public record Address(Pubkey pubkey, String sessionId) {
  /** The mailbox for receipts and pairing, which is never announced. */
  public static final String HOME = "home";

  private static final int MAX_SESSION_CHARS = 128;

  public Address {
    requireSessionId(sessionId);
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Address parse(String text) {
    if (text.indexOf('#') != Pubkey.HEX_DIGITS) {
      throw ErrorCode.BAD_ADDRESS.because(
          "An address is a key of 64 hex digits, a # and a session id.");
    }
    return new Address(
        Pubkey.parse(text.substring(0, Pubkey.HEX_DIGITS)), text.substring(Pubkey.HEX_DIGITS + 1));
  }

  public static Address homeOf(Pubkey pubkey) {
    return new Address(pubkey, HOME);
  }

  public static void requireSessionId(String id) {
    boolean valid = !id.isEmpty() && id.length() <= MAX_SESSION_CHARS;
    for (int i = 0; valid && i < id.length(); i++) {
      char c = id.charAt(i);
      valid = (c < 128 && Character.isLetterOrDigit(c)) || (i > 0 && "._-".indexOf(c) >= 0);
    }
    if (!valid) {
      throw ErrorCode.BAD_ADDRESS.because(
          "A session id is 1 to 128 ASCII letters, digits, dots, dashes or underscores, and starts with a letter or digit.");
    }
  }

  public boolean isHome() {
    return sessionId.equals(HOME);
  }

  @JsonValue
  @Override
  public String toString() {
    return pubkey + "#" + sessionId;
  }
}
