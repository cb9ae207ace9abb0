package dev.rollcall.client;

import dev.rollcall.protocol.Attachment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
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
    @Nullable Duration ttl,
    List<Path> files,
    boolean urgent) {
  public Draft {
    files = Attachment.requireFew(files);
  }

  public Draft(
      Recipient to,
      String text,
      @Nullable String session,
      @Nullable String inReplyTo,
      @Nullable Duration ttl) {
    this(to, text, session, inReplyTo, ttl, List.of(), false);
  }

  public static Draft of(String to, String text) {
    return new Draft(Recipient.parse(to), text, null, null, null);
  }

  public Draft withSession(@Nullable String session) {
    return new Draft(to, text, session, inReplyTo, ttl, files, urgent);
  }

  /**
   * Answers the message with this id, or this prefix of one, and goes to the session that wrote it.
   */
  public Draft replyingTo(@Nullable String inReplyTo) {
    return new Draft(to, text, session, inReplyTo, ttl, files, urgent);
  }

  /** Up to 16 files of 100 MiB each, as they are when it is sent. They stay until it expires. */
  public Draft attaching(List<Path> files) {
    return new Draft(to, text, session, inReplyTo, ttl, files, urgent);
  }

  /** Puts it before other mail, and stops a busy agent's next tool call once. */
  public Draft withUrgent(boolean urgent) {
    return new Draft(to, text, session, inReplyTo, ttl, files, urgent);
  }

  /** How long it may stay unread before the sender is told: 7 days at most. */
  public Draft withTtl(@Nullable Duration ttl) {
    return new Draft(to, text, session, inReplyTo, ttl, files, urgent);
  }
}
