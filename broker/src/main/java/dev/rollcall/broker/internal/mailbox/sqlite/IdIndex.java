package dev.rollcall.broker.internal.mailbox.sqlite;

import java.security.SecureRandom;
import java.sql.SQLException;

/**
 * Where in one mailbox a message with a given sender and id may be: a hash table of sequence
 * numbers. It only gives hints, which the caller checks. So it need not hear when a message leaves,
 * and drops acknowledged ones when it runs out of room.
 */
final class IdIndex {
  /** Secret, so that no sender can choose ids that collide. */
  private static final long MULTIPLIER = new SecureRandom().nextLong() | 1;

  private static final int LEAST_SLOTS = 16;
  private static final long EMPTY = 0;
  private static final long WRONG = -1;

  /** Checks a hint. */
  interface Check {
    boolean isAt(long seq) throws SQLException;
  }

  private int[] hashes = new int[LEAST_SLOTS];
  private long[] seqs = new long[LEAST_SLOTS];
  private int size;

  static int hash(String sender, String id) {
    long hash = sender.hashCode() * MULTIPLIER;
    for (int i = 0; i < id.length(); i++) {
      hash = (hash + id.charAt(i)) * MULTIPLIER;
    }
    return (int) (((hash ^ (hash >>> 32)) * MULTIPLIER) >>> 32);
  }

  /** Whether a hint for this hash, after {@code removedThrough}, passes the check. */
  boolean anyMatch(int hash, long removedThrough, Check check) throws SQLException {
    for (int slot = hash & mask(); seqs[slot] != EMPTY; slot = (slot + 1) & mask()) {
      if (hashes[slot] == hash && seqs[slot] > removedThrough && check.isAt(seqs[slot])) {
        return true;
      }
    }
    return false;
  }

  /** Spares later checks of a message that turned out to be gone. */
  void forget(int hash, long seq) {
    for (int slot = hash & mask(); seqs[slot] != EMPTY; slot = (slot + 1) & mask()) {
      seqs[slot] = seqs[slot] == seq ? WRONG : seqs[slot];
    }
  }

  void add(int hash, long seq, long removedThrough) {
    if (4 * size >= 3 * seqs.length) {
      keepAfter(removedThrough);
    }
    put(hash, seq);
  }

  /** Whether most of it is for mail that expired or was evicted from the middle. */
  boolean isTooLargeFor(int messages) {
    return seqs.length > 1024 + 16L * messages;
  }

  long heapBytes() {
    return (long) seqs.length * (Integer.BYTES + Long.BYTES);
  }

  private void keepAfter(long removedThrough) {
    int[] oldHashes = hashes;
    long[] oldSeqs = seqs;
    int kept = 0;
    for (long seq : oldSeqs) {
      kept += seq > removedThrough ? 1 : 0;
    }
    int slots = Math.max(LEAST_SLOTS, 4 * Integer.highestOneBit(kept));
    hashes = new int[slots];
    seqs = new long[slots];
    size = 0;
    for (int slot = 0; slot < oldSeqs.length; slot++) {
      if (oldSeqs[slot] > removedThrough) {
        put(oldHashes[slot], oldSeqs[slot]);
      }
    }
  }

  private void put(int hash, long seq) {
    int slot = hash & mask();
    while (seqs[slot] != EMPTY) {
      slot = (slot + 1) & mask();
    }
    hashes[slot] = hash;
    seqs[slot] = seq;
    size++;
  }

  private int mask() {
    return seqs.length - 1;
  }
}
