package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.LastPass;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Timers;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.protocol.swarm.SwarmStatus.Capacity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides one pass. Whoever only looks decides in the same way, and does not act. */
public final class Rules {
  private static final long DISPATCH = 2 * MINUTE;

  private final Snapshot swarm;
  private final ControllerView view;
  private final Holds holds;
  private final SeatTracker tracker;
  private final Findings findings;

  private final Map<String, WatchedAgent> watchedAgents = new TreeMap<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Ending> endings = new ArrayList<>();

  private Rules(Snapshot swarm, ControllerView view, Thresholds thresholds) {
    this.swarm = swarm;
    this.view = view;
    this.holds = Holds.of(swarm, view);
    this.tracker = new SeatTracker(swarm, view);
    this.findings = new Findings(swarm, thresholds);
  }

  public static Decision decide(Snapshot swarm, ControllerView view, Thresholds thresholds) {
    return new Rules(swarm, view, thresholds).decide();
  }

  /** How the swarm will stand once a decision is carried out. */
  public static SwarmStatus after(
      Decision decision, Snapshot swarm, ControllerView view, Thresholds thresholds) {
    Set<String> ended = decision.endings().stream().map(Ending::agent).collect(Collectors.toSet());
    int freed =
        swarm.agents().stream()
            .filter(agent -> ended.contains(agent.name()))
            .mapToInt(agent -> agent.claims().size())
            .sum();
    List<Observation> agents =
        swarm.agents().stream()
            .map(agent -> ended.contains(agent.name()) ? agent.dismissed() : agent)
            .toList();
    Set<String> dismissed =
        agents.stream()
            .filter(Observation::retired)
            .map(Observation::session)
            .collect(Collectors.toSet());
    ControllerState memory = decision.memory();
    List<Seat> running =
        memory.seats().stream()
            .filter(seat -> seat.controller().equals(view.controller()))
            .filter(seat -> !dismissed.contains(seat.session()) || seat.stopFailedAt() != 0)
            .toList();
    Snapshot.Pool pool = swarm.pool();
    Snapshot next =
        new Snapshot(
            swarm.project(),
            swarm.now(),
            swarm.upSince(),
            swarm.settings(),
            swarm.lease(),
            swarm.held(),
            swarm.resumedAt(),
            agents,
            new Snapshot.Pool(pool.open() + freed, pool.oldest(), pool.spent()),
            swarm.bottleneck(),
            memory);
    ControllerView machine =
        new ControllerView(
            view.controller(),
            view.intervalMs(),
            running,
            Set.of(),
            Map.of(),
            view.unheard(),
            memory.lastPass().spareSeats(),
            view.raiseAfterMs(),
            false,
            view.streaks());
    return decide(next, machine, thresholds).status();
  }

  private Decision decide() {
    watchAgents();
    Scaling scaling = Scaling.decide(swarm, view, tracker, watchedAgents);
    Map<String, Timers> watches = new HashMap<>();
    List<SwarmStatus.Agent> agents = new ArrayList<>();
    List<String> hung = new ArrayList<>();
    for (WatchedAgent watched : watchedAgents.values()) {
      hung.addAll(watched.newlyHungOn());
      boolean stopped = scaling.stops().contains(watched);
      act(watched, stopped ? scaling.whyStopped(watched) : null);
      findings.checkAgent(watched);
      watches.put(
          watched.agent().name(),
          stopped && !watched.isHung() ? watched.timers() : watched.afterSteps());
      String why = watched.isHung() ? "it has hung" : "it is spare";
      agents.add(watched.status(stopped ? "stop at the next pass: " + why : watched.outlook()));
    }
    long dispatchedFor = dispatch();
    for (Seat seat : tracker.seats()) {
      tracker
          .agentOf(seat)
          .map(agent -> watchedAgents.get(agent.name()))
          .ifPresent(watched -> findings.checkProgress(watched, seat));
    }
    findings.checkSeats(tracker);
    findings.checkPool();
    findings.checkPasses(view);

    Capacity capacity = capacity(scaling);
    for (int i = 0; i < scaling.launches(); i++) {
      steps.add(new Step(Kind.LAUNCH, tracker.add().name(), scaling.reason()));
    }
    endings.addAll(tracker.endings());
    ControllerState memory =
        new ControllerState(
            thisPass(scaling),
            view.streaks(),
            watches,
            tracker.seats(),
            tracker.deaths(),
            tracker.crashes(),
            scaling.raiseSince(),
            dispatchedFor);
    SwarmStatus status =
        new SwarmStatus(swarm.now(), swarm.held(), agents, findings.all(), capacity);
    return new Decision(swarm.lease().fence(), steps, endings, hung, memory, status);
  }

  private void watchAgents() {
    Set<String> seats = new HashSet<>();
    tracker.seats().forEach(seat -> tracker.agentOf(seat).ifPresent(its -> seats.add(its.name())));
    Set<String> dead = tracker.endings().stream().map(Ending::agent).collect(Collectors.toSet());
    for (Observation agent : swarm.agents()) {
      boolean seat = seats.contains(agent.name());
      if (!agent.retired() && (seat || agent.isOnline()) && !dead.contains(agent.name())) {
        watchedAgents.put(agent.name(), WatchedAgent.of(agent, seat, swarm, holds));
      }
    }
  }

  private void act(WatchedAgent watched, @Nullable String whyStopped) {
    Observation agent = watched.agent();
    if (whyStopped != null) {
      steps.add(new Step(Kind.STOP, agent.name(), whyStopped));
      endings.add(new Ending(agent.name(), agent.joinedAt(), agent.mark(), List.of()));
      return;
    }
    steps.addAll(watched.steps());
    if (watched.isDueToRetire()) {
      List<String> costs = watched.seat() ? costOfIdle(agent) : List.of();
      endings.add(new Ending(agent.name(), agent.joinedAt(), agent.mark(), costs));
    }
  }

  // Work that no seat will take would otherwise have them launched and retired for ever.
  private List<String> costOfIdle(Observation seat) {
    String ignored = swarm.pool().oldest();
    return seat.claims().isEmpty() && ignored != null ? List.of(ignored) : seat.claims();
  }

  /** Returns the start of the run of reports that has now been dispatched. */
  private long dispatch() {
    Bottleneck run = swarm.bottleneck();
    long done = swarm.memory().dispatchedFor();
    if (run == null
        || run.firstAt() == done
        || !run.isCurrent(swarm.now())
        || !Elapsed.reached(swarm.now() - run.firstAt(), DISPATCH)) {
      return done;
    }
    String reason =
        "the bottleneck for %s has been: %s"
            .formatted(Elapsed.words(swarm.now() - run.firstAt()), run.name());
    String name = swarm.settings().dispatcher();
    WatchedAgent dispatcher = name == null ? null : watchedAgents.get(name);
    if (dispatcher == null || endings.stream().anyMatch(ending -> ending.agent().equals(name))) {
      findings.find("NO_DISPATCHER", name, "there is no dispatcher online, and " + reason);
      return done;
    }
    steps.add(new Step(Kind.DISPATCH, dispatcher.agent().name(), reason));
    return run.firstAt();
  }

  // Only a pass starts a raise, so one that is merely foreseen is not pending.
  private Capacity capacity(Scaling scaling) {
    long since = swarm.memory().raiseSince();
    Long pending = since != 0 && scaling.isRaising() ? since : null;
    return new Capacity(tracker.seats().size(), scaling.target(), pending, scaling.reason());
  }

  private LastPass thisPass(Scaling scaling) {
    return new LastPass(
        view.controller(),
        swarm.now(),
        view.intervalMs(),
        holds.recoveringSince(),
        view.spareSeats() - scaling.launches(),
        view.raiseAfterMs());
  }
}
