package dev.rollcall.tools.cli;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Turns SIGTERM, SIGINT and SIGHUP into a request to stop, and keeps the command's exit status. */
public final class StopSignals implements StopRequest {
  private static final long GRACE_SECONDS = 20;

  private final CountDownLatch finished = new CountDownLatch(1);
  private volatile int status = Exit.FAILURE;
  private @Nullable CompletableFuture<Void> stop;

  @Override
  public synchronized CompletableFuture<Void> watch() {
    if (stop == null) {
      CompletableFuture<Void> request = new CompletableFuture<>();
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> awaitCommand(request), "rollcall-stop"));
      stop = request;
    }
    return stop;
  }

  /** The command has returned. */
  public void finished(int exitStatus) {
    status = exitStatus;
    finished.countDown();
  }

  private void awaitCommand(CompletableFuture<Void> request) {
    if (finished.getCount() == 0) {
      return;
    }
    request.complete(null);
    try {
      finished.await(GRACE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    // The JVM would report the signal, which service managers take for a crash.
    Runtime.getRuntime().halt(status);
  }
}
