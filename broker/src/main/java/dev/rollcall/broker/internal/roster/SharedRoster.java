package dev.rollcall.broker.internal.roster;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.RollcallException;
import java.time.InstantSource;
import java.util.Base64;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the rosters of several brokers alike, by signals alone. Each change has a version, and the
 * latest for an address wins, so changes may come twice or in any order. A broker that starts, or
 * that missed signals, says so, and all of them repeat what they know. Thread-safe.
 */
public final class SharedRoster implements RosterWriter {
  private static final String CHANGED = "roster";
  private static final String JOINED = "roster-joined";

  /** A session's listing, or null if it left. */
  private record Change(Address address, long version, @Nullable Listing listing) {
    static Change decode(String text) {
      String[] parts = text.split(" ", -1);
      Address address = Address.parse(parts[0]);
      Listing listing =
          parts.length == 2
              ? null
              : new Listing(
                  address,
                  Base64.getDecoder().decode(parts[3]),
                  Long.parseLong(parts[2]),
                  parts[4]);
      return new Change(address, Long.parseLong(parts[1]), listing);
    }

    String encode() {
      String head = address + " " + version;
      return listing == null
          ? head
          : head
              + " "
              + listing.receivedAt()
              + " "
              + Base64.getEncoder().encodeToString(listing.openJson())
              + " "
              + listing.account();
    }

    boolean replaces(@Nullable Change known) {
      return known == null
          || version > known.version
          || (version == known.version && listing == null);
    }
  }

  private final Roster roster;
  private final int capacity;
  private final Database database;
  private final InstantSource clock;
  private final ScheduledExecutorService timers;

  /** Oldest first. Departures are kept, so that a broker that missed one cannot undo it. */
  private final Map<Address, Change> latest = new LinkedHashMap<>();

  private final Set<Address> unsent = new HashSet<>();
  private boolean joinUnsent;
  private @Nullable Sending nextSend;
  private long startedAt;

  public SharedRoster(
      Roster roster,
      int capacity,
      Database database,
      InstantSource clock,
      ScheduledExecutorService timers) {
    this.roster = roster;
    this.capacity = capacity;
    this.database = database;
    this.clock = clock;
    this.timers = timers;
    database.listen(CHANGED, change -> hear(Change.decode(change)), () -> {});
    database.listen(JOINED, time -> repeatAll(Long.parseLong(time)), this::join);
    join();
  }

  @Override
  public CompletionStage<?> announce(Listing listing) {
    return change(listing.address(), listing);
  }

  @Override
  public CompletionStage<?> unregister(Address address) {
    return change(address, null);
  }

  /**
   * When any broker last joined. All give the same answer, or clients would see a restart whenever
   * a proxy chose another; and a reconnection counts, since a failover may have lost mail.
   */
  @Override
  public synchronized long startedAt() {
    return startedAt;
  }

  /**
   * The answer waits until the others are told, but presence goes on while the database is away.
   */
  private synchronized CompletionStage<?> change(Address address, @Nullable Listing listing) {
    Change known = latest.get(address);
    apply(
        new Change(
            address, Math.max(clock.millis(), known == null ? 0 : known.version + 1), listing));
    unsent.add(address);
    return send();
  }

  private synchronized void hear(Change change) {
    try {
      if (change.replaces(latest.get(change.address))) {
        apply(change);
      }
    } catch (RollcallException full) {
      // Two brokers each took a last newcomer. Its next heartbeat here is refused aloud.
      latest.remove(change.address);
    }
  }

  private void apply(Change change) {
    if (change.listing == null) {
      roster.unregister(change.address);
    } else {
      roster.announce(change.listing);
    }
    latest.remove(change.address);
    latest.put(change.address, change);
    if (latest.size() > 4L * capacity) {
      forgetOldDepartures();
    }
  }

  private void forgetOldDepartures() {
    long now = clock.millis();
    Iterator<Change> changes = latest.values().iterator();
    while (changes.hasNext() && latest.size() > 3L * capacity) {
      Change change = changes.next();
      if (change.listing == null || change.listing.isExpired(now)) {
        changes.remove();
        unsent.remove(change.address);
      }
    }
  }

  private synchronized void join() {
    startedAt = Math.max(startedAt, clock.millis());
    joinUnsent = true;
    send();
  }

  private synchronized void repeatAll(long joinedAt) {
    startedAt = Math.max(startedAt, joinedAt);
    unsent.addAll(latest.keySet());
    send();
  }

  /** Completes when what is unsent has been tried, or after a second. */
  private synchronized CompletableFuture<Void> send() {
    if (nextSend != null) {
      return nextSend.tried;
    }
    Sending sending = new Sending();
    nextSend = sending;
    database
        .transact("roster", sending::signal)
        .whenComplete((sent, failure) -> sending.end(failure));
    return sending.tried;
  }

  /** One attempt, which takes whatever is unsent when its transaction starts. */
  private final class Sending {
    final CompletableFuture<Void> tried =
        new CompletableFuture<Void>().completeOnTimeout(null, 1, SECONDS);
    private List<Change> changes = List.of();
    private boolean joins;

    Sending signal(Sql sql) {
      synchronized (SharedRoster.this) {
        // It may be running for the second time.
        changes.forEach(change -> unsent.add(change.address));
        changes = unsent.stream().map(latest::get).filter(Objects::nonNull).toList();
        joins |= joinUnsent;
        unsent.clear();
        joinUnsent = false;
        if (equals(nextSend)) {
          nextSend = null;
        }
      }
      changes.forEach(change -> sql.signal(CHANGED, change.encode()));
      if (joins) {
        sql.signal(JOINED, Long.toString(startedAt()));
      }
      return this;
    }

    void end(@Nullable Throwable failure) {
      tried.complete(null);
      if (failure != null) {
        synchronized (SharedRoster.this) {
          changes.forEach(change -> unsent.add(change.address));
          joinUnsent |= joins;
          // Until the retry, changes join this attempt, and are answered at once.
          if (nextSend == null || equals(nextSend)) {
            nextSend = this;
            timers.schedule(this::retry, 1, SECONDS);
          }
        }
      }
    }

    private void retry() {
      synchronized (SharedRoster.this) {
        nextSend = null;
        send();
      }
    }
  }
}
