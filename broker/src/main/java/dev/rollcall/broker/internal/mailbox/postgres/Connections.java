package dev.rollcall.broker.internal.mailbox.postgres;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.storage.Database.Work;
import dev.rollcall.broker.internal.storage.Postgres;
import dev.rollcall.broker.internal.storage.PostgresDatabase;
import dev.rollcall.protocol.ErrorCode;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/**
 * Mail's share of the database's connections, with a thread for each. They outnumber the queues of
 * {@link Batches} that may be waiting for a lock.
 */
final class Connections implements AutoCloseable {
  private final PostgresDatabase database;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(
          Postgres.MAIL_CONNECTIONS, new DefaultThreadFactory("rollcall-mail"));

  Connections(PostgresDatabase database) {
    this.database = database;
  }

  /** Each statement of the work commits by itself. */
  <T> CompletableFuture<T> run(Work<T> work) {
    try {
      return CompletableFuture.supplyAsync(() -> database.onConnection(work), threads);
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(
          ErrorCode.STORAGE_FAILED.because("The broker is stopping. Try again in a moment."));
    }
  }

  /** Lets the work that is under way end. */
  @Override
  public void close() {
    threads.shutdown();
    try {
      threads.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
