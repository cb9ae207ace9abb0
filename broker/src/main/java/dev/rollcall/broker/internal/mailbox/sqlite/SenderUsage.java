package dev.rollcall.broker.internal.mailbox.sqlite;

/** A sending key, shared by its messages in memory, so it is compared by identity. */
final class SenderUsage {
  final String key;

  /** The weight of its messages that are still in the journal. */
  long journalBytes;

  SenderUsage(String key) {
    this.key = key;
  }
}
