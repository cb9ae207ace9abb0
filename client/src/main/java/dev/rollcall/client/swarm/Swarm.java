package dev.rollcall.client.swarm;

import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One project's swarm. Any member may look and report; the rest is for admins. Safe for many
 * threads.
 */
public final class Swarm {
  private record Stopped(List<String> ended) {}

  private final ProjectsClient client;
  private final String project;
  private volatile @Nullable Relay found;

  Swarm(ProjectsClient client, String project) {
    this.client = client;
    this.project = project;
  }

  /** The settings, the status at the latest pass, and how the seats have come and gone. */
  public SwarmRecord record() {
    return relay().call(Relay.Call.get(path("")), SwarmRecord.class);
  }

  /** All that a pass would read. It changes nothing. */
  public Snapshot observe() {
    return relay().call(Relay.Call.get(path("/snapshot")), Snapshot.class);
  }

  /** Names what holds the team up. If reports go on naming it, the dispatcher is woken. */
  public Snapshot.Bottleneck reportBottleneck(String name) {
    return post("/bottleneck", Map.of("name", name), Snapshot.Bottleneck.class);
  }

  /** Sets the swarm up, or replaces its settings. */
  public SwarmRecord configure(SwarmSettings settings) {
    return post("/settings", settings, SwarmRecord.class);
  }

  public SwarmRecord setQuota(int quota) {
    return post("/quota", Map.of("quota", quota), SwarmRecord.class);
  }

  /** Stops idle decisions and launches, until {@link #resume}. */
  public SwarmRecord hold() {
    return post("/hold", Map.of(), SwarmRecord.class);
  }

  public SwarmRecord resume() {
    return post("/resume", Map.of(), SwarmRecord.class);
  }

  /** Holds the swarm, ends every seat's handle, and returns their names. */
  public List<String> stop() {
    return post("/stop", Map.of(), Stopped.class).ended();
  }

  /** Bids for the lease, and observes. The snapshot's lease says who has it. */
  public Snapshot beginPass(PassRequest bid) {
    return post("/pass", bid, Snapshot.class);
  }

  /** Fails with {@code LEASE_LOST} if the lease or the settings changed since the snapshot. */
  public Decision.Outcome commit(Decision decision) {
    return post("/decision", decision, Decision.Outcome.class);
  }

  /**
   * Joins a seat of the last decision, whose session finds its handle in this home when it starts.
   */
  public void joinSeat(ControllerState.Seat seat) {
    Joined joined = post("/seats", Map.of("name", seat.name()), Joined.class);
    client.link().save(joined, relay(), seat.session());
  }

  /** Gives up the lease, if this controller has it. */
  public void releaseLease(String controller) {
    post("/release", Map.of("controller", controller), Object.class);
  }

  private <T> T post(String path, Object body, Class<T> reply) {
    return relay().call(Relay.Call.post(path(path), body), reply);
  }

  private String path(String rest) {
    return "/api/projects/" + project + "/swarm" + rest;
  }

  private Relay relay() {
    Relay relay = found;
    if (relay == null) {
      relay = client.members().brokerOf(project);
      found = relay;
    }
    return relay;
  }
}
