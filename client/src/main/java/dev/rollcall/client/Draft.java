package dev.rollcall.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A message to send. Start with {@link #of}.
 *
 * @param session the recipient's session, or a prefix of it; routing chooses if there is none
 * @param ttl null for the usual: 24 hours, or 72 for an agent in a project
 */
public record Draft(
    Recipient to,
    String text,
    @Nullable String session,
    @Nullable String inReplyTo,
    @Nullable Duration ttl) {
  public static Draft of(String to, String text) {
    return new Draft(Recipient.parse(to), text, null, null, null);
  }

  public Draft withSession(@Nullable String session) {
    return new Draft(to, text, session, inReplyTo, ttl);
  }

  /**
   * Answers the message with this id, or this prefix of one, and goes to the session that wrote it.
   */
  public Draft replyingTo(@Nullable String inReplyTo) {
    return new Draft(to, text, session, inReplyTo, ttl);
  }

  /** How long it may stay unread before the sender is told: 7 days at most. */
  public Draft withTtl(@Nullable Duration ttl) {
    return new Draft(to, text, session, inReplyTo, ttl);
  }
}
