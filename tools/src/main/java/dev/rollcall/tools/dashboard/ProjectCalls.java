package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.swarm.SwarmLook;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the page asks about projects. It asks as a member, so looking keeps no agent online. */
record ProjectCalls(Projects projects, SwarmLook look) {
  /**
   * @param twin whether another relay has a project of this name
   * @param hidden whether the name leads to that one
   */
  record Listed(String name, String relay, boolean reachable, boolean twin, boolean hidden) {}

  /**
   * @param status what {@code swarm status} says now
   * @param attended whether a controller holds the lease, by the broker's clock
   */
  record Swarm(
      SwarmStatus status,
      int quota,
      List<SwarmRecord.Sample> history,
      @Nullable Long lastPass,
      boolean attended) {}

  Map<String, PageCall> all() {
    return Map.of(
        "projects",
        request -> list(),
        "project/info",
        request -> project(request).info(),
        "project/agents",
        this::agents,
        "project/agent",
        request -> project(request).agent(Json.text(request, "agent")),
        "project/targets",
        this::targets,
        "project/swarm",
        this::swarm);
  }

  private List<Listed> list() {
    List<Projects.Listing> all = projects.listings();
    return all.stream()
        .sorted(Comparator.comparing(Projects.Listing::name))
        .map(
            one -> {
              boolean twin = all.stream().filter(it -> it.name().equals(one.name())).count() > 1;
              boolean hidden = twin && !projects.named(one.name()).relay().equals(one.relay());
              return new Listed(
                  one.name(), one.relay().toString(), one.info() != null, twin, hidden);
            })
        .toList();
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

  /** All that some agent could claim a request for. */
  private List<String> targets(JsonNode request) {
    return project(request).agents().stream()
        .flatMap(agent -> agent.targets().stream())
        .distinct()
        .sorted()
        .toList();
  }

  private Map<String, Swarm> swarm(JsonNode request) {
    String project = Json.text(request, "project");
    try {
      // In this order, so that a lease which is renewed in between does not pass for lapsed.
      SwarmStatus now = look.at(project);
      SwarmRecord kept = look.swarms().named(project).record();
      return Map.of(
          "swarm",
          new Swarm(
              now,
              kept.settings().quota(),
              kept.history(),
              kept.status() == null ? null : kept.status().at(),
              kept.lease().until() > now.at()));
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
}
