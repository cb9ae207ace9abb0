package dev.rollcall.broker.internal.mailbox.sqlite;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * How many sends a commit waits for. Busy senders come back as soon as they are answered, and one
 * sync for all of them costs less than two for half each. A few senders never wait.
 */
final class CommitSize {
  static final int LEAST_SENDS = 4;
  static final long LONGEST_WAIT_NANOS = MICROSECONDS.toNanos(500);

  /**
   * Every so many commits, one waits the whole time, to find out whether more senders have come.
   */
  private static final int RECOUNT_EVERY = 32;

  private int size;
  private int commits;

  void committed(int sends) {
    size = sends;
    commits++;
  }

  boolean isComplete(int sends) {
    return size < LEAST_SENDS || (sends >= size && commits % RECOUNT_EVERY != 0);
  }
}
