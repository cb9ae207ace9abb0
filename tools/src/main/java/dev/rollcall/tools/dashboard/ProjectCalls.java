package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.swarm.SwarmRecord;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the page asks about projects. It asks as a member, so looking keeps no agent online. */
final class ProjectCalls {
  /**
   * @param about how the text of its request begins
   */
  record Happening(@JsonUnwrapped Event event, @Nullable String about) {}

  record Log(List<Happening> events, boolean more) {}

  private final Projects projects;
  private final Swarms swarms;
  private final InstantSource clock;
  private final Map<String, PoolCopy> pools = new ConcurrentHashMap<>();

  ProjectCalls(Projects projects, Swarms swarms, InstantSource clock) {
    this.projects = projects;
    this.swarms = swarms;
    this.clock = clock;
  }

  Map<String, PageCall> all() {
    return Map.of(
        "projects",
        request -> projects.list(),
        "project/agents",
        this::agents,
        "project/agent",
        request -> project(request).agent(Json.text(request, "agent")),
        "project/pool",
        this::pool,
        "project/request",
        request -> project(request).request(Json.text(request, "id")),
        "project/events",
        this::events,
        "project/swarm",
        this::swarm);
  }

  private Selection<AgentInfo> agents(JsonNode request) {
    List<AgentInfo> agents =
        project(request).agents().stream().sorted(Comparator.comparing(AgentInfo::state)).toList();
    return Selection.of(
        agents,
        request,
        AgentInfo::state,
        agent -> String.join(" ", agent.name(), agent.card(), String.join(" ", agent.targets())));
  }

  private Selection<PoolCopy.Entry> pool(JsonNode request) {
    return Selection.of(
        copyOfPool(request).update(project(request), clock.millis()),
        request,
        PoolCopy.Entry::state,
        PoolCopy.Entry::words);
  }

  /** The latest first. */
  private Log events(JsonNode request) {
    Project project = project(request);
    PoolCopy pool = copyOfPool(request);
    int limit = Math.min(Selection.limit(request), ProjectLimits.LOG_EVENTS);
    long since = Math.max(0, project.info().seq() - limit);
    List<Happening> events = new ArrayList<>();
    project.events(since, event -> events.add(new Happening(event, pool.textOf(event.request()))));
    Collections.reverse(events);
    return new Log(events, since > 0 && limit < ProjectLimits.LOG_EVENTS);
  }

  private Map<String, SwarmRecord> swarm(JsonNode request) {
    try {
      return Map.of("swarm", swarms.named(Json.text(request, "project")).record());
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.NO_SWARM) {
        throw e;
      }
      return Map.of();
    }
  }

  private Project project(JsonNode request) {
    return projects.named(Json.text(request, "project"));
  }

  private PoolCopy copyOfPool(JsonNode request) {
    return pools.computeIfAbsent(Json.text(request, "project"), name -> new PoolCopy());
  }
}
