package dev.rollcall.broker.internal.storage;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the log and the callers are told when either kind of database fails. Thread-safe. */
final class Failures {
  private static final Logger LOG = LoggerFactory.getLogger(Database.class);

  private final String database;
  private volatile long quietUntilNanos = System.nanoTime();

  Failures(String database) {
    this.database = database;
  }

  /** Once a minute at most. */
  void log(SQLException failure) {
    if (System.nanoTime() - quietUntilNanos >= 0) {
      quietUntilNanos = System.nanoTime() + SECONDS.toNanos(60);
      LOG.error("The database {} failed: {}", database, failure.getMessage());
    }
  }

  static RollcallException diskIsFull(SQLException failure) {
    return ErrorCode.STORAGE_FULL.because(
        "The broker's disk is full, and nothing was stored. Try again when it has room.", failure);
  }

  static RollcallException stopping() {
    return ErrorCode.STORAGE_FAILED.because("The broker is stopping. Try again in a moment.");
  }
}
