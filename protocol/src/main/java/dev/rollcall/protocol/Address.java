package dev.rollcall.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** One session of one key, written {@code pubkey#session_id}. */
public record Address(Pubkey pubkey, String sessionId) {
  /** The mailbox for pairing, which is never announced. */
  public static final String HOME = "home";

  /** The mailbox of the person behind an identity. */
  public static final String PERSON = "person";

  /** The session from which a person writes, in one device's page. */
  public static final String DASHBOARD = "dashboard";

  private static final String RECEIPTS = HOME + "-";
  private static final int RECEIPTS_DIGITS = 16;
  private static final int AGENT_DIGITS = 6;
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

  /** A mailbox for the receipts of one of the homes that have this key. */
  public static Address receiptsOf(Pubkey pubkey, String home) {
    return new Address(pubkey, RECEIPTS + Hex.sha256(home).substring(0, RECEIPTS_DIGITS));
  }

  /** Whether it is a mailbox for pairing or receipts, which no session may have. */
  public static boolean isHome(String id) {
    return id.equals(HOME)
        || (id.startsWith(RECEIPTS)
            && Hex.isLowercase(id.substring(RECEIPTS.length()), RECEIPTS_DIGITS));
  }

  /** Whether an identity's devices share it: the person's, or {@code PROJECT.AGENT.HEX}. */
  public static boolean isShared(String id) {
    String last = id.substring(id.lastIndexOf('.') + 1);
    return id.equals(PERSON)
        || (id.indexOf('.') < id.lastIndexOf('.')
            && last.length() >= AGENT_DIGITS
            && Hex.isLowercase(last, last.length()));
  }

  /** Whether a person reads it, and no agent. Such a mailbox is never listed. */
  public static boolean isForPerson(String id) {
    return id.equals(PERSON) || id.equals(DASHBOARD);
  }

  public boolean isHome() {
    return isHome(sessionId);
  }

  public boolean isShared() {
    return isShared(sessionId);
  }

  // Java links a record's own equals and hashCode at run time, which would slow every command.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Address address
        && pubkey.equals(address.pubkey)
        && sessionId.equals(address.sessionId);
  }

  @Override
  public int hashCode() {
    return pubkey.hashCode() * 31 + sessionId.hashCode();
  }

  @JsonValue
  @Override
  public String toString() {
    return pubkey + "#" + sessionId;
  }

  /** Whether a session id is of the kind that agent hosts make up. */
  public static boolean isUuid(String sessionId) {
    return sessionId.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  }
}
