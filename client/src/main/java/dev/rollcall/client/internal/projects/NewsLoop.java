package dev.rollcall.client.internal.projects;

import dev.rollcall.client.internal.concurrent.Afterwards;
import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.running.Background;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.Wake;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one loop that collects an agent's news as it comes, for whichever agent the session is or
 * becomes. It runs for as long as anyone listens.
 */
public final class NewsLoop {
  // How soon a join, or mail, that another process of the session stored is noticed.
  private static final long LOOK_MS = 400;

  public interface Listener {
    PollMode mode();

    /** Hears, on the loop's thread, why a handle that the session still holds cannot be used. */
    void failed(Joined joined, RollcallException why);
  }

  private final Self self;
  private final Relays relays;
  private final Background background;
  private final MailSync sync;
  private final AgentLink link;
  private final AgentNews news;
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private volatile @Nullable BrokerPoll running;
  private volatile boolean restarting;
  private volatile @Nullable SavedHandle ended;
  private long retryAt;

  public NewsLoop(
      Self self,
      Relays relays,
      Background background,
      MailSync sync,
      AgentLink link,
      AgentNews news) {
    this.self = self;
    this.relays = relays;
    this.background = background;
    this.sync = sync;
    this.link = link;
    this.news = news;
    link.changed.listen(this::restart);
    background.reconnected.listen(this::retryEnded);
    self.receiptOwed.listen(this::reportReadsSoon);
    self.closing.listen(this::reportReadsNow);
  }

  public synchronized void add(Listener listener) {
    listeners.add(listener);
    if (running == null) {
      BrokerPoll poll = new BrokerPoll(self, relays, background);
      poll.persist("news", () -> step(poll.name));
      running = poll;
    } else {
      restart();
    }
  }

  public synchronized void remove(Listener listener) {
    BrokerPoll poll = running;
    if (listeners.remove(listener) && listeners.isEmpty() && poll != null) {
      running = null;
      poll.close();
    } else {
      restart();
    }
  }

  /** Cuts the current poll short, since the handle or a listener's mode has changed. */
  public void restart() {
    BrokerPoll poll = running;
    if (poll != null) {
      restarting = true;
      ended = null;
      poll.restart();
    }
  }

  /** Listens until the inbox has a reason to wake, riding out outages. */
  public Wake await(Duration timeout) throws InterruptedException {
    long began = self.now();
    LongSupplier leftMs = () -> TimeUnit.MILLISECONDS.convert(timeout) - (self.now() - began);
    Wake reason = lookOnce();
    if (reason != Wake.TIMEOUT || timeout.isZero()) {
      return reason;
    }
    Waiter waiter = new Waiter(leftMs, new Semaphore(0), new CompletableFuture<>());
    Runnable signal = waiter.signals()::release;
    self.mailStored.listen(signal);
    add(waiter);
    try {
      background.keepMailMoving();
      while (reason == Wake.TIMEOUT && leftMs.getAsLong() > 0) {
        waiter.signals().tryAcquire(Math.min(leftMs.getAsLong(), LOOK_MS), TimeUnit.MILLISECONDS);
        waiter.signals().drainPermits();
        if (waiter.failure().isDone()) {
          throw waiter.failure().join();
        }
        reason = news.takeReasonToWake(link.requireHandle());
      }
      return reason;
    } finally {
      remove(waiter);
      self.mailStored.unlisten(signal);
    }
  }

  public List<String> unreadOffers() {
    return link.handle().map(news::unreadOffers).orElse(List.of());
  }

  public boolean takeWake() {
    return link.handle().filter(news::takeWake).isPresent();
  }

  public void handOver(String session) {
    link.handOver(session);
  }

  private void reportReadsSoon() {
    if (running != null && link.handle().filter(news::hasUnreportedReads).isPresent()) {
      restart();
    }
  }

  /** What is not told now is told when the agent next asks for news. */
  private void reportReadsNow() {
    Afterwards.attempt(
        () ->
            link.handle()
                .filter(news::hasUnreportedReads)
                .ifPresent(
                    handle ->
                        relays.tellWithin(
                            MailSync.PARTING,
                            relay -> {
                              if (relay.equals(link.relay(handle))) {
                                news.reportReads(handle);
                              }
                            })));
  }

  /** A broker that is back may have the right database again. */
  private void retryEnded() {
    if (ended != null) {
      restart();
    }
  }

  /** Finds what is already there, and refuses a handle that has ended. */
  private Wake lookOnce() {
    SavedHandle handle = link.requireHandle();
    link.readMailboxOf(handle);
    try {
      link.poll(handle, PollMode.WAITING, null);
      news.collect(handle);
      Wake reason = news.takeReasonToWake(handle);
      if (reason != Wake.TIMEOUT) {
        return reason;
      }
      sync.exchange(self.mailboxes());
    } catch (RollcallException e) {
      if (!e.mayPass()) {
        link.readMailboxOf(null);
        throw e;
      }
    }
    return news.takeReasonToWake(handle);
  }

  private long step(String poll) {
    restarting = false;
    SavedHandle handle = link.handle().orElse(null);
    if (handle == null || (handle.equals(ended) && System.nanoTime() - retryAt < 0)) {
      link.readMailboxOf(null);
      return LOOK_MS;
    }
    try {
      collect(handle);
      if (!restarting) {
        link.poll(handle, mode(), poll);
      }
      return 0;
    } catch (RollcallException e) {
      if (restarting || !link.handle().equals(Optional.of(handle))) {
        return 0;
      }
      if (Joined.hasEnded(e)) {
        link.readMailboxOf(null);
        news.tellOfOtherDatabase(handle, e);
      }
      if (!e.mayPass()) {
        listeners.forEach(listener -> listener.failed(handle.joined(), e));
      }
      if (!Joined.hasEnded(e)) {
        throw e;
      }
      // Some endings pass: a lapse, a suspension, a broker on the wrong database.
      retryAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Limits.DEFAULT_WAIT_MS);
      ended = handle;
      return 0;
    }
  }

  private void collect(SavedHandle handle) {
    try {
      news.collect(handle);
    } catch (RollcallException e) {
      if (mode() == PollMode.LISTENING || !Joined.hasLapsed(e)) {
        throw e;
      }
      link.poll(handle, mode(), null);
      news.collect(handle);
    }
  }

  private PollMode mode() {
    return listeners.stream()
        .map(Listener::mode)
        .max(Comparator.naturalOrder())
        .orElse(PollMode.LISTENING);
  }

  private record Waiter(
      LongSupplier leftMs, Semaphore signals, CompletableFuture<RollcallException> failure)
      implements Listener {
    @Override
    public PollMode mode() {
      // One whose time ran out in sleep must not bring its agent back online.
      return leftMs.getAsLong() > 0 ? PollMode.WAITING : PollMode.LISTENING;
    }

    @Override
    public void failed(Joined joined, RollcallException why) {
      if (leftMs.getAsLong() > 0) {
        failure.complete(why);
        signals.release();
      }
    }
  }
}
