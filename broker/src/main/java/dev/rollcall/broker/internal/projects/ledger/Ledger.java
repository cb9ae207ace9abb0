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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The way into the projects' state. Thread-safe; work runs alone, on the database's thread. */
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

  /** Hears what hosts say through {@code /api/presence}, in the transaction that stores it. */
  @FunctionalInterface
  public interface PresenceListener {
    void hear(Tx tx, String handle, boolean idle) throws SQLException;
  }

  /** Hears that a readable project is being sealed, in the transaction that does it. */
  @FunctionalInterface
  public interface SealingListener {
    void dropTexts(Tx tx, StoredProject project) throws SQLException;
  }

  private final Database database;
  private final InstantSource clock;
  private final long storageCap;
  private final LogsLayer logs;
  private final Tokens tokens;
  private final Roster roster;
  private final Heartbeats heartbeats = new Heartbeats();

  /** Whether more is overdue than one transaction settles. Other work then waits for the rest. */
  private volatile boolean behind;

  private CompletableFuture<?> settling = CompletableFuture.completedFuture(true);
  private volatile PresenceListener presence = (tx, handle, idle) -> {};
  private volatile SealingListener sealing = (tx, project) -> {};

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
    SealedMembers sealed = new SealedMembers((tx, project) -> sealing.dropTexts(tx, project));
    logs.onProjectEntries(append -> transact(tx -> sealed.append(tx, append)));
    logs.onDevicesChanged((sql, log, fallen) -> SealedMembers.follow(begin(sql), log, fallen));
    database.listen(Topics.ENDED, heartbeats::forget, heartbeats::forgetAll);
    database.listen(Topics.RESTING, heartbeats::noteResting, heartbeats::forgetAll);
  }

  /** Runs work after every lease, claim and request whose time is up has ended. */
  public <T> CompletableFuture<T> transact(Work<T> work) {
    return this.<Optional<T>>write(
            tx -> !behind && settleSome(tx) ? Optional.of(work.run(tx)) : Optional.empty())
        .thenCompose(
            done ->
                done.isPresent()
                    ? CompletableFuture.completedFuture(done.get())
                    : settleAll().thenCompose(settled -> transact(work)));
  }

  /** Runs work that changes nothing, and may find leases, claims and requests past their time. */
  public <T> CompletableFuture<T> read(Work<T> work) {
    return database.read(sql -> work.run(begin(sql)));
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
    Heartbeats.Beat beat = new Heartbeats.Beat(agent.handle(), tx.now(), 0);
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
    presence.hear(tx, agent.handle(), idle);
  }

  public void onPresence(PresenceListener higherLayer) {
    presence = higherLayer;
  }

  public void onSealing(SealingListener higherLayer) {
    sealing = higherLayer;
  }

  /** Stores waiting heartbeats, and lets deadlines pass although nobody asks. */
  public CompletableFuture<?> catchUp() {
    heartbeats.forgetOlderThanALease(clock.millis());
    return read(tx ->
            heartbeats.anyWaits()
                || tx.leases().anyOverdue()
                || tx.pool().anyOverdue()
                || tx.broadcasts().anyOverdue()
                || tx.reservations().anyOverdue())
        .thenCompose(due -> due ? transact(tx -> true) : CompletableFuture.completedFuture(false));
  }

  /** As {@link Database#scrub}. */
  public CompletableFuture<Void> scrub() {
    return database.scrub();
  }

  /** Stores the waiting heartbeats first, and keeps them if the work is undone. */
  private <T> CompletableFuture<T> write(Work<T> work) {
    List<Heartbeats.Beat> taken = new ArrayList<>();
    return database
        .transact(
            sql -> {
              Tx tx = begin(sql);
              heartbeats.drainTo(taken);
              for (Heartbeats.Beat beat : taken) {
                tx.leases().record(beat);
                if (beat.activeAt() != 0) {
                  presence.hear(tx, beat.handle(), false);
                }
              }
              return work.run(tx);
            })
        .whenComplete(
            (result, undone) -> {
              if (undone != null) {
                taken.forEach(heartbeats::keep);
              }
            });
  }

  /** Returns whether nothing is left overdue. */
  private boolean settleSome(Tx tx) throws SQLException {
    boolean all =
        tx.leases().lapseOverdue()
            && tx.pool().settleOverdue()
            && tx.reservations().settleOverdue()
            && tx.broadcasts().forgetOverdue();
    behind = !all;
    return all;
  }

  /** One step a commit, however many callers wait, so that mail gets its turn in between. */
  private synchronized CompletableFuture<?> settleAll() {
    if (settling.isDone()) {
      settling = settleInSteps();
    }
    return settling;
  }

  private CompletableFuture<Boolean> settleInSteps() {
    return write(this::settleSome)
        .thenCompose(all -> all ? CompletableFuture.completedFuture(true) : settleInSteps());
  }

  /** Until each has been checked again, no heartbeat is answered from memory. */
  void forgetHandles() {
    heartbeats.forgetAll();
  }

  Tx begin(Sql sql) {
    return new Tx(sql, clock.millis(), storageCap, heartbeats, logs.store(sql), tokens, roster);
  }
}
