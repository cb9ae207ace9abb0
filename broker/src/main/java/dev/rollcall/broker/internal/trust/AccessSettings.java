package dev.rollcall.broker.internal.trust;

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

  boolean hasTokenOf(AccessSettings other) {
    return Objects.equals(accessToken, other.accessToken);
  }

  @Override
  public String toString() {
    return "admission for " + invitedUrls;
  }
}
