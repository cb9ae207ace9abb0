package dev.rollcall.tools.conversation;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.swarm.Activity;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the broker what an agent does, in order and on a thread of its own, so that no hook waits
 * for the network. Only the latest report outlasts an outage.
 */
final class ActivityReporter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ActivityReporter.class);
  private static final int WAITING_REPORTS = 32;

  private final Agent agent;
  private final Swarms swarms;
  private final BlockingDeque<Activity> waiting = new LinkedBlockingDeque<>(WAITING_REPORTS);
  private final AtomicBoolean seen = new AtomicBoolean();

  // One waiting run takes all that has come since.
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(1),
          new ThreadPoolExecutor.DiscardPolicy());

  ActivityReporter(Agent agent, Swarms swarms) {
    this.agent = agent;
    this.swarms = swarms;
  }

  synchronized void report(Activity activity) {
    while (!waiting.offerLast(activity)) {
      waiting.pollFirst();
    }
    retry();
  }

  void heartbeat() {
    seen.set(true);
    thread.execute(this::drain);
  }

  void retry() {
    if (!waiting.isEmpty()) {
      thread.execute(this::drain);
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private void drain() {
    boolean beat = seen.getAndSet(false);
    for (Activity next = waiting.pollFirst(); next != null; next = waiting.pollFirst()) {
      beat = false;
      if (!send(next) && waiting.isEmpty()) {
        waiting.offerFirst(next);
        return;
      }
    }
    if (beat) {
      attempt(agent::heartbeat);
    }
  }

  private boolean send(Activity activity) {
    return attempt(
        () -> {
          try {
            swarms.report(activity);
          } catch (RollcallException e) {
            if (!Joined.hasLapsed(e)) {
              throw e;
            }
            agent.resume();
            swarms.report(activity);
          }
        });
  }

  /**
   * Returns false if it is worth trying again. The agent's next tool call says what else is wrong.
   */
  private static boolean attempt(Runnable call) {
    try {
      call.run();
      return true;
    } catch (RollcallException e) {
      LOG.debug("The project was not told", e);
      return !e.mayPass();
    }
  }
}
