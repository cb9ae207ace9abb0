package dev.rollcall.broker.internal.mailbox.sqlite;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.Payload;
import org.jspecify.annotations.Nullable;

/** A message in memory. Its payload lies in its request at first, and then in its journal row. */
final class JournalEntry {
  final Mailbox mailbox;
  final long seq;
  final SenderUsage sender;
  final @Nullable String id;
  final long receivedAt;
  final long expires;
  Payload payload;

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
    this.payload = payload;
  }

  void placeIn(Journal.Row row, int offset) {
    this.row = row;
    this.offsetInRow = offset;
    row.mail.add(this);
    row.queued++;
  }

  /** Lets go of the request's bytes. */
  void readFrom(byte[] rowBytes) {
    payload = new Payload(rowBytes, offsetInRow, payload.length());
  }

  Run.Message toMessage() {
    return new Run.Message(seq, receivedAt, expires, id, payload);
  }

  int weight() {
    return MailLimits.weigh(payload.length());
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
