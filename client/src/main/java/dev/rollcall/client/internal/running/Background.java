package dev.rollcall.client.internal.running;

import dev.rollcall.client.MessageHandler;
import dev.rollcall.client.RelayListener;
import dev.rollcall.client.internal.concurrent.Signal;
import dev.rollcall.client.internal.delivery.InboxReader;
import dev.rollcall.client.internal.delivery.MailSync;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Announcer;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.protocol.Address;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A started session's workers. Each relay has its own for heartbeats, forwarding and each mailbox,
 * so that none waits for another relay; the agent's callbacks run on one more, which holds no lock.
 */
public final class Background {
  // How soon work that another process stored is noticed.
  private static final long LOOK_MS = 400;
  private static final long UPKEEP_MS = 1000;

  // Long enough for a quick reader's "read" to replace "delivered", and for a burst to share a
  // receipt.
  private static final long RECEIPT_DELAY_MS = 25;
  // A receipt costs as much as many messages do, so the more the last covered, the later the next.
  private static final long RECEIPT_DELAY_PER_MESSAGE_MS = 4;
  private static final long LONGEST_RECEIPT_DELAY_MS = 400;
  private static final long FIRST_LISTING_MS = 1000;
  private static final long DRAIN_MS = 1000;

  // A wall clock that ran this far past the steady one means that the machine slept.
  private static final long SLEPT_MS = 10_000;

  private record Poll(Relay relay, Address mailbox) {}

  private record RelayWorkers(Worker forwarding, Worker judging) {}

  private record Listing(Heartbeat heartbeat, Worker worker) {
    void announceNow() {
      heartbeat.ask();
      worker.wake();
    }
  }

  /** Fires when a relay answers again after a failure. */
  public final Signal reconnected = new Signal();

  private final Self self;
  private final Relays relays;
  private final Announcer announcer;
  private final MailSync sync;
  private final InboxReader reader;
  private final Troubles troubles;
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final Map<Relay, RelayWorkers> served = new ConcurrentHashMap<>();
  private final Map<Poll, Worker> polls = new ConcurrentHashMap<>();
  private final Map<Relay, Listing> listings = new ConcurrentHashMap<>();
  private final CompletableFuture<Boolean> firstListing = new CompletableFuture<>();
  private volatile boolean running;
  private volatile boolean listed;
  private volatile @Nullable Worker handing;
  private volatile @Nullable Runnable afterHandler;
  private volatile @Nullable MessageHandler handler;

  public Background(
      Self self,
      Relays relays,
      Announcer announcer,
      MailSync sync,
      InboxReader reader,
      @Nullable RelayListener listener) {
    this.self = self;
    this.relays = relays;
    this.announcer = announcer;
    this.sync = sync;
    this.reader = reader;
    this.troubles = new Troubles(listener);
    self.mailboxesChanged.listen(this::followMailboxes);
  }

  /** Announces the session, takes in its mail and hands it over. */
  public void start(@Nullable Runnable onArrival) {
    announcer.join();
    listed = true;
    keepMailMoving();
    firstListing.completeOnTimeout(false, FIRST_LISTING_MS, TimeUnit.MILLISECONDS).join();
    Worker worker = add("handler", handing(onArrival));
    self.mailStored.listen(worker::wake);
    handing = worker;
    worker.start();
  }

  /** Takes in and sends mail from now on, whether or not the session is announced. */
  public synchronized void keepMailMoving() {
    if (running) {
      return;
    }
    running = true;
    self.mailQueued.listen(() -> served.values().forEach(own -> own.forwarding().wake()));
    self.mailHeld.listen(() -> served.values().forEach(own -> own.judging().wake()));
    self.receiptOwed.listen(add("receipts", receipts())::wake);
    add("upkeep", upkeep());
    workers.forEach(Worker::start);
    followRelays();
  }

  /** Adds a worker that runs for as long as mail is kept moving. Call it before that begins. */
  public void alongside(String name, Worker.Step step) {
    add(name, step);
  }

  /** Starts a worker for a higher layer, whose failures are reported like the others'. */
  public Worker spawn(String name, Worker.Step step) {
    Worker worker = new Worker(name, step, troubles);
    worker.start();
    return worker;
  }

  public void handleWith(@Nullable MessageHandler next) {
    handler = next;
    self.mailStored.fire();
  }

  /** Runs now; or, if a callback asks, once that has returned and its message counts as read. */
  public void outsideHandler(Runnable action) {
    Worker own = handing;
    if (own != null && own.isCurrent()) {
      afterHandler = action;
    } else {
      action.run();
    }
  }

  public void announceNow() {
    listings.values().forEach(Listing::announceNow);
  }

  /** Gives each relay its workers, and leaves those that the home no longer has. */
  private synchronized void followRelays() {
    if (!running) {
      return;
    }
    List<Relay> wanted = relays.all();
    wanted.forEach(relay -> served.computeIfAbsent(relay, this::serve));
    followMailboxes();
    for (Relay relay : List.copyOf(served.keySet())) {
      if (!wanted.contains(relay)) {
        leave(relay);
      }
    }
  }

  private RelayWorkers serve(Relay relay) {
    if (listed) {
      Heartbeat heartbeat =
          new Heartbeat(
              self, relay, announcer, sync, () -> running, () -> firstListing.complete(true));
      listings.put(relay, new Listing(heartbeat, begin("heartbeat", heartbeat)));
    }
    return new RelayWorkers(
        begin("forward", every(UPKEEP_MS, () -> sync.forward(relay))),
        begin("held", every(UPKEEP_MS, () -> sync.judgeHeld(relay))));
  }

  private void leave(Relay relay) {
    RelayWorkers own = Objects.requireNonNull(served.remove(relay));
    Optional<Worker> beating = Optional.ofNullable(listings.remove(relay)).map(Listing::worker);
    List<Worker> ending =
        Stream.concat(Stream.of(own.forwarding(), own.judging()), beating.stream()).toList();
    ending.forEach(Worker::stop);
    workers.removeAll(ending);
    relays.part(
        relay,
        () ->
            beating.ifPresent(
                worker -> {
                  worker.awaitEnd(DRAIN_MS);
                  relay.unregister(self.address());
                }));
  }

  /** Starts and stops polls, so that there is one for each relay and mailbox. */
  private synchronized void followMailboxes() {
    Set<Poll> wanted = new HashSet<>();
    for (Relay relay : running ? relays.all() : List.<Relay>of()) {
      if (self.takesHomeMail()) {
        wanted.add(new Poll(relay, self.home()));
      }
      wanted.add(new Poll(relay, self.receipts()));
      self.mailboxes().forEach(mailbox -> wanted.add(new Poll(relay, mailbox)));
    }
    Map<Poll, Worker> unwanted = new HashMap<>(polls);
    unwanted.keySet().removeAll(wanted);
    polls.keySet().retainAll(wanted);
    end(unwanted);
    wanted.forEach(poll -> polls.computeIfAbsent(poll, this::startPolling));
    self.mailStored.fire();
  }

  /**
   * Stops the workers and waits for them, so that no late heartbeat follows. Returns whether the
   * session was announced.
   */
  public boolean stop() {
    if (!running) {
      return false;
    }
    synchronized (this) {
      running = false;
    }
    workers.forEach(Worker::stop);
    followMailboxes();
    long deadline = steadyMs() + DRAIN_MS;
    workers.forEach(worker -> worker.awaitEnd(deadline - steadyMs()));
    return listed;
  }

  private Worker startPolling(Poll poll) {
    return spawn(
        "poll", new Poller(poll.relay(), poll.mailbox(), sync, () -> catchUp(poll.relay())));
  }

  private void catchUp(Relay relay) {
    reconnected.fire();
    Listing listing = listings.get(relay);
    if (listing != null) {
      listing.announceNow();
    } else {
      sync.checkUptime(relay);
    }
  }

  private static void end(Map<Poll, Worker> polls) {
    polls.values().forEach(Worker::stop);
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(DRAIN_MS / 3);
    polls.forEach(
        (poll, worker) ->
            worker.interruptUntilEnded(() -> poll.relay().interruptPoll(poll.mailbox()), deadline));
  }

  private Worker.Step handing(@Nullable Runnable onArrival) {
    AtomicLong announced = new AtomicLong();
    return () -> {
      long newest = onArrival == null ? 0 : reader.newestWaiting();
      if (onArrival != null && newest != announced.getAndSet(newest) && newest > 0) {
        onArrival.run();
      }
      MessageHandler current = handler;
      boolean more =
          current != null && reader.dispatch(current, () -> running && afterHandler == null);
      Optional.ofNullable(afterHandler).ifPresent(Runnable::run);
      return more ? 0 : LOOK_MS;
    };
  }

  private Worker.Step receipts() {
    AtomicLong notBefore = new AtomicLong(steadyMs());
    return () -> {
      do {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RECEIPT_DELAY_MS));
      } while (running && steadyMs() < notBefore.get());
      long delayMs = sync.queueReceipts() * RECEIPT_DELAY_PER_MESSAGE_MS;
      notBefore.set(steadyMs() + Math.min(delayMs, LONGEST_RECEIPT_DELAY_MS));
      return Long.MAX_VALUE;
    };
  }

  private Worker.Step upkeep() {
    AtomicLong offset = new AtomicLong(self.now() - steadyMs());
    return every(
        UPKEEP_MS,
        () -> {
          long current = self.now() - steadyMs();
          if (current - offset.getAndSet(current) > SLEPT_MS) {
            relays.all().forEach(Relay::dropConnections);
            polls.keySet().forEach(poll -> poll.relay().interruptPoll(poll.mailbox()));
          }
          sync.upkeep();
          if (relays.refresh()) {
            followRelays();
          }
        });
  }

  private Worker begin(String name, Worker.Step step) {
    Worker worker = add(name, step);
    worker.start();
    return worker;
  }

  private Worker add(String name, Worker.Step step) {
    Worker worker = new Worker(name, step, troubles);
    workers.add(worker);
    return worker;
  }

  private static Worker.Step every(long ms, Runnable action) {
    return () -> {
      action.run();
      return ms;
    };
  }

  private static long steadyMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
