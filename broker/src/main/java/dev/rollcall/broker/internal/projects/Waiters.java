package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.projects.ledger.Agent;
import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.Woken;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The polls that wait on this broker for an agent's news. They hold no thread. Thread-safe. */
final class Waiters {
  private static final int POLLS_PER_HANDLE = 16;

  private record Waiter(String mailbox, long after, CompletableFuture<Woken> woken) {}

  /** Each waiter stands under its handle, its mailbox, and the audience of each of its targets. */
  private final Index<Waiter> waiters = new Index<>();

  Waiters(Database database) {
    database.listen(Topics.NEWS, detail -> hear(Topics.Call.parse(detail)), this::sendAllBack);
    database.listen(
        Topics.ENDED,
        handle -> waiters.under(handle).forEach(Waiters::sendBack),
        this::sendAllBack);
  }

  void park(Agent agent, long after, CompletableFuture<Woken> woken) {
    if (waiters.count(agent.handle()) >= POLLS_PER_HANDLE) {
      throw ErrorCode.RATE_LIMITED.because(
          "An agent may wait " + POLLS_PER_HANDLE + " times at once. End the other waits.");
    }
    List<String> keys = new ArrayList<>(List.of(agent.handle(), agent.mailbox()));
    agent.targets().forEach(target -> keys.add(Topics.audienceOf(agent.project(), target)));
    Waiter waiter = new Waiter(agent.mailbox(), after, woken);
    waiters.add(waiter, keys);
    woken.thenRun(() -> waiters.remove(waiter, keys));
  }

  private void hear(Topics.Call call) {
    for (Waiter waiter : waiters.under(call.audience())) {
      if (call.news().seq() > waiter.after() && !waiter.mailbox().equals(call.except())) {
        waiter.woken().complete(call.news());
      }
    }
  }

  private void sendAllBack() {
    waiters.all().forEach(Waiters::sendBack);
  }

  /** Its next poll finds out what happened. */
  private static void sendBack(Waiter waiter) {
    waiter.woken().complete(Woken.NOT);
  }
}
