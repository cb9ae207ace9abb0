package dev.rollcall.tools.conversation;

import dev.rollcall.tools.conversation.UnreadMail.Waiting;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out what {@link WakePolicy} decides for one conversation, by its host's means. */
final class WakeSender {
  private static final Logger LOG = LoggerFactory.getLogger(WakeSender.class);

  private final String conversation;
  private final RunningHost host;
  private final InstantSource clock;
  private final Supplier<Waiting> waiting;
  private final BooleanSupplier takeWake;
  private final List<Waker> linkWakers = new CopyOnWriteArrayList<>();

  // Guarded by this, which is never held while a host is called.
  private final WakePolicy policy;

  WakeSender(
      String conversation,
      RunningHost host,
      int budget,
      InstantSource clock,
      Supplier<Waiting> waiting,
      BooleanSupplier takeWake) {
    this.conversation = conversation;
    this.host = host;
    this.clock = clock;
    this.waiting = waiting;
    this.takeWake = takeWake;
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

  synchronized boolean isSpent() {
    return policy.isSpent();
  }

  synchronized void refill() {
    policy.refill();
  }

  synchronized boolean canWake() {
    return policy.hasBudget() && waker() != null;
  }

  synchronized HookAnswer answer(HostEvent event) {
    Waiting waits = waiting.get();
    // An offer is for an idle agent, and the broker chooses which. No hook waits for that.
    boolean includesOffers = event.kind() == HostEvent.Kind.OPERATOR_PROMPT || waker() == null;
    boolean tells = waits == Waiting.MAIL || (waits == Waiting.OFFERS && includesOffers);
    String forAgent = policy.follow(event, tells, clock.millis());
    return new HookAnswer(forAgent, event.kind().endsTurn() ? policy.wordForPerson() : null);
  }

  /** Follows an event that no hook waits on, and so takes no output. */
  synchronized void follow(HostEvent event) {
    policy.follow(event, false, clock.millis());
  }

  void wakeIfDue() throws InterruptedException {
    Waker waker = waker();
    Waiting reason = waker == null ? Waiting.NOTHING : dueFor(waker);
    if (waker == null
        || reason == Waiting.NOTHING
        || (reason == Waiting.OFFERS && !takeWake.getAsBoolean())) {
      return;
    }
    String notice = notice(waker, reason);
    if (notice == null) {
      return;
    }
    try {
      waker.wake(notice);
    } catch (IOException e) {
      LOG.warn("Could not wake the agent: {}", e.getMessage());
      failed();
    }
  }

  /** Keeps a caller of the link if the host wants one, and returns what to run when it leaves. */
  synchronized Runnable attend(Waker linkWaker) {
    if (host.wantsLinkWaker(linkWakers.size())) {
      linkWakers.add(linkWaker);
    } else {
      linkWaker.dismiss();
    }
    return () -> linkWakers.remove(linkWaker);
  }

  boolean isAttended() {
    return !linkWakers.isEmpty();
  }

  void dismissLinkWakers() {
    linkWakers.forEach(Waker::dismiss);
  }

  private synchronized Waiting dueFor(Waker waker) {
    long now = clock.millis();
    if (policy.wakeWentUnheard(now)) {
      host.wakeWentUnheard();
    }
    if (!policy.wakeIsDue(waker.delayMs(), now)) {
      return Waiting.NOTHING;
    }
    Waiting waits = waiting.get();
    if (waits == Waiting.NOTHING) {
      policy.looking();
    }
    return waits;
  }

  /** Null if a turn has begun while the broker was asked. */
  private synchronized @Nullable String notice(Waker waker, Waiting reason) {
    long now = clock.millis();
    if (!policy.wakeIsDue(waker.delayMs(), now)) {
      return null;
    }
    String notice = policy.wake(now);
    return reason == Waiting.OFFERS ? WakePolicy.OFFER_NOTICE : notice;
  }

  private synchronized void failed() {
    policy.wakeFailed(clock.millis());
    host.wakeWentUnheard();
  }

  private @Nullable Waker waker() {
    return linkWakers.stream().findFirst().orElseGet(() -> host.waker(conversation));
  }
}
