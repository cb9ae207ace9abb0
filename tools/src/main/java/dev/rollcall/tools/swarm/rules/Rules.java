package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Memory;
import dev.rollcall.protocol.swarm.Memory.LastPass;
import dev.rollcall.protocol.swarm.Memory.Watch;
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
  private final Machine machine;
  private final Holds holds;
  private final Seating seating;
  private final Health health;

  private final Map<String, Care> cared = new TreeMap<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Ending> endings = new ArrayList<>();

  private Rules(Snapshot swarm, Machine machine, Thresholds thresholds) {
    this.swarm = swarm;
    this.machine = machine;
    this.holds = Holds.of(swarm, machine);
    this.seating = new Seating(swarm, machine);
    this.health = new Health(swarm, thresholds);
  }

  public static Decision decide(Snapshot swarm, Machine machine, Thresholds thresholds) {
    return new Rules(swarm, machine, thresholds).decide();
  }

  private Decision decide() {
    watchAgents();
    Scaling scaling = Scaling.decide(swarm, machine, seating, cared);
    Map<String, Watch> watches = new HashMap<>();
    List<SwarmStatus.Agent> agents = new ArrayList<>();
    for (Care care : cared.values()) {
      boolean stopped = scaling.stops().contains(care);
      act(care, stopped ? scaling.reason() : null);
      health.checkAgent(care);
      watches.put(care.agent().name(), stopped ? care.watch() : care.afterSteps());
      agents.add(care.status(stopped ? "stop at the next pass: it is spare" : care.outlook()));
    }
    long dispatchedFor = dispatch();
    health.checkSeats(seating);
    health.checkPool();
    health.checkPasses(machine);

    Capacity capacity = capacity(scaling);
    for (int i = 0; i < scaling.launches(); i++) {
      steps.add(new Step(Kind.LAUNCH, seating.add().name(), scaling.reason()));
    }
    endings.addAll(seating.endings());
    Memory memory =
        new Memory(
            thisPass(),
            machine.streaks(),
            watches,
            seating.seats(),
            seating.deaths(),
            scaling.raiseSince(),
            dispatchedFor);
    SwarmStatus status =
        new SwarmStatus(swarm.now(), swarm.held(), agents, health.findings(), capacity);
    return new Decision(swarm.lease().fence(), steps, endings, List.of(), memory, status);
  }

  private void watchAgents() {
    Set<String> seats = new HashSet<>();
    seating.seats().forEach(seat -> seating.agentOf(seat).ifPresent(its -> seats.add(its.name())));
    Set<String> dead = seating.endings().stream().map(Ending::agent).collect(Collectors.toSet());
    for (Observation agent : swarm.agents()) {
      boolean seat = seats.contains(agent.name());
      if (!agent.retired() && (seat || agent.isOnline()) && !dead.contains(agent.name())) {
        cared.put(agent.name(), Care.of(agent, seat, swarm, holds));
      }
    }
  }

  private void act(Care care, @Nullable String whyStopped) {
    Observation agent = care.agent();
    if (whyStopped != null) {
      steps.add(new Step(Kind.STOP, agent.name(), whyStopped));
      endings.add(new Ending(agent.name(), agent.joinedAt(), agent.mark(), List.of()));
      return;
    }
    steps.addAll(care.steps());
    if (care.isDueToRetire()) {
      List<String> costs = care.seat() ? costOfIdle(agent) : List.of();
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
    Care dispatcher = name == null ? null : cared.get(name);
    if (dispatcher == null || endings.stream().anyMatch(ending -> ending.agent().equals(name))) {
      health.find("NO_DISPATCHER", name, "there is no dispatcher online, and " + reason);
      return done;
    }
    steps.add(new Step(Kind.DISPATCH, dispatcher.agent().name(), reason));
    return run.firstAt();
  }

  // Only a pass starts a raise, so one that is merely foreseen is not pending.
  private Capacity capacity(Scaling scaling) {
    long since = swarm.memory().raiseSince();
    Long pending = since != 0 && scaling.isRaising() ? since : null;
    return new Capacity(seating.seats().size(), scaling.target(), pending, scaling.reason());
  }

  private LastPass thisPass() {
    return new LastPass(
        machine.controller(),
        swarm.now(),
        machine.intervalMs(),
        holds.recoveringSince(),
        machine.spareSeats());
  }
}
