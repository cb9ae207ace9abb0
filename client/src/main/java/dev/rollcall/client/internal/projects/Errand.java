package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.Foundation;
import dev.rollcall.client.internal.running.Worker;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A worker that keeps one poll or stream open at a broker, until it or its session is closed. */
public final class Errand implements AutoCloseable {
  private static final long ENDING_MS = 500;

  /** The name of its calls. No session id has a space, so no mailbox's poll shares it. */
  public final String poll = "errand " + Hex.random(8);

  private final Foundation foundation;
  private final Runnable closer = this::close;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final CompletableFuture<Worker> worker = new CompletableFuture<>();

  public Errand(Foundation foundation) {
    this.foundation = foundation;
  }

  /** Repeats the step, backing off while it fails. */
  public void persist(String name, Worker.Step step) {
    foundation.closing().listen(closer);
    worker.complete(foundation.background().spawn(name, step));
  }

  /** Repeats the step through outages. Any other failure ends the errand. */
  public void start(String name, Worker.Step step) {
    persist(
        name,
        () -> {
          try {
            return step.run();
          } catch (RuntimeException e) {
            if (e instanceof RollcallException known && Brokers.mayPass(known)) {
              throw e;
            }
            ended.completeExceptionally(e);
            close();
            return 0;
          }
        });
  }

  /** Completes when it is closed, or with the failure that ended it. */
  public CompletableFuture<Void> ended() {
    return ended;
  }

  /** Cuts the current call or rest short, so that the step runs again. */
  public void restart() {
    interrupt();
    worker.join().wake();
  }

  @Override
  public void close() {
    Worker running = worker.join();
    running.stop();
    foundation.closing().unlisten(closer);
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(ENDING_MS);
    running.interruptUntilEnded(this::interrupt, deadline);
    ended.complete(null);
  }

  private void interrupt() {
    foundation.relays().all().forEach(relay -> relay.interrupt(poll));
  }
}
