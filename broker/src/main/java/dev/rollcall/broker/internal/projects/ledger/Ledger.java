package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The way into the projects' state. Thread-safe; work runs alone, on the database's thread. */
public final class Ledger {
  @FunctionalInterface
  public interface Work<T> {
    T run(Tx tx) throws SQLException;
  }

  @FunctionalInterface
  public interface MemberWork<T> {
    T run(Tx tx, Membership caller) throws SQLException;
  }

  @FunctionalInterface
  public interface AgentWork<T> {
    T run(Tx tx, Agent caller) throws SQLException;
  }

  /** Hears what hosts say through {@code /api/presence}, in the transaction that stores it. */
  @FunctionalInterface
  public interface PresenceListener {
    void hear(Tx tx, String handle, boolean idle) throws SQLException;
  }

  private final Database database;
  private final InstantSource clock;
  private final long storageCap;
  private final Heartbeats heartbeats = new Heartbeats();

  private volatile PresenceListener presence = (tx, handle, idle) -> {};

  public Ledger(Database database, InstantSource clock, long storageCap) {
    this.database = database;
    this.clock = clock;
    this.storageCap = storageCap;
    database.migrate(Tables.LAYER, Tables.VERSIONS);
    database.listen(Topics.ENDED, heartbeats::forget, heartbeats::forgetAll);
    database.listen(Topics.RESTING, heartbeats::noteResting, heartbeats::forgetAll);
  }

  /** Runs work after every lease, claim and request whose time is up has ended. */
  public <T> CompletableFuture<T> transact(Work<T> work) {
    List<Heartbeats.Beat> taken = new ArrayList<>();
    return database
        .transact(
            sql -> {
              Tx tx = new Tx(sql, clock.millis(), storageCap, heartbeats);
              heartbeats.drainTo(taken);
              for (Heartbeats.Beat beat : taken) {
                tx.leases().record(beat);
                if (beat.activeAt() != 0) {
                  presence.hear(tx, beat.handle(), false);
                }
              }
              tx.leases().lapseOverdue();
              tx.pool().settleOverdue();
              return work.run(tx);
            })
        .whenComplete(
            (result, undone) -> {
              if (undone != null) {
                taken.forEach(heartbeats::keep);
              }
            });
  }

  /** As the logged-in member of the project that the path names in {@code {project}}. */
  public <T> CompletableFuture<T> asMember(Request request, MemberWork<T> work) {
    Pubkey key = request.caller().requireKey();
    String project = ProjectNames.project(request.parameter("project"));
    return transact(tx -> work.run(tx, tx.members().admit(project, key)));
  }

  /** As {@link #asMember}, but a handle of that project does in place of a login. */
  public <T> CompletableFuture<T> asReader(Request request, MemberWork<T> work) {
    if (!Handle.isBorneBy(request)) {
      return asMember(request, work);
    }
    String project = ProjectNames.project(request.parameter("project"));
    return asAgent(request, (tx, agent) -> work.run(tx, tx.members().admit(project, agent)));
  }

  /** As the agent whose handle is the bearer token. This counts as being seen, even if refused. */
  public <T> CompletableFuture<T> asAgent(Request request, AgentWork<T> work) {
    return asUnseenAgent(
        request,
        (tx, agent) -> {
          see(tx, agent);
          return work.run(tx, agent);
        });
  }

  /** For what a background process does in an agent's name. */
  public <T> CompletableFuture<T> asUnseenAgent(Request request, AgentWork<T> work) {
    Handle handle = Handle.of(request);
    return transact(tx -> work.run(tx, tx.leases().holderOf(handle)));
  }

  /** Renews the lease. It is written with the next transaction, unless it is about to run out. */
  public void see(Tx tx, Agent agent) throws SQLException {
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
  public boolean seeAtOnce(Request request, boolean active) {
    return heartbeats.tryBeat(Handle.of(request).hash(), clock.millis(), active);
  }

  /** The host says that a turn has finished, or that its agent works. */
  public void notePresence(Tx tx, Agent agent, boolean idle) throws SQLException {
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

  /** Stores waiting heartbeats, and lets deadlines pass although nobody asks. */
  public CompletableFuture<?> catchUp() {
    long now = clock.millis();
    heartbeats.forgetOlderThanALease(now);
    return database
        .read(
            sql -> {
              Tx tx = new Tx(sql, now, storageCap, heartbeats);
              return heartbeats.anyWaits() || tx.leases().anyOverdue() || tx.pool().anyOverdue();
            })
        .thenCompose(due -> due ? transact(tx -> true) : CompletableFuture.completedFuture(false));
  }
}
