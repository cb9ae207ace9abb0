package dev.rollcall.broker.internal.access;

import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Text;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes the secrets of tokens. Each says under a MAC whose it is, so that a broker can tell one of
 * its own before it reads a body, even if a restore has lost the token's row.
 *
 * @param mac gives a text's MAC in hex
 */
public record TokenSecrets(UnaryOperator<String> mac) {
  private static final int DIGITS = 32;
  private static final int OWNER_AT = Invite.OWN_TOKEN_PREFIX.length() + DIGITS;
  private static final int TAG_AT = OWNER_AT + DIGITS;

  /**
   * @param owner the identity that a device's or a recovery line's token is for
   * @param shared the digest of the shared token, if that one is its only parent; else empty
   */
  String make(@Nullable Pubkey owner, String shared) {
    String start =
        Invite.OWN_TOKEN_PREFIX
            + Hex.random(DIGITS / 2)
            + (owner == null ? "" : owner.toString().substring(0, DIGITS));
    return start + tag(start, shared);
  }

  boolean wasMadeUnder(String secret, String shared) {
    int tagAt = secret.length() - DIGITS;
    return (tagAt == OWNER_AT || tagAt == TAG_AT)
        && Text.sameSecret(secret.substring(tagAt), tag(secret.substring(0, tagAt), shared));
  }

  boolean isFor(String secret, Pubkey identity) {
    return secret.length() == TAG_AT + DIGITS
        && secret.regionMatches(OWNER_AT, identity.toString(), 0, DIGITS);
  }

  private String tag(String start, String shared) {
    return mac.apply("token " + start + " " + shared).substring(0, DIGITS);
  }
}
