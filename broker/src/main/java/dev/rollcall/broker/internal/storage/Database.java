package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL away from the event loops.
 *
 * <p>A future fails with the exception that its work threw, or with {@code STORAGE_FAILED} or
 * {@code STORAGE_FULL} if the database did. Its callbacks may run on the database's thread, so they
 * must not block, and above all not wait for other work.
 */
public interface Database extends AutoCloseable {
  /** The lock of all that has none of its own: who may get in, and who is a member of what. */
  String GENERAL = "general";

  /** Statements to run. It must not keep {@code sql}, nor commit or roll back. */
  @FunctionalInterface
  interface Work<T extends @Nullable Object> {
    T run(Sql sql) throws SQLException;
  }

  /**
   * Runs work atomically under a lock, and completes once it is synced to disk. The lock holds
   * across all the brokers that share the database, and work under other locks may run beside it.
   *
   * <p>Waiting work shares one commit; work that throws is undone without harm to the rest. Work
   * that waits long for a lock is undone and run again, so what it does outside the database must
   * bear repeating. Work that failed with a broken connection may have committed.
   */
  <T extends @Nullable Object> CompletableFuture<T> transact(String lock, Work<T> work);

  default <T extends @Nullable Object> CompletableFuture<T> transact(Work<T> work) {
    return transact(GENERAL, work);
  }

  /** Runs work that only reads. It sees what is committed, and nothing else. */
  <T extends @Nullable Object> CompletableFuture<T> read(Work<T> work);

  /**
   * Hears a topic's {@link Sql#signal}s after their commit, whichever broker made them. Neither
   * callback may block.
   *
   * @param missed runs when some may have been lost, as after a broken connection
   */
  void listen(String topic, Consumer<String> heard, Runnable missed);

  /** Rids its files of what was deleted or replaced, where the database has a way to. */
  default CompletableFuture<Void> scrub() {
    return CompletableFuture.completedFuture(null);
  }

  CommitTimes commitTimes();

  /** Finishes the work already given, and refuses any more. */
  @Override
  void close();

  /** {@link #transact} and wait, for use while the broker starts. */
  default <T extends @Nullable Object> T transactNow(Work<T> work) {
    try {
      return transact(work).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RollcallException refusal ? refusal : e;
    }
  }

  /**
   * Brings a layer's tables up to date while the broker starts, and refuses tables that are newer.
   *
   * @param versions a script for each version, oldest first. A released one never changes.
   * @return the version that it found, which is 0 if the layer is new here
   */
  default int migrate(String layer, List<String> versions) {
    return transactNow(sql -> Schema.migrate(sql, layer, versions));
  }
}
