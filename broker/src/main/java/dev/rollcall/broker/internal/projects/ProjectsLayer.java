package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.projects.access.CodeHosts;
import dev.rollcall.broker.internal.projects.access.Rechecks;
import dev.rollcall.broker.internal.projects.access.RepositoryAccess;
import dev.rollcall.broker.internal.projects.access.TokenVault;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.TokenFollower;
import dev.rollcall.broker.internal.storage.Database;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Wires the projects into a broker, and keeps their time. */
public final class ProjectsLayer implements AutoCloseable {
  private static final long TICK_MS = 500;

  private final Database database;
  private final Ledger ledger;
  private final RepositoryAccess access;
  private final Rechecks rechecks;
  private final ScheduledExecutorService timers;
  private volatile boolean closed;

  public ProjectsLayer(
      Database database,
      InstantSource clock,
      ScheduledExecutorService timers,
      CodeHosts hosts,
      TokenVault vault,
      long storageCap,
      LogsLayer logs,
      Tokens tokens) {
    this.database = database;
    this.timers = timers;

    ledger = new Ledger(database, clock, storageCap, logs, tokens);
    tokens.start(new TokenFollower(ledger), logs);
    rechecks = new Rechecks(database, ledger, hosts, vault, clock);
    access = new RepositoryAccess(ledger, hosts, rechecks, clock);
    repeat(ledger::catchUp);
    repeat(rechecks::runDue);
  }

  public Ledger ledger() {
    return ledger;
  }

  public void addTo(Router router) {
    Callers callers = new Callers(ledger);
    Waiters waiters = new Waiters(database);
    callers.guardHandles(router);
    new MemberRoutes(ledger, callers, access).addTo(router);
    new AgentRoutes(ledger, callers, access).addTo(router);
    new SealingRoutes(callers).addTo(router);
    new PoolRoutes(callers).addTo(router);
    new NewsRoutes(ledger, callers, waiters).addTo(router);
    new EventRoutes(ledger, callers, waiters).addTo(router);
  }

  /** Does now what it would within a second. */
  public void catchUp() {
    CompletableFuture.allOf(ledger.catchUp(), rechecks.runDue()).join();
  }

  /** Hands the last heartbeats to the database, which finishes its work before it closes. */
  @Override
  public void close() {
    closed = true;
    ledger.transact(tx -> true);
  }

  // A failure is the database's, which has logged it. The next round tries again.
  private void repeat(Supplier<CompletableFuture<?>> chore) {
    if (!closed) {
      timers.schedule(
          () -> chore.get().whenComplete((done, failure) -> repeat(chore)),
          TICK_MS,
          TimeUnit.MILLISECONDS);
    }
  }
}
