package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.http.PeriodicTasks;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.projects.access.CodeHosts;
import dev.rollcall.broker.internal.projects.access.Rechecks;
import dev.rollcall.broker.internal.projects.access.RepositoryAccess;
import dev.rollcall.broker.internal.projects.access.TokenVault;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.SilentHolders;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.TokenFollower;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.Limits;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Wires the projects into a broker, and keeps their time. */
public final class ProjectsLayer {
  private static final long TICK_MS = 500;
  private static final long SILENCE_TICK_MS = 2000;
  private static final long LONGEST_ROUND_MS = 1000;

  private final Waiters waiters;
  private final long sessionsBackAt;
  private final Ledger ledger;
  private final RepositoryAccess access;
  private final Rechecks rechecks;

  public ProjectsLayer(
      Database database,
      InstantSource clock,
      PeriodicTasks periodic,
      CodeHosts hosts,
      TokenVault vault,
      long storageCap,
      LogsLayer logs,
      Tokens tokens,
      Roster roster) {
    waiters = new Waiters(database);
    // Nobody could be heard while this broker was down.
    sessionsBackAt = clock.millis() + 2 * Limits.HEARTBEAT_MS;

    ledger = new Ledger(database, clock, storageCap, logs, tokens, roster);
    tokens.start(new TokenFollower(ledger), logs);
    rechecks = new Rechecks(ledger, hosts, vault, clock);
    access = new RepositoryAccess(ledger, hosts, rechecks, clock);
    periodic.repeat("let deadlines pass", TICK_MS, () -> briefly(ledger.catchUp()));
    periodic.repeat("check members' access again", TICK_MS, () -> briefly(rechecks.runDue()));
    periodic.repeat("find silent holders", SILENCE_TICK_MS, () -> briefly(findSilentHolders()));
  }

  public Ledger ledger() {
    return ledger;
  }

  public void addTo(Router router) {
    Callers callers = new Callers(ledger);

    callers.guardHandles(router);
    new MemberRoutes(ledger, callers, access).addTo(router);
    new AgentRoutes(ledger, callers, access).addTo(router);
    new SealingRoutes(callers).addTo(router);
    new PoolRoutes(callers).addTo(router);
    new BroadcastRoutes(callers).addTo(router);
    new ReservationRoutes(callers, waiters).addTo(router);
    new NewsRoutes(ledger, callers, waiters).addTo(router);
    new EventRoutes(ledger, callers, waiters, new LogStream.SharedPages(ledger)).addTo(router);
  }

  /** Does now what it would within seconds. */
  public void catchUp() {
    CompletableFuture.allOf(ledger.catchUp(), rechecks.runDue()).join();
    findSilentHolders().join();
  }

  private CompletableFuture<?> findSilentHolders() {
    Predicate<String> polls = mailbox -> waiters.count(mailbox) > 0;
    return ledger
        .read(
            tx ->
                tx.now() < sessionsBackAt
                    ? List.<StoredAgent>of()
                    : new SilentHolders(tx).changed(polls))
        .thenCompose(
            changed ->
                CompletableFuture.allOf(
                    changed.stream()
                        .map(StoredAgent::project)
                        .distinct()
                        .map(
                            project ->
                                ledger.transactIn(
                                    project, tx -> new SilentHolders(tx).update(project, polls)))
                        .toArray(CompletableFuture<?>[]::new)));
  }

  /** A round that a stuck project holds up is left to finish by itself. */
  private static CompletableFuture<?> briefly(CompletableFuture<?> round) {
    return round
        .thenApply(done -> true)
        .completeOnTimeout(true, LONGEST_ROUND_MS, TimeUnit.MILLISECONDS);
  }
}
