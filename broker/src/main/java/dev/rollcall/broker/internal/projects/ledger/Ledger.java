package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way into the projects' state. Work runs alone in each project that it {@linkplain Tx#enter
 * enters}, and beside work in other projects. Thread-safe.
 */
public final class Ledger {
  @FunctionalInterface
  public interface Work<T> {
    T run(Tx tx) throws SQLException;
  }

  @FunctionalInterface
  public interface MemberWork<T> {
    T run(Tx tx, StoredMember caller) throws SQLException;
  }

  @FunctionalInterface
  public interface AgentWork<T> {
    T run(Tx tx, StoredAgent caller) throws SQLException;
  }

  /** A higher layer, which hears of a change in the transaction that stores it. */
  public interface Listener {
    /** What a host says through {@code /api/presence}. */
    default void onPresence(Tx tx, String handle, boolean idle) throws SQLException {}

    /** A readable project is being sealed, so its plain texts must go. */
    default void onSealing(Tx tx, StoredProject project) throws SQLException {}
  }

  /** Undoes work that found more overdue in a project than one transaction settles. */
  private static final class Overdue extends RuntimeException {
    private static final long serialVersionUID = 1;

    final String project;

    Overdue(String project) {
      super(null, null, false, false);
      this.project = project;
    }
  }

  private static final int LOOKUPS_KEPT = 16_384;

  final long storageCap;
  final LogsLayer logs;
  final Tokens tokens;
  final Roster roster;
  final Heartbeats heartbeats = new Heartbeats();
  private final Database database;
  private final InstantSource clock;

  /** The project to which each lookup last led. One that is out of date costs only time. */
  private final Map<String, String> lastFound = new ConcurrentHashMap<>();

  /** Projects in which other work waits until all that is overdue has been settled. */
  private final Set<String> behind = ConcurrentHashMap.newKeySet();

  private final Map<String, CompletableFuture<?>> settling = new HashMap<>();
  volatile Listener listener = new Listener() {};

  public Ledger(
      Database database,
      InstantSource clock,
      long storageCap,
      LogsLayer logs,
      Tokens tokens,
      Roster roster) {
    this.roster = roster;
    this.tokens = tokens;
    this.logs = logs;
    this.database = database;
    this.clock = clock;
    this.storageCap = storageCap;
    database.migrate(Tables.LAYER, Tables.VERSIONS);
    SealedMembers sealed = new SealedMembers();
    logs.onProjectEntries(append -> transactIn(append.log(), tx -> sealed.append(tx, append)));
    logs.onDevicesChanged((sql, log, changes) -> SealedMembers.follow(begin(sql), log, changes));
    database.listen(Topics.ENDED, heartbeats::forget, heartbeats::forgetAll);
    database.listen(Topics.RESTING, heartbeats::noteResting, heartbeats::forgetAll);
  }

  /**
   * Runs work that finds its own project, and enters it.
   *
   * @param lookup what it goes by, such as a name or a handle's hash, so that next time it can
   *     queue with that project's other work
   */
  public <T> CompletableFuture<T> transact(String lookup, Work<T> work) {
    return transact(lookup, lastFound.get(lookup), work);
  }

  /** Runs work that has entered the project with this id, if there is one. */
  public <T> CompletableFuture<T> transactIn(String project, Work<T> work) {
    return transact(project, project, work);
  }

  /** Runs work that changes nothing, and may find leases, claims and requests past their time. */
  public <T> CompletableFuture<T> read(Work<T> work) {
    return database.read(sql -> work.run(begin(sql, null)));
  }

  /** Runs work that enters no project, under a lock of {@link Database#transact}. */
  public <T> CompletableFuture<T> transactUnder(String lock, Work<T> work) {
    return database.transact(lock, sql -> work.run(begin(sql)));
  }

  /** The identity of a logged-in key, from memory. Work must still ask {@link Tx#identityOf}. */
  public Pubkey identityOf(Pubkey device) {
    return logs.devices().identityOf(device);
  }

  /** Whether this broker knows from memory that the handle holds. */
  public boolean holds(Handle handle) {
    return heartbeats.knows(handle.hash());
  }

  /** Renews the lease. It is written with the next transaction, unless it is about to run out. */
  public void see(Tx tx, StoredAgent agent) throws SQLException {
    Heartbeats.Beat beat =
        new Heartbeats.Beat(
            agent.project(), agent.handle(), tx.now(), 0, agent.keepsClaims(tx.now()));
    heartbeats.admit(beat, agent.turns().isResting());
    if (!Heartbeats.canWait(agent.seenAt(), tx.now())) {
      tx.leases().record(beat);
    }
  }

  /**
   * Renews a lease from memory, and returns whether it could.
   *
   * @param active whether the agent also says that it works
   */
  public boolean seeAtOnce(Handle handle, boolean active) {
    return heartbeats.tryBeat(handle.hash(), clock.millis(), active);
  }

  /** The host says that a turn has finished, or that its agent works. */
  public void notePresence(Tx tx, StoredAgent agent, boolean idle) throws SQLException {
    if (idle) {
      tx.leases().rest(agent);
    } else {
      tx.leases().work(agent);
    }
    listener.onPresence(tx, agent.handle(), idle);
  }

  public void listen(Listener higherLayer) {
    listener = higherLayer;
  }

  /** Stores waiting heartbeats, and lets deadlines pass although nobody asks. */
  public CompletableFuture<?> catchUp() {
    heartbeats.forgetOlderThanALease(clock.millis());
    return read(tx -> new Deadlines(tx).passedIn())
        .thenCompose(
            overdue ->
                CompletableFuture.allOf(
                    Stream.concat(overdue.stream(), heartbeats.projects().stream())
                        .distinct()
                        .map(this::settleAll)
                        .toArray(CompletableFuture<?>[]::new)));
  }

  /** Hands the last heartbeats to the database, which finishes its work before it closes. */
  public void close() {
    heartbeats.projects().forEach(this::settleInSteps);
  }

  /** As {@link Database#scrub}. */
  public CompletableFuture<Void> scrub() {
    return database.scrub();
  }

  private <T> CompletableFuture<T> transact(String lookup, @Nullable String likely, Work<T> work) {
    return write(
            Tx.lockOf(likely == null ? lookup : likely),
            (tx, project) -> {
              if (!project.equals(likely)) {
                remember(lookup, project);
              }
              if (behind.contains(project) || !settleSome(tx, project)) {
                throw new Overdue(project);
              }
            },
            tx -> {
              if (likely != null) {
                tx.enter(likely);
              }
              return work.run(tx);
            })
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof Overdue undone
                    ? settleAll(undone.project).thenCompose(done -> transact(lookup, likely, work))
                    : CompletableFuture.failedFuture(failure));
  }

  private void remember(String lookup, String project) {
    if (lastFound.size() >= LOOKUPS_KEPT) {
      lastFound.clear();
    }
    lastFound.put(lookup, project);
  }

  /** Stores a project's heartbeats as the work enters it, and keeps them if the work is undone. */
  private <T> CompletableFuture<T> write(String lock, Tx.Entering then, Work<T> work) {
    List<Heartbeats.Beat> taken = new ArrayList<>();
    Tx.Entering entering =
        (tx, project) -> {
          List<Heartbeats.Beat> beats = heartbeats.take(project);
          taken.addAll(beats);
          for (Heartbeats.Beat beat : beats) {
            tx.leases().record(beat);
            if (beat.activeAt() != 0) {
              listener.onPresence(tx, beat.handle(), false);
            }
          }
          then.run(tx, project);
        };
    return database
        .transact(
            lock,
            sql -> {
              // These are of an earlier run, which was undone.
              taken.forEach(heartbeats::keep);
              taken.clear();
              return work.run(begin(sql, entering));
            })
        .whenComplete(
            (result, undone) -> {
              if (undone != null) {
                taken.forEach(heartbeats::keep);
              }
            });
  }

  private boolean settleSome(Tx tx, String project) throws SQLException {
    boolean all = new Deadlines(tx).settleSome(project);
    if (all) {
      behind.remove(project);
    } else {
      behind.add(project);
    }
    return all;
  }

  /** One step a commit, however many callers wait, so that mail gets its turn in between. */
  private synchronized CompletableFuture<?> settleAll(String project) {
    CompletableFuture<?> steps = settling.get(project);
    if (steps == null || steps.isDone()) {
      steps = settleInSteps(project);
      settling.put(project, steps);
      steps.whenComplete((done, failure) -> forgetSettling(project));
    }
    return steps;
  }

  private synchronized void forgetSettling(String project) {
    settling.computeIfPresent(project, (same, steps) -> steps.isDone() ? null : steps);
  }

  private CompletableFuture<Boolean> settleInSteps(String project) {
    return write(
            Tx.lockOf(project),
            (tx, same) -> {},
            tx -> {
              tx.enter(project);
              return settleSome(tx, project);
            })
        .thenCompose(all -> all ? CompletableFuture.completedFuture(true) : settleInSteps(project));
  }

  /** For a lower layer's transaction, in which entering a project only locks it. */
  Tx begin(Sql sql) {
    return begin(sql, (tx, project) -> {});
  }

  private Tx begin(Sql sql, Tx.@Nullable Entering entering) {
    return new Tx(this, sql, clock.millis(), entering);
  }
}
