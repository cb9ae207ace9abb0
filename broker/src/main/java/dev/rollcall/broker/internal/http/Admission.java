package dev.rollcall.broker.internal.http;

import org.jspecify.annotations.Nullable;

/**
 * What let a caller in.
 *
 * @param account what caps count against: the grant at the top of its chain of invites, or else the
 *     key there; empty without a login
 * @param token the id of its own access token, if it has one
 * @param shared a digest of the shared token at the top of its chain; empty where the broker asked
 *     for none, and null if the operator made the top one
 * @param operator whether it showed the secret of the broker's own home
 */
public record Admission(
    String account, @Nullable String token, @Nullable String shared, boolean operator) {
  public static final Admission NONE = new Admission("", null, "", false);
}
