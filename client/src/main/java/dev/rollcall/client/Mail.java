package dev.rollcall.client;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Audience;
import dev.rollcall.protocol.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A message that this home sent or received, and how far it has come.
 *
 * @param peer this home's name for the other side, if it has one
 * @param text null once it has left the bounded history
 * @param reason why it was rejected
 * @param replacedBy the id that {@code resend} gave it
 */
public record Mail(
    String id,
    boolean outgoing,
    Address from,
    Address to,
    @Nullable String peer,
    String kind,
    @Nullable String text,
    long ts,
    long expires,
    Status status,
    @Nullable String reason,
    @Nullable String inReplyTo,
    @Nullable String replacedBy,
    List<Attachment> attachments) {
  /** As {@link Message#textFor}. Empty once the text has left the history. */
  public String textFor(Audience reader) {
    String stored = text == null ? "" : text;
    return Message.isRollcalls(kind, from) ? reader.notice(stored) : stored;
  }
}
