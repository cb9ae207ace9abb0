package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.protocol.Address;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What memory holds of one mailbox: its newer messages, which are in the journal, and a summary of
 * its older ones, which are in the archive.
 */
final class Mailbox {
  final Address address;
  final String addressText;
  final byte[] addressBytes;
  final long checksum;

  /** Its messages in the archive, after {@link #removedThrough}. */
  int archived;

  /** No message expires before this, though the one that set it may be gone. */
  long earliestExpiry = SendItem.NEVER;

  /** Messages up to here are gone for readers, even if the disk does not know yet. */
  long removedThrough;

  /** Whether its oldest run in the archive starts with messages that are gone. */
  boolean untrimmed;

  /** The journal row that says so, and so must stay until the run is trimmed. */
  Journal.@Nullable Row removalRow;

  /** False once the table of evictions is known to have no row for it. */
  boolean mayHaveEvictions = true;

  /** A cache of its oldest runs, without a gap. */
  final ArrayDeque<Run> runs = new ArrayDeque<>(1);

  /** A cache that covers both tiers. */
  @Nullable IdIndex ids;

  /** What {@link #cacheBytes} was when it was last counted. */
  long countedCacheBytes;

  private final ArrayDeque<JournalEntry> queue = new ArrayDeque<>(2);

  Mailbox(Address address) {
    this.address = address;
    this.addressText = address.toString();
    this.addressBytes = addressText.getBytes(US_ASCII);
    this.checksum = Cursors.checksum(addressBytes);
  }

  int size() {
    return archived + queue.size();
  }

  Iterable<JournalEntry> journalled() {
    return queue;
  }

  @Nullable JournalEntry oldestJournalled() {
    return queue.peekFirst();
  }

  @Nullable JournalEntry journalledAt(long seq) {
    for (JournalEntry mail : queue) {
      if (mail.seq >= seq) {
        return mail.seq == seq ? mail : null;
      }
    }
    return null;
  }

  void add(JournalEntry mail) {
    queue.addLast(mail);
    earliestExpiry = Math.min(earliestExpiry, mail.expires);
  }

  JournalEntry removeOldest() {
    return queue.removeFirst();
  }

  /**
   * Removes expired mail from the journalled part, and sets {@link #earliestExpiry} by the rest.
   */
  List<JournalEntry> removeExpired(long now) {
    List<JournalEntry> expired = queue.stream().filter(mail -> mail.expires < now).toList();
    queue.removeIf(mail -> mail.expires < now);
    earliestExpiry = queue.stream().mapToLong(mail -> mail.expires).min().orElse(SendItem.NEVER);
    return expired;
  }

  long cacheBytes() {
    long bytes = ids == null ? 0 : ids.heapBytes();
    for (Run run : runs) {
      bytes += run.heapBytes();
    }
    return bytes;
  }

  void dropCaches() {
    ids = null;
    runs.clear();
  }
}
