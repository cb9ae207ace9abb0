package dev.rollcall.broker.internal.trust;

import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.Text;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of a broker's trust that can change while it runs.
 *
 * @param accessToken null where the broker needs none
 */
public record AccessSettings(@Nullable String accessToken, Set<RelayUrl> invitedUrls) {
  public static final AccessSettings LOCAL = new AccessSettings(null, Set.of());

  boolean isAccessToken(@Nullable String bearer) {
    return accessToken != null && bearer != null && Text.sameSecret(bearer, accessToken);
  }

  /** Stands for the token in what is stored; empty if there is none. */
  String digest() {
    return accessToken == null ? "" : Hex.sha256("shared " + accessToken);
  }

  /** What the broker's own home shows to act as its operator. A rotation ends it too. */
  public String operatorToken(String operatorSecret) {
    return Invite.OWN_TOKEN_PREFIX + Hex.sha256(operatorSecret + " " + digest());
  }

  boolean hasTokenOf(AccessSettings other) {
    return Objects.equals(accessToken, other.accessToken);
  }

  @Override
  public String toString() {
    return "admission for " + invitedUrls;
  }
}
