package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.rollcall.protocol.Address;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The mailboxes with new mail whose polls are yet to be woken, and when to wake them.
 *
 * <p>Usually that is at once. But when sends crowd in, most of the broker's time goes into round
 * trips, and it pays to let a second send reach each mailbox first. That is no use to senders who
 * wait for an answer, so a wait that gained nothing is not repeated for a while.
 */
final class Arrivals {

  private static final int WANTED_PER_MAILBOX = 2;
  private static final long WAIT_NANOS_PER_SEND = MICROSECONDS.toNanos(100);
  private static final long LONGEST_WAIT_NANOS = MILLISECONDS.toNanos(50);
  private static final int PAUSE_PER_WASTED_WAIT = 20;

  private final Set<Address> mailboxes = new LinkedHashSet<>();
  private int deliveries;
  private int sends;
  private long firstAt;
  private long pausedUntil;

  /** All times are readings of {@link System#nanoTime}. */
  Arrivals(long now) {
    pausedUntil = now;
  }

  /** Notes a send that is synced. */
  void add(List<Address> recipients, long now) {
    if (sends++ == 0) {
      firstAt = now;
    }
    mailboxes.addAll(recipients);
    deliveries += recipients.size();
  }

  /** How much longer to wait; 0 when it is time to {@link #take} them. */
  long nanosLeft(long now) {
    boolean worthWaiting = mayWait() && deliveries < WANTED_PER_MAILBOX * mailboxes.size();
    return worthWaiting ? Math.max(0, firstAt + patience() - now) : 0;
  }

  List<Address> take(long now) {
    int saved = deliveries - mailboxes.size();
    if (mayWait() && 4 * saved < mailboxes.size()) {
      pausedUntil = now + PAUSE_PER_WASTED_WAIT * patience();
    }
    List<Address> taken = List.copyOf(mailboxes);
    mailboxes.clear();
    deliveries = 0;
    sends = 0;
    return taken;
  }

  private boolean mayWait() {
    return sends >= CommitSize.LEAST_SENDS && firstAt - pausedUntil >= 0;
  }

  private long patience() {
    return Math.min(LONGEST_WAIT_NANOS, sends * WAIT_NANOS_PER_SEND);
  }
}
