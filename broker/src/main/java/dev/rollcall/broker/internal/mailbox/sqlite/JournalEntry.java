package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.Objects.requireNonNull;

import dev.rollcall.broker.internal.mailbox.MailLimits;
import dev.rollcall.broker.internal.mailbox.Payload;
import org.jspecify.annotations.Nullable;

/** A message in the journal. Its payload lies in the bytes of its journal row. */
final class JournalEntry {
  final Mailbox mailbox;
  final long seq;
  final SenderUsage sender;
  final @Nullable String id;
  final long receivedAt;
  final long expires;
  final int length;

  private Journal.@Nullable Row row;
  private int offset;
  private boolean queued = true;

  JournalEntry(
      Mailbox mailbox,
      long seq,
      SenderUsage sender,
      @Nullable String id,
      long receivedAt,
      long expires,
      int length) {
    this.mailbox = mailbox;
    this.seq = seq;
    this.sender = sender;
    this.id = id;
    this.receivedAt = receivedAt;
    this.expires = expires;
    this.length = length;
  }

  void placeIn(Journal.Row row, int offset) {
    this.row = row;
    this.offset = offset;
    row.mail.add(this);
    row.queued++;
  }

  Payload payload() {
    return new Payload(requireNonNull(row).bytes, offset, length);
  }

  int weight() {
    return MailLimits.weigh(length);
  }

  boolean isQueued() {
    return queued;
  }

  void markGone() {
    queued = false;
    requireNonNull(row).queued--;
  }
}
