package dev.rollcall.broker.internal.storage;

import dev.rollcall.protocol.RollcallException;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Work whose outcome is held back until its commit is known. One thread at a time runs it. */
final class Job<T extends @Nullable Object> {
  final CompletableFuture<T> future = new CompletableFuture<>();
  final long givenAtNanos = System.nanoTime();

  /** Of its latest run, or of the commit that held it. */
  @Nullable Throwable failure;

  /** The lock that its latest run asked for and did not get. */
  @Nullable String awaitedLock;

  private final Database.Work<T> work;
  private @Nullable T result;

  Job(Database.Work<T> work) {
    this.work = work;
  }

  /** Returns whether the work succeeded. */
  boolean run(Sql sql) {
    failure = null;
    try {
      result = work.run(sql);
    } catch (SQLException | RuntimeException | Error e) {
      failure = e;
    }
    awaitedLock = sql.awaitedLock();
    return failure == null;
  }

  void complete(Function<SQLException, RollcallException> explain) {
    if (failure == null) {
      future.complete(result);
    } else {
      future.completeExceptionally(failure instanceof SQLException e ? explain.apply(e) : failure);
    }
  }
}
