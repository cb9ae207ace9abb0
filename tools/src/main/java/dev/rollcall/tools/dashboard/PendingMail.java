package dev.rollcall.tools.dashboard;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Sends what was written in an outage once a relay is back, also with no page open. */
final class PendingMail implements AutoCloseable {
  private static final long PAUSE_SECONDS = 2;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> tries;

  PendingMail(Rollcall client) {
    tries =
        thread.scheduleWithFixedDelay(
            () -> send(client), PAUSE_SECONDS, PAUSE_SECONDS, TimeUnit.SECONDS);
  }

  @Override
  public void close() {
    tries.cancel(false);
    thread.shutdown();
  }

  private static void send(Rollcall client) {
    try {
      if (client.undelivered().stream().anyMatch(mail -> mail.status() == Status.PENDING)) {
        client.sync();
      }
    } catch (RollcallException e) {
      // The mail is kept for the next try, and a page that opens shows the cause.
    }
  }
}
