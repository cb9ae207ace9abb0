package dev.rollcall.tools.swarm.rules;

import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Streaks;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.Snapshot.Bottleneck;
import dev.rollcall.protocol.swarm.SwarmSettings;
import dev.rollcall.protocol.swarm.SwarmStatus;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A swarm in plain fields, for the rules to decide on. Time is in seconds from its start. */
final class Model {
  static final long EPOCH = 1_800_000_000_000L;

  final Map<String, Worker> agents = new TreeMap<>();
  final Map<String, Seat> processes = new LinkedHashMap<>();
  final Set<String> unheard = new HashSet<>();
  final Set<String> ended = new HashSet<>();
  final Map<String, Integer> exitStatuses = new TreeMap<>();
  ControllerState memory = ControllerState.EMPTY;
  Thresholds thresholds = Thresholds.DEFAULT;
  String controller = "here";
  String master;
  String dispatcher;
  Bottleneck bottleneck;
  List<String> spent = List.of();
  long now = EPOCH;
  long upSince;
  long resumedAt;
  long intervalMs = 60_000;
  long raiseAfterMs = ControllerView.USUAL_RAISE_AFTER_MS;
  int quota;
  int open;
  int spare = 100;
  boolean held;
  boolean cutOff;
  boolean slow;
  String missing;

  /** An agent, which keeps up its heartbeat unless it is {@code silentSince}. */
  final class Worker {
    final String name;
    final List<String> claims = new ArrayList<>();
    String session;
    boolean managed = true;
    boolean mine = true;
    boolean idle;
    boolean offline;
    boolean retired;
    long joinedAt = now;
    long silentSince;
    long turns;
    long startedAt;
    long finishedAt;
    long workedAt;
    long waitingUntil;
    long cleanupUntil;
    long operatorAt;
    String prompt;
    long serial;
    int prompts;

    Worker(String name) {
      this.name = name;
      this.session = name;
    }

    Worker finishTurn() {
      idle = true;
      finishedAt = now;
      prompt = null;
      prompts = 0;
      return this;
    }

    Worker startTurn() {
      turns += idle ? 1 : 0;
      startedAt = now;
      idle = false;
      prompt = null;
      return this;
    }

    Worker ask(String question) {
      startTurn().prompt = question;
      serial++;
      prompts++;
      return this;
    }

    Worker claim(String id) {
      claims.add(id);
      startTurn().workedAt = now;
      return this;
    }

    Observation observed() {
      return new Observation(
          name,
          offline || retired ? "offline" : idle ? "idle" : "active",
          mine,
          managed,
          retired,
          session,
          joinedAt,
          silentSince == 0 ? now : silentSince,
          new Observation.Turns(idle, turns, startedAt, finishedAt, workedAt),
          new Observation.Prompts(prompt, serial, prompts),
          new Observation.Declared(waitingUntil, cleanupUntil, operatorAt),
          List.copyOf(claims));
    }
  }

  Worker join(String name) {
    agents.put(name, new Worker(name));
    return agents.get(name);
  }

  Model at(double seconds) {
    now = EPOCH + Math.round(seconds * 1000);
    return this;
  }

  void report(String name) {
    bottleneck = Bottleneck.after(bottleneck, name, now);
  }

  void kill(String seat) {
    ended.add(processes.remove(seat).session());
  }

  /** Decides, and changes nothing. */
  Decision look() {
    return decide(memory.streaks());
  }

  /** Decides and acts, and returns the actions as "nudge ada". */
  List<String> pass() {
    return act().actions().stream()
        .map(step -> step.action().name().toLowerCase(Locale.ROOT) + " " + step.agent())
        .toList();
  }

  Decision act() {
    Decision decision = decide(memory.streaks().after(slow, missing));
    memory = Json.parse(Json.bytes(decision.memory()), ControllerState.class);
    cutOff = false;
    for (Ending ending : decision.endings()) {
      Worker leaving = agents.get(ending.agent());
      leaving.retired = true;
      open += leaving.claims.size();
      leaving.claims.clear();
      processes.computeIfPresent(
          leaving.name, (name, seat) -> seat.stopFailedAt() == 0 ? null : seat);
    }
    for (Seat seat : memory.seats()) {
      if (decision.actions().stream()
          .anyMatch(step -> step.action() == Kind.LAUNCH && step.agent().equals(seat.name()))) {
        join(seat.name()).session = seat.session();
        processes.put(seat.name(), seat);
      }
    }
    return decision;
  }

  /** Passes at a steady cadence, and returns the actions as "120 nudge ada". */
  List<String> passes(long from, long every, long until) {
    List<String> actions = new ArrayList<>();
    for (long second = from; second <= until; second += every) {
      for (String action : at(second).pass()) {
        actions.add(second + " " + action);
      }
    }
    return actions;
  }

  SwarmStatus.Agent status(String name) {
    return look().status().agents().stream().filter(it -> it.name().equals(name)).findAny().get();
  }

  List<String> findings() {
    return look().status().findings().stream().map(SwarmStatus.Finding::code).toList();
  }

  SwarmStatus.Capacity capacity() {
    return look().status().capacity();
  }

  private Decision decide(Streaks streaks) {
    Snapshot snapshot =
        new Snapshot(
            "web",
            now,
            upSince,
            new SwarmSettings(quota, List.of("build"), master, dispatcher),
            new Snapshot.Lease(controller, "alice", now + 1, 1),
            held,
            resumedAt,
            agents.values().stream().map(Worker::observed).toList(),
            new Snapshot.Pool(open, open == 0 ? null : "oldest", spent),
            bottleneck,
            memory);
    List<Seat> running =
        processes.values().stream().filter(seat -> seat.controller().equals(controller)).toList();
    ControllerView machine =
        new ControllerView(
            controller,
            intervalMs,
            running,
            ended,
            exitStatuses,
            unheard,
            spare,
            raiseAfterMs,
            cutOff,
            streaks);
    return Rules.decide(snapshot, machine, thresholds);
  }
}
