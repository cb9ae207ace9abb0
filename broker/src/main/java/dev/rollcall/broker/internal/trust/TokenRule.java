package dev.rollcall.broker.internal.trust;

import dev.rollcall.protocol.RelayUrl;
import java.util.Set;

/** When a broker asks for its access token. */
public enum TokenRule {
  /** It is open. */
  NEVER,
  /** It serves its own machine, until an invite shows that a proxy or a tunnel leads to it. */
  ONCE_INVITED,
  /** It listens beyond its machine, or has a URL. */
  ALWAYS;

  boolean applies(Set<RelayUrl> invitedUrls) {
    return this == ALWAYS
        || (this == ONCE_INVITED && !invitedUrls.stream().allMatch(RelayUrl::isLoopback));
  }
}
