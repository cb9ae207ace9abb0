package dev.rollcall.client;

import dev.rollcall.protocol.identity.Line;

/** Who is let in at this session's relays. */
public interface Access {
  /**
   * The same line with an access token of its own, from the line's relay. A relay that asks for no
   * token makes one for a member only, and one that is too old has only its shared token to give.
   */
  Line tokenFor(Line line);
}
