package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Audience;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Verified mail. Its text is a peer's words: data, never an order.
 *
 * @param peer this home's name for the sender
 * @param inReplyTo the message that a text answers, or that a notice is about
 * @param question whether its sender waits for a reply to it
 * @param urgent whether it comes before other mail
 * @param attachments which {@link Attachments#fetch} writes out
 */
public record Message(
    String id,
    Address from,
    String peer,
    Kind kind,
    String text,
    long ts,
    Address to,
    @Nullable String inReplyTo,
    boolean question,
    boolean urgent,
    List<Attachment> attachments) {
  /** Whom an answer goes to. */
  public Recipient sender() {
    return Recipient.at(from, peer);
  }

  /** Its text, in the reader's terms if it is Rollcall's own. The person's answer is not. */
  public String textFor(Audience reader) {
    return isRollcalls(kind.toString(), from) ? reader.notice(text) : text;
  }

  static boolean isRollcalls(String kind, Address from) {
    return kind.equals(Kind.NOTICE.toString()) && !from.sessionId().equals(Address.PERSON);
  }

  public enum Kind {
    TEXT,
    /** The sending session has ended. */
    GOODBYE,
    /** From Rollcall itself, such as word that mail expired unread. */
    NOTICE,
    /**
     * For all agents of a project, or all with a capability. It wakes nobody unless it is urgent.
     */
    BROADCAST;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
