package dev.rollcall.broker.testing;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Ending;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Decision.Step;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A decision made by hand on a snapshot, as the controller that has its lease. */
public final class Decisions {
  private final Snapshot seen;
  private final List<Step> steps = new ArrayList<>();
  private final List<Ending> endings = new ArrayList<>();
  private final List<String> hung = new ArrayList<>();
  private final List<Seat> seats;

  public Decisions(JsonNode snapshot) {
    seen = Json.parse(Json.bytes(snapshot), Snapshot.class);
    seats = new ArrayList<>(seen.memory().seats());
  }

  public Snapshot seen() {
    return seen;
  }

  public Observation observed(String agent) {
    return seen.agents().stream().filter(it -> it.name().equals(agent)).findAny().orElseThrow();
  }

  public Decisions step(Kind action, String agent, String reason) {
    steps.add(new Step(action, agent, reason));
    return this;
  }

  public Decisions hungOn(String request) {
    hung.add(request);
    return this;
  }

  public Decisions retire(String name) {
    return retire(name, observed(name).claims());
  }

  public Decisions retire(String name, List<String> costs) {
    Observation agent = observed(name);
    endings.add(new Ending(name, agent.joinedAt(), agent.mark(), costs));
    return step(Kind.RETIRE, name, "idle");
  }

  public Decisions launch(String name) {
    seats.add(new Seat(name, "at-" + name, seen.lease().controller(), seen.now(), false, 0, 0));
    return step(Kind.LAUNCH, name, "work waits");
  }

  public String json() {
    ControllerState memory =
        new ControllerState(
            new ControllerState.LastPass(seen.lease().controller(), seen.now(), 60_000, 0, 0, null),
            ControllerState.Streaks.NONE,
            Map.of(),
            seats,
            ControllerState.Deaths.NONE,
            List.of(),
            0,
            0);
    SwarmStatus status =
        new SwarmStatus(
            seen.now(),
            seen.held(),
            List.of(new SwarmStatus.Agent("ada", "idle", 1, 0, null, false, seen.now(), "nudge")),
            List.of(new SwarmStatus.Finding("LEDGER_SLOW", null, "slow")),
            new SwarmStatus.Capacity(seats.size(), seen.settings().quota(), null, "quota"));
    return Json.string(new Decision(seen.lease().fence(), steps, endings, hung, memory, status));
  }
}
