package dev.rollcall.broker.internal.storage;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Lets waiting jobs share a transaction, in which each can fail without harm to the rest.
 *
 * @param bytes results wait for their commit outside the memory budget, so it ends at this much
 * @param nanos it takes no further job after this long
 */
record GroupCommit(long bytes, long nanos, CommitTimes times) {
  /** What all commits under way may hold together. */
  static final long BYTES = Runtime.getRuntime().maxMemory() / 16;

  /** A database's part in it. */
  interface Transaction {
    Sql begin() throws SQLException;

    /** Also has the signals heard. */
    void commit(List<Notification> signals) throws SQLException;

    void rollBack() throws SQLException;
  }

  /** Takes as many jobs as one commit may hold, and returns them. A failure takes them all. */
  List<Job<?>> run(Queue<Job<?>> waiting, Transaction transaction) {
    List<Job<?>> jobs = new ArrayList<>();
    long started = System.nanoTime();
    try {
      Sql sql = transaction.begin();
      if (waiting.size() == 1) {
        jobs.add(waiting.remove());
        if (!jobs.get(0).run(sql)) {
          rollBack(transaction);
          return jobs;
        }
      } else {
        long enough = Allocations.ofThisThread() + bytes;
        do {
          Job<?> job = waiting.remove();
          jobs.add(job);
          runApart(job, sql, jobs.size() % 2 == 0 ? "even" : "odd");
        } while (!waiting.isEmpty()
            && Allocations.ofThisThread() < enough
            && System.nanoTime() - started < nanos);
      }
      transaction.commit(sql.signals);
      times.add(System.nanoTime() - started);
    } catch (SQLException e) {
      rollBack(transaction);
      jobs.addAll(waiting);
      waiting.clear();
      // A refusal may rest on what earlier work wrote, so it does not stand either.
      jobs.forEach(job -> job.failure = e);
    }
    return jobs;
  }

  /**
   * @param savepoint differs from the last job's, whose writes may yet fail before this one is set
   */
  private static void runApart(Job<?> job, Sql sql, String savepoint) throws SQLException {
    int signalled = sql.signals.size();
    sql.savepoint(savepoint);
    if (!job.run(sql)) {
      sql.signals.subList(signalled, sql.signals.size()).clear();
      try {
        sql.rollBackTo(savepoint);
      } catch (SQLException wholeTransactionFailed) {
        // As SQLite's does on a full disk.
        throw job.failure instanceof SQLException cause ? cause : wholeTransactionFailed;
      }
    }
    sql.send("RELEASE " + savepoint);
  }

  private static void rollBack(Transaction transaction) {
    try {
      transaction.rollBack();
    } catch (SQLException alreadyUndone) {
      // The failure that undid it is the one to tell.
    }
  }

  /** Bounds what any work can have kept, unasked. Apart, so that a start does not load JMX. */
  private static final class Allocations {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static long ofThisThread() {
      return THREADS.getCurrentThreadAllocatedBytes();
    }
  }
}
