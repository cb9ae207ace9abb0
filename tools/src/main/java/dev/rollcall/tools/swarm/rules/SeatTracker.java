package dev.rollcall.tools.swarm.rules;

import static dev.rollcall.tools.swarm.rules.Elapsed.MINUTE;

import dev.rollcall.protocol.swarm.ControllerState.Crash;
import dev.rollcall.protocol.swarm.ControllerState.Deaths;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Holds the seats on the broker's record against the processes that really run. */
final class SeatTracker {
  private static final long START = 2 * MINUTE;

  private static final long CRASH_SHOWN = 15 * MINUTE;

  private final Snapshot swarm;
  private final String controller;
  private final Map<String, Observation> agents = new HashMap<>();
  private final Set<String> sessionsOnline = new HashSet<>();
  private final List<Seat> seats = new ArrayList<>();
  private final List<Ending> endings = new ArrayList<>();
  private final Map<String, Crash> crashes = new TreeMap<>();
  private Deaths deaths;
  private long unlaunchedAt;

  SeatTracker(Snapshot swarm, ControllerView view) {
    this.swarm = swarm;
    this.controller = view.controller();
    this.deaths = swarm.memory().deaths();
    for (Observation agent : swarm.agents()) {
      agents.put(agent.name(), agent);
      if (agent.isOnline()) {
        sessionsOnline.add(agent.session());
      }
    }

    swarm.memory().crashes().stream()
        .filter(crash -> swarm.now() - crash.at() < CRASH_SHOWN)
        .forEach(crash -> crashes.put(crash.seat(), crash));
    Map<String, Seat> running = new LinkedHashMap<>();
    view.running().forEach(seat -> running.put(seat.session(), seat));
    for (Seat recorded : swarm.memory().seats()) {
      Seat process = running.remove(recorded.session());
      if (process != null) {
        keep(recorded, process.stopFailedAt(), process.outputAt());
      } else if (isLocal(recorded)) {
        recordEnded(recorded, view);
      } else if (showsLife(recorded)) {
        keep(recorded, 0, recorded.outputAt());
      }
    }
    // These were written off while another controller acted, or the broker was restored.
    running.values().forEach(process -> keep(process, process.stopFailedAt(), process.outputAt()));
  }

  List<Seat> seats() {
    return seats;
  }

  /** The handles of the seats that died. */
  List<Ending> endings() {
    return endings;
  }

  List<Crash> crashes() {
    return List.copyOf(crashes.values());
  }

  Deaths deaths() {
    return deaths;
  }

  /** When a pass decided on a seat that it did not live to launch, or 0. */
  long unlaunchedAt() {
    return unlaunchedAt;
  }

  /**
   * Its agent, unless it has not joined yet, another session took the name, or it took another
   * name: what it reported under the old one says nothing of its work under the new.
   */
  Optional<Observation> agentOf(Seat seat) {
    return Optional.ofNullable(agents.get(seat.name()))
        .filter(agent -> agent.session().equals(seat.session()))
        .filter(
            agent ->
                agent.isOnline() || agent.retired() || !sessionsOnline.contains(seat.session()));
  }

  /** Whether it runs outside the project, where it takes no work and no drop can reach it. */
  boolean isStranded(Seat seat) {
    boolean accountedFor =
        agentOf(seat)
            .filter(agent -> agent.isOnline() || agent.turns().idle() || !agent.claims().isEmpty())
            .isPresent();
    return isRetired(seat) || (hasStarted(seat) && !accountedFor);
  }

  /** Whether its handle has ended, so that only its process is left to stop. */
  boolean isRetired(Seat seat) {
    return agentOf(seat).filter(Observation::retired).isPresent();
  }

  boolean hasStarted(Seat seat) {
    return Elapsed.reached(swarm.now() - seat.launchedAt(), START);
  }

  List<String> claimsOf(Seat seat) {
    return agentOf(seat).map(Observation::claims).orElse(List.of());
  }

  /** Records a seat under the first name that is free, and returns it. */
  Seat add() {
    Set<String> taken = seats.stream().map(Seat::name).collect(Collectors.toSet());
    int number = 1;
    while (taken.contains("seat-" + number) || isOthersName("seat-" + number)) {
      number++;
    }
    String name = "seat-" + number;
    String session = swarm.project() + "-" + name + "-" + Long.toString(swarm.now(), 36);
    Seat seat = new Seat(name, session, controller, swarm.now(), false, 0, 0);
    seats.add(seat);
    return seat;
  }

  private boolean isOthersName(String name) {
    Observation agent = agents.get(name);
    return agent != null
        && (!agent.mine() || !agent.managed() || agent.isOnline() || !agent.claims().isEmpty());
  }

  private boolean isLocal(Seat seat) {
    return seat.controller().equals(controller);
  }

  // Another machine's process cannot be seen from here, so its agent must speak for it.
  private boolean showsLife(Seat seat) {
    return agentOf(seat)
        .map(agent -> !agent.claims().isEmpty() || (agent.isOnline() && !isSilent(agent)))
        .orElse(!hasStarted(seat));
  }

  private boolean isSilent(Observation agent) {
    return Elapsed.reached(swarm.now() - agent.seenAt(), WatchedAgent.STALE);
  }

  private void keep(Seat seat, long stopFailedAt, long outputAt) {
    boolean proven = seat.proven() || hasStarted(seat) || hasWorked(seat);
    if (proven && !seat.proven()) {
      deaths = Deaths.NONE;
    }
    seats.add(
        new Seat(
            seat.name(),
            seat.session(),
            seat.controller(),
            seat.launchedAt(),
            proven,
            stopFailedAt,
            outputAt));
  }

  private void recordEnded(Seat seat, ControllerView view) {
    if (isRetired(seat)) {
      return;
    }
    boolean wasStarted = view.ended().contains(seat.session());
    Integer status = view.exitStatuses().get(seat.session());
    if (wasStarted && (status == null || status != 0 || !claimsOf(seat).isEmpty())) {
      crashes.put(seat.name(), new Crash(seat.name(), swarm.now(), status, claimsOf(seat)));
    }
    if (hasWorked(seat)) {
      deaths = Deaths.NONE;
    } else if (!wasStarted) {
      unlaunchedAt = seat.launchedAt();
    } else if (!seat.proven() && swarm.pool().open() > 0) {
      // With no work left, a seat that ends at once has only come too late.
      deaths = new Deaths(deaths.count() + 1, swarm.now(), seat.name());
    }
    agentOf(seat)
        .filter(agent -> agent.isOnline() || !agent.claims().isEmpty())
        .ifPresent(
            agent -> endings.add(new Ending(agent.name(), agent.joinedAt(), null, agent.claims())));
  }

  private boolean hasWorked(Seat seat) {
    return agentOf(seat).filter(agent -> agent.turns().workedAt() >= seat.launchedAt()).isPresent();
  }
}
