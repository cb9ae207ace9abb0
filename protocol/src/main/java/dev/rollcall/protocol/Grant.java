package dev.rollcall.protocol;

import java.util.List;

/**
 * A person or a bot that was let in at a relay.
 *
 * @param id tells namesakes apart
 * @param by who let them in
 * @param used whether anyone has taken up the invite
 * @param projects those that they are still members of, told once their access has ended
 */
public record Grant(
    String name, String by, String id, boolean bot, boolean used, List<String> projects) {
  /** Who lets people in from the broker's own home. */
  public static final String OPERATOR = "operator";

  /** So many digits of an id name a grant. */
  public static final int SHORT_ID = 8;
}
