package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.projects.ledger.Handle;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.broker.internal.swarm.HostReports.Report;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.swarm.ControllerState.Crash;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The broker's part in a pass: it shows how things stand, and carries out what the lease's holder
 * decides.
 */
final class Passes {

  private final Tx tx;
  private final StoredMember caller;
  private final String project;
  private final SwarmStore store;

  Passes(Tx tx, StoredMember caller) {
    this.tx = tx;
    this.caller = caller;
    this.project = caller.project().id();
    this.store = new SwarmStore(tx, caller.project());
  }

  Snapshot observe(long upSince) throws SQLException {
    SwarmState state = store.state();
    List<String> targets = AgentInfo.targets(state.lease().member(), null, state.settings().caps());
    return new Snapshot(
        caller.project().name(),
        tx.now(),
        upSince,
        state.settings(),
        state.lease(),
        state.held(),
        state.resumedAt(),
        new Observations(tx, caller).observations(),
        new Demand(tx, project).of(targets),
        state.bottleneck(),
        store.memory());
  }

  /** Takes or renews the lease, unless another controller has it. */
  Snapshot begin(PassRequest bid, long upSince) throws SQLException {
    SwarmState before = store.state();
    SwarmState after = before.afterBid(bid, caller.member(), tx.now());
    store.put(after);
    if (!after.lease().controller().equals(before.lease().controller())) {
      tx.log(project).ofMember("swarm_controller", caller.member().name(), null);
    }
    return observe(upSince);
  }

  Decision.Outcome commit(Decision decision) throws SQLException {
    SwarmState state = requireLease(decision.memory().lastPass().controller());
    if (decision.fence() != state.lease().fence()) {
      throw ErrorCode.LEASE_LOST.because(
          "The swarm changed during this pass, which therefore did nothing. Wait for the next one.");
    }
    decision.actions().forEach(step -> caller.project().requireStorable(step.reason()));
    decision.status().findings().forEach(found -> caller.project().requireStorable(found.reason()));
    store.put(state.fenced());
    Observations observations = new Observations(tx, caller);
    logCrashes(decision, observations);
    Set<String> ended = new HashSet<>();
    List<String> spared = new ArrayList<>();
    for (Ending ending : decision.endings()) {
      if (ended.contains(ending.agent()) || end(ending, observations)) {
        ended.add(ending.agent());
      } else {
        spared.add(ending.agent());
      }
    }
    Demand demand = new Demand(tx, project);
    for (String request : decision.hung()) {
      demand.charge(request, true);
    }
    demand.failCostly();
    for (Step step : decision.actions()) {
      StoredAgent agent = observations.named(step.agent());
      if (agent != null && (!step.endsAgent() || ended.contains(agent.name()))) {
        announce(step, agent);
      }
    }
    long seats =
        decision.memory().seats().stream().filter(seat -> !ended.contains(seat.name())).count();
    store.putPass(decision.fence(), decision.memory(), decision.status(), seats);
    return new Decision.Outcome(spared);
  }

  /** Joins a seat that a decision put on record, as a bot's agent with the swarm's capabilities. */
  Joined joinSeat(String name, Pubkey bot, Caller login) throws SQLException {
    SwarmState state = store.state();
    if (state.held()) {
      throw ErrorCode.LEASE_LOST.because(
          "The swarm was put on hold during this pass. Resume it to go on.");
    }
    Seat seat =
        store.memory().seats().stream()
            .filter(recorded -> recorded.name().equals(name))
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorCode.LEASE_LOST.because(
                        "No pass has decided to launch " + name + ". Wait for the next one."));
    requireLease(seat.controller());

    StoredAgent before = tx.agents().withName(project, name).orElse(null);
    if (before != null && before.isOnline() && !isSeated(before, seat)) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another session joined as " + name + " during this pass. Wait for the next one.");
    }
    if (before != null && !before.owner().equals(bot) && before.worksFor(caller.member())) {
      // The name was an earlier bot's, or the admin's own.
      tx.agents().release(before);
    }
    StoredMember owner = tx.members().assignToSwarm(bot, caller);
    Handle handle = Handle.generate();
    Joining joining = Joining.as(name).withCaps(state.settings().caps()).withManaged(true);
    StoredAgent agent = tx.agents().join(owner, joining, seat.session(), handle);
    tx.agents().runAsSeat(agent, login);
    tx.log(project).ofAgent("swarm_launch", agent, null);
    return new Joined(caller.project().name(), name, handle.secret(), agent.address(), project);
  }

  /** Ends the handles of these seats, and returns the names of those that had one. */
  List<String> endSeats(List<Seat> seats) throws SQLException {
    List<String> ended = new ArrayList<>();
    for (Seat seat : seats) {
      StoredAgent agent = tx.agents().withName(project, seat.name()).orElse(null);
      if (agent != null && isSeated(agent, seat) && !agent.handleState().isDismissed()) {
        tx.leases().dismiss(agent, Handle.State.RETIRED);
        tx.log(project).ofAgent("swarm_stop", agent, null);
        ended.add(agent.name());
      }
    }
    return ended;
  }

  /** Returns whether the controller had the lease. */
  boolean release(String controller) throws SQLException {
    SwarmState state = store.state();
    boolean had = state.isLeasedTo(controller, caller.member(), tx.now());
    if (had) {
      store.put(state.leasedUntil(tx.now()));
    }
    return had;
  }

  private SwarmState requireLease(String controller) throws SQLException {
    SwarmState state = store.state();
    if (!state.isLeasedTo(controller, caller.member(), tx.now())) {
      throw ErrorCode.LEASE_LOST.because(
          "This controller does not hold the lease, so its pass changed nothing. Wait for the next one, which asks for it again.");
    }
    return state;
  }

  private void logCrashes(Decision decision, Observations observations) throws SQLException {
    List<Crash> crashes = new ArrayList<>(decision.memory().crashes());
    if (!crashes.isEmpty()) {
      crashes.removeAll(store.memory().crashes());
    }
    for (Crash crash : crashes) {
      StoredAgent agent = observations.named(crash.seat());
      if (agent != null) {
        tx.log(project).ofAgent("swarm_crash", agent, crash.how());
      }
    }
  }

  private boolean end(Ending ending, Observations observations) throws SQLException {
    StoredAgent agent = observations.named(ending.agent());
    if (agent == null || !ending.appliesTo(observations.observe(agent))) {
      return false;
    }
    List<String> held = observations.observe(agent).claims();
    tx.leases().dismiss(agent, ending.mark() == null ? Handle.State.EXITED : Handle.State.RETIRED);
    for (String request : ending.costs()) {
      new Demand(tx, project).charge(request, held.contains(request));
    }
    return true;
  }

  private void announce(Step step, StoredAgent agent) throws SQLException {
    if (step.action() == Decision.Kind.LAUNCH) {
      return;
    }
    long seq = tx.log(project).ofAgent(step.type(), agent, null);
    switch (step.action()) {
      case NUDGE, STALE_NUDGE, DISPATCH ->
          tx.notices().tell(agent, seq, step.type(), told(step.reason()));
      default -> {}
    }
  }

  private static String told(String reason) {
    return GroupKey.isSealedWithin(reason, 4 * Step.TOLD_CHARACTERS)
        ? reason
        : Text.excerpt(reason, Step.TOLD_CHARACTERS);
  }

  private static boolean isSeated(StoredAgent agent, Seat seat) {
    return agent.session().equals(seat.session());
  }

  /** All of a project's agents at one moment, read in three queries however many they are. */
  private static final class Observations {
    private final Map<String, StoredAgent> agents = new LinkedHashMap<>();
    private final Map<String, Report> reports;
    private final Map<String, List<String>> claims;
    private final Member viewer;
    private final long now;

    Observations(Tx tx, StoredMember caller) throws SQLException {
      String project = caller.project().id();
      tx.agents().all(project).forEach(agent -> agents.put(agent.name(), agent));
      reports = new HostReports(tx).in(project);
      claims = new Demand(tx, project).claims();
      viewer = caller.member();
      now = tx.now();
    }

    @Nullable StoredAgent named(String name) {
      return agents.get(name);
    }

    List<Observation> observations() {
      return agents.values().stream().map(this::observe).toList();
    }

    Observation observe(StoredAgent agent) {
      Report reported = reports.getOrDefault(agent.handle(), Report.NOTHING);
      StoredAgent.Turns turns = agent.turns();
      return new Observation(
          agent.name(),
          agent.state(now).toString(),
          agent.worksFor(viewer),
          agent.managed(),
          agent.handleState().isDismissed(),
          agent.session(),
          agent.joinedAt(),
          agent.seenAt(),
          new Observation.Turns(
              reported.isIdle(turns, now),
              turns.count(),
              turns.startedAt(),
              turns.finishedAt(),
              turns.workedAt()),
          reported.prompts(),
          reported.holds(),
          claims.getOrDefault(agent.mailbox(), List.of()));
    }
  }
}
