package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.Payload;
import org.jspecify.annotations.Nullable;

/**
 * A message in memory. Its id and payload are those of its request at first, and then lie in its
 * journal row, so that the collector has one small object to move.
 */
final class JournalEntry {
  final Mailbox mailbox;
  final long seq;
  final SenderUsage sender;
  final long receivedAt;
  final long expires;

  private final int idLength;
  private final int length;
  private @Nullable String id;
  private byte[] bytes;
  private int offset;
  private Journal.@Nullable Row row;
  private int offsetInRow;
  private boolean queued = true;

  JournalEntry(
      Mailbox mailbox,
      long seq,
      SenderUsage sender,
      @Nullable String id,
      long receivedAt,
      long expires,
      Payload payload) {
    this.mailbox = mailbox;
    this.seq = seq;
    this.sender = sender;
    this.id = id;
    this.receivedAt = receivedAt;
    this.expires = expires;
    this.idLength = id == null ? 0 : id.length();
    this.bytes = payload.bytes();
    this.offset = payload.offset();
    this.length = payload.length();
  }

  void placeIn(Journal.Row row, int offset) {
    this.row = row;
    this.offsetInRow = offset;
    row.mail.add(this);
    row.queued++;
  }

  /** Lets go of the request's bytes. */
  void readFrom(byte[] rowBytes) {
    bytes = rowBytes;
    offset = offsetInRow;
    id = null;
  }

  /** In a row, only the payload's length stands between the id and the payload. */
  @Nullable String id() {
    return id != null || idLength == 0
        ? id
        : new String(bytes, offset - Integer.BYTES - idLength, idLength, US_ASCII);
  }

  Payload payload() {
    return new Payload(bytes, offset, length);
  }

  Run.Message toMessage() {
    return new Run.Message(seq, receivedAt, expires, id(), payload());
  }

  int weight() {
    return MailLimits.weigh(length);
  }

  boolean isQueued() {
    return queued;
  }

  void markGone() {
    queued = false;
    if (row != null) {
      row.queued--;
    }
  }
}
