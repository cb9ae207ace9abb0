package dev.rollcall.tools.conversation;

import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out what {@link WakePolicy} decides for one conversation, by its host's means. */
final class WakeSender {
  private static final Logger LOG = LoggerFactory.getLogger(WakeSender.class);

  private final String conversation;
  private final RunningHost host;
  private final InstantSource clock;
  private final BooleanSupplier anythingWaits;
  private final List<Waker> attendants = new CopyOnWriteArrayList<>();

  // Guarded by this, which is never held while a host is called.
  private final WakePolicy policy;

  WakeSender(
      String conversation,
      RunningHost host,
      int budget,
      InstantSource clock,
      BooleanSupplier anythingWaits) {
    this.conversation = conversation;
    this.host = host;
    this.clock = clock;
    this.anythingWaits = anythingWaits;
    policy = new WakePolicy(budget, host.continuesTurns());
  }

  synchronized void news() {
    policy.news(clock.millis());
  }

  synchronized void looking() {
    policy.looking();
  }

  synchronized boolean turnRuns() {
    return policy.turnRuns();
  }

  synchronized boolean canWake() {
    return policy.hasBudget() && waker() != null;
  }

  synchronized HookAnswer answer(HostEvent event) {
    String forAgent = policy.follow(event, anythingWaits.getAsBoolean(), clock.millis());
    return new HookAnswer(forAgent, event.kind().endsTurn() ? policy.wordForPerson() : null);
  }

  /** Follows an event that no hook waits on, and so takes no output. */
  synchronized void follow(HostEvent event) {
    policy.follow(event, false, clock.millis());
  }

  void wakeIfDue() throws InterruptedException {
    Waker waker = waker();
    String notice = waker == null ? null : dueNotice(waker);
    if (waker == null || notice == null) {
      return;
    }
    try {
      waker.wake(notice);
    } catch (IOException e) {
      LOG.warn("Could not wake the agent: {}", e.getMessage());
      failed();
    }
  }

  /** Keeps the attendant if the host wants one, and returns what to run when it leaves. */
  synchronized Runnable attend(Waker attendant) {
    if (host.wantsAttendant(attendants.size())) {
      attendants.add(attendant);
    } else {
      attendant.dismiss();
    }
    return () -> attendants.remove(attendant);
  }

  boolean isAttended() {
    return !attendants.isEmpty();
  }

  void dismissAttendants() {
    attendants.forEach(Waker::dismiss);
  }

  private synchronized @Nullable String dueNotice(Waker waker) {
    long now = clock.millis();
    if (policy.wakeWentUnheard(now)) {
      host.wakeWentUnheard();
    }
    if (!policy.wakeIsDue(waker.delayMs(), now)) {
      return null;
    }
    if (!anythingWaits.getAsBoolean()) {
      policy.looking();
      return null;
    }
    return policy.wake(now);
  }

  private synchronized void failed() {
    policy.wakeFailed(clock.millis());
    host.wakeWentUnheard();
  }

  private @Nullable Waker waker() {
    return attendants.stream().findFirst().orElseGet(() -> host.waker(conversation));
  }
}
