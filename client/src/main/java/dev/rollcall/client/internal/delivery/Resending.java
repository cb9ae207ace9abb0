package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Status;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * When mail without a receipt goes out again. While an address is silent, only its oldest message
 * is repeated, as a probe: the relay keeps one copy of that, so a sleeper's mailbox neither grows
 * nor churns. Mailboxes keep order, so a receipt then shows that all sent before it was lost.
 */
final class Resending {
  static final long FIRST_DELAY_MS = 15_000;
  static final long LONGEST_DELAY_MS = 15 * 60_000;

  // A quarter of a mailbox, so that healing does not evict. Their receipts release the next ones.
  private static final int AT_ONCE = 256;

  private Resending() {}

  /** Doubles with each probe. A clock that was set back makes it due rather than late. */
  static boolean isDue(SendQueue.Head head, long now) {
    long delayMs = Math.min(FIRST_DELAY_MS << Math.min(head.probes(), 16), LONGEST_DELAY_MS);
    return Math.abs(now - head.queuedAt()) >= delayMs;
  }

  /** Queues the probes that are due, and returns whether there was one. */
  static boolean probe(Store store, long now) {
    List<SendQueue.Head> due = store.read(SendQueue::heads);
    due.removeIf(head -> !isDue(head, now));
    return !due.isEmpty() && store.commit(sql -> askAfter(sql, due, now));
  }

  /** For when receipts were lost: probes each address now. Returns whether there was one. */
  static boolean askAfterAll(Sql sql, long now) {
    return askAfter(sql, SendQueue.heads(sql), now);
  }

  private static boolean askAfter(Sql sql, List<SendQueue.Head> heads, long now) {
    heads.forEach(head -> SendQueue.requeue(sql, head.turn(), true, now));
    return !heads.isEmpty();
  }

  /**
   * Sends a last copy of mail that ran out while this home was not there to probe, since its
   * receipt may have gone astray. A recipient who has it says again how it stands, and one who does
   * not refuses it as expired.
   */
  static void askOnceMore(Sql sql, long now) {
    SendQueue.repeatExpired(sql, now - LONGEST_DELAY_MS, AT_ONCE, now);
  }

  /** Queues what these receipts show to be missing, and returns how many. */
  static int afterReceipts(Sql sql, List<SendQueue.Place> answered, long now) {
    Map<String, SendQueue.Place> latest = new HashMap<>();
    Set<Long> missing = new TreeSet<>();
    for (SendQueue.Place place : answered) {
      latest.merge(place.recipient(), place, (a, b) -> a.turn() > b.turn() ? a : b);
      if (place.probe()) {
        // The address answers, so ask after its other mail too: word of a reading may have been
        // lost.
        missing.addAll(SendQueue.before(sql, place, Status.DELIVERED, AT_ONCE));
      }
    }
    latest
        .values()
        .forEach(
            place -> missing.addAll(SendQueue.before(sql, place, Status.BUS_ACCEPTED, AT_ONCE)));
    missing.forEach(turn -> SendQueue.requeue(sql, turn, false, now));
    return missing.size();
  }
}
