package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rollcall.broker.internal.mailbox.SendItem;
import dev.rollcall.protocol.Address;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What memory holds of one mailbox: its newer messages, which are in the journal, and a summary of
 * its older ones, which are in the archive.
 */
final class Mailbox {
  private record Identity(SenderUsage sender, String id) {}

  final Address address;
  final byte[] addressBytes;
  final long checksum;

  int archived;

  /** No message expires before this, though the one that set it may be gone. */
  long earliestExpiry = SendItem.NEVER;

  /** Messages up to here are gone for readers, even if the disk does not know yet. */
  long removedThrough;

  /** False once the table of evictions is known to have no row for it. */
  boolean mayHaveEvictions = true;

  private final ArrayDeque<JournalEntry> queue = new ArrayDeque<>(2);
  private final Map<Identity, JournalEntry> identities = new HashMap<>();

  Mailbox(Address address) {
    this.address = address;
    this.addressBytes = address.toString().getBytes(US_ASCII);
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

  boolean hasJournalled(SenderUsage sender, String id) {
    return identities.containsKey(new Identity(sender, id));
  }

  void add(JournalEntry mail) {
    queue.addLast(mail);
    earliestExpiry = Math.min(earliestExpiry, mail.expires);
    if (mail.id != null) {
      identities.put(new Identity(mail.sender, mail.id), mail);
    }
  }

  JournalEntry removeOldest() {
    JournalEntry mail = queue.removeFirst();
    forgetIdentity(mail);
    return mail;
  }

  /**
   * Removes expired mail from the journalled part, and sets {@link #earliestExpiry} by the rest.
   */
  List<JournalEntry> removeExpired(long now) {
    List<JournalEntry> expired = queue.stream().filter(mail -> mail.expires < now).toList();
    queue.removeIf(mail -> mail.expires < now);
    expired.forEach(this::forgetIdentity);
    earliestExpiry = queue.stream().mapToLong(mail -> mail.expires).min().orElse(SendItem.NEVER);
    return expired;
  }

  // A replay brings back expired mail, whose id a later message may have taken over.
  private void forgetIdentity(JournalEntry mail) {
    if (mail.id != null) {
      identities.remove(new Identity(mail.sender, mail.id), mail);
    }
  }
}
