package dev.rollcall.broker.internal.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.RelayUrl;
import java.security.MessageDigest;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of a broker's trust that can change while it runs.
 *
 * @param accessToken null where the broker needs none
 */
public record Admission(@Nullable String accessToken, Set<RelayUrl> invitedUrls) {
  public static final Admission LOCAL = new Admission(null, Set.of());

  boolean isAccessToken(@Nullable String bearer) {
    return accessToken != null
        && bearer != null
        && MessageDigest.isEqual(bearer.getBytes(UTF_8), accessToken.getBytes(UTF_8));
  }

  @Override
  public String toString() {
    return "admission for " + invitedUrls;
  }
}
