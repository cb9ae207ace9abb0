package dev.rollcall.client.swarm;

import dev.rollcall.client.internal.home.HomeFolder;
import dev.rollcall.client.internal.home.SeatOwner;
import dev.rollcall.client.internal.home.SeatWorktrees;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One project's swarm. Any member may look and report; the rest is for admins. Safe for many
 * threads.
 */
public final class Swarm {
  private record Stopped(List<String> ended) {}

  private final ProjectsClient client;
  private final String project;
  private final SwarmBot bot;
  private volatile @Nullable Relay found;

  Swarm(ProjectsClient client, Projects projects, String project) {
    this.client = client;
    this.project = project;
    this.bot = new SwarmBot(client, project, () -> projects.named(project));
  }

  /** The settings, the status at the latest pass, and how the seats have come and gone. */
  public SwarmRecord record() {
    return open(relay().call(Relay.Call.get(path("")), SwarmRecord.class));
  }

  /** All that a pass would read. It changes nothing. */
  public Snapshot observe() {
    return withVerifiedPool(open(snapshot()));
  }

  /** Names what holds the team up. If reports go on naming it, the dispatcher is woken. */
  public Snapshot.Bottleneck reportBottleneck(String name) {
    String typed = Snapshot.Bottleneck.requireName(name);
    // The broker cannot see that two sealed names differ only in case.
    Snapshot.Bottleneck run = open(snapshot()).bottleneck();
    String spelt = run != null && run.name().equalsIgnoreCase(typed) ? run.name() : typed;
    return sealing(
            texts ->
                post(
                    "/bottleneck",
                    Map.of("name", texts.sealBottleneck(spelt)),
                    Snapshot.Bottleneck.class))
        .named(spelt);
  }

  /** Sets the swarm up, or replaces its settings. */
  public SwarmRecord configure(SwarmSettings settings) {
    return steer("/settings", settings);
  }

  public SwarmRecord setQuota(int quota) {
    return steer("/quota", Map.of("quota", quota));
  }

  /** Stops idle decisions and launches, until {@link #resume}. */
  public SwarmRecord hold() {
    return steer("/hold", Map.of());
  }

  public SwarmRecord resume() {
    return steer("/resume", Map.of());
  }

  /** Holds the swarm, ends every seat's handle, and returns their names. */
  public List<String> stop() {
    return post("/stop", Map.of(), Stopped.class).ended();
  }

  /**
   * Ends one seat's handle, and returns whether it had one. Another may be launched for its work.
   */
  public boolean stop(String seat) {
    return !post("/stop-seat", Map.of("name", seat), Stopped.class).ended().isEmpty();
  }

  /** Bids for the lease, and observes. The snapshot's lease says who has it. */
  public Snapshot beginPass(PassRequest bid) {
    return withVerifiedPool(open(post("/pass", bid, Snapshot.class)));
  }

  /** Fails with {@code LEASE_LOST} if the lease or the settings changed since the snapshot. */
  public Decision.Outcome commit(Decision decision) {
    if (decision.actions().isEmpty() && decision.status().findings().isEmpty()) {
      return post("/decision", decision, Decision.Outcome.class);
    }
    return sealing(texts -> post("/decision", texts.seal(decision), Decision.Outcome.class));
  }

  /**
   * Sees to it that this home has a bot for its seats, which is a member and can log in. Returns
   * its name.
   */
  public String prepareBot() {
    return bot.prepare(relay()).bot().orElseThrow().name();
  }

  /** Ends that bot's membership, if there is one. */
  public void revokeBot() {
    bot.revoke();
  }

  /**
   * Joins a seat of the last decision as an agent of this home's bot, and returns the environment
   * to start it in. That leads to the bot's home, and holds none of this home's tokens.
   *
   * @param worktree the Git worktree whose state its results are to record
   */
  public Map<String, String> joinSeat(ControllerState.Seat seat, @Nullable Path worktree) {
    HomeFolder home = bot.prepare(relay());
    Joined joined = post("/seats", Map.of("name", seat.name(), "bot", home.pubkey()), Joined.class);
    new SeatOwner(home).set(client.home());
    bot.handOver(home, joined, relay(), seat.session());
    new SeatWorktrees(home).assign(seat.name(), worktree);
    Map<String, String> environment = new HashMap<>(home.environment());
    environment.put("ROLLCALL_HOME", home.folder().toString());
    environment.put("ROLLCALL_PROJECT", project);
    environment.put("ROLLCALL_AGENT", seat.name());
    environment.put("ROLLCALL_SESSION", seat.session());
    return environment;
  }

  /**
   * The sessions of this home and of its seats that may be working unknown to the broker, and for
   * how long.
   */
  public Map<String, Duration> lostReports() {
    long now = client.self().now();
    Map<String, Duration> lost = new HashMap<>(new LostReports(client.home()).ages(now));
    bot.home().ifPresent(seats -> lost.putAll(new LostReports(seats).ages(now)));
    return lost;
  }

  /** Gives up the lease, if this controller has it. */
  public void releaseLease(String controller) {
    post("/release", Map.of("controller", controller), Object.class);
  }

  private Snapshot snapshot() {
    return relay().call(Relay.Call.get(path("/snapshot")), Snapshot.class);
  }

  /**
   * Counts as waiting only what members signed. Past the quota the count decides nothing, so there
   * the broker's stands, and a long pool is not read to its end.
   */
  private Snapshot withVerifiedPool(Snapshot snapshot) {
    Snapshot.Pool said = snapshot.pool();
    if (said.open() <= 0) {
      return snapshot;
    }
    List<String> targets =
        AgentInfo.targets(snapshot.lease().member(), null, snapshot.settings().caps());
    int enough = Math.max(1, Math.min(said.open(), snapshot.settings().quota()));
    List<WorkRequest> ready =
        new PoolCalls(client, relay(), project, null)
            .find(
                "state=open&",
                stored -> targets.contains(stored.target()) && !said.spent().contains(stored.id()),
                request -> request.member() != null,
                enough);
    Snapshot.Pool verified =
        new Snapshot.Pool(
            ready.size() == enough ? said.open() : ready.size(),
            ready.isEmpty() ? null : ready.get(0).id(),
            said.spent());
    return snapshot.with(snapshot.agents(), verified, snapshot.bottleneck());
  }

  private SwarmRecord steer(String path, Object body) {
    return open(post(path, body, SwarmRecord.class));
  }

  private Snapshot open(Snapshot stored) {
    boolean hasTexts =
        stored.bottleneck() != null
            || stored.agents().stream().anyMatch(agent -> agent.prompts().open() != null);
    return hasTexts ? opening().open(stored) : stored;
  }

  private SwarmRecord open(SwarmRecord stored) {
    return stored.status() == null || stored.status().findings().isEmpty()
        ? stored
        : opening().open(stored);
  }

  private SwarmTexts opening() {
    return new SwarmTexts(client.logs().opening(relay(), project));
  }

  private <T> T sealing(Function<SwarmTexts, T> work) {
    return client.logs().sealing(relay(), project, texts -> work.apply(new SwarmTexts(texts)));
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
