package dev.rollcall.broker.internal.http;

import org.jspecify.annotations.Nullable;

/** Admits or refuses the requests of one connection, so it may remember what it has verified. */
public interface Gate {
  /** Throws a {@code RollcallException} to refuse. */
  Caller admit(
      Access access,
      @Nullable String host,
      @Nullable String origin,
      @Nullable String authorization);

  /** The token in an {@code Authorization} header. */
  static @Nullable String bearer(@Nullable String authorization) {
    String scheme = "Bearer ";
    return authorization != null && authorization.regionMatches(true, 0, scheme, 0, scheme.length())
        ? authorization.substring(scheme.length()).strip()
        : null;
  }
}
