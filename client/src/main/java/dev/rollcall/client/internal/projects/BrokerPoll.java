package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.running.Background;
import dev.rollcall.client.internal.running.Worker;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A worker that keeps one poll or stream open at a broker, until it or its session is closed. */
public final class BrokerPoll implements AutoCloseable {
  private static final long ENDING_MS = 500;

  /** The name of its calls. No session id has a space, so no mailbox's poll shares it. */
  public final String name = "poll " + Hex.random(8);

  private final Self self;
  private final Relays relays;
  private final Background background;
  private final Runnable closer = this::close;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final CompletableFuture<Worker> worker = new CompletableFuture<>();

  BrokerPoll(Self self, Relays relays, Background background) {
    this.self = self;
    this.relays = relays;
    this.background = background;
  }

  /** Repeats the step, backing off while it fails. */
  public void persist(String thread, Worker.Step step) {
    self.closing.listen(closer);
    worker.complete(background.spawn(thread, step));
  }

  /** Repeats the step through outages. Any other failure ends it. */
  public void start(String thread, Worker.Step step) {
    persist(
        thread,
        () -> {
          try {
            return step.run();
          } catch (RuntimeException e) {
            if (e instanceof RollcallException known && known.mayPass()) {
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
  void restart() {
    interrupt();
    wake();
  }

  /** Cuts only a rest short. */
  public void wake() {
    worker.join().wake();
  }

  @Override
  public void close() {
    Worker running = worker.join();
    running.stop();
    self.closing.unlisten(closer);
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(ENDING_MS);
    running.interruptUntilEnded(this::interrupt, deadline);
    ended.complete(null);
  }

  private void interrupt() {
    relays.all().forEach(relay -> relay.interrupt(name));
  }
}
