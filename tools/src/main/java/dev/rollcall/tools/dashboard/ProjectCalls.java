package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
import dev.rollcall.tools.swarm.SwarmCommand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the page asks about projects. It asks as a member, so looking keeps no agent online. */
record ProjectCalls(Projects projects, Swarms swarms, Context context) {
  private static final int SHOWN_CHARS = 600;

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

  /** The pins and then the others, each with the latest first. */
  record BroadcastPage(List<ShownBroadcast> shown, boolean more) {}

  record ShownBroadcast(
      @JsonUnwrapped @JsonIgnoreProperties("text") Broadcast broadcast,
      String text,
      boolean shortened) {}

  Map<String, PageCall> all() {
    return Map.of(
        "projects", request -> list(),
        "project/info", request -> project(request).info(),
        "project/agents", request -> agents(request),
        "project/agent", request -> project(request).agent(Json.text(request, "agent")),
        "project/targets", request -> targets(request),
        "project/swarm", request -> swarm(request),
        "project/broadcasts", request -> broadcasts(request),
        "project/broadcast", request -> broadcast(request),
        "project/unpin", request -> unpin(request),
        "project/reservations", request -> reservations(request));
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
      SwarmStatus now = SwarmCommand.statusOf(project, swarms, context);
      SwarmRecord kept = swarms.named(project).record();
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

  private BroadcastPage broadcasts(JsonNode request) {
    Board board = project(request).board();
    Predicate<String> search = Selection.search(request);
    Predicate<Broadcast> found = one -> search.test(Naming.fold(one.from() + " " + one.text()));
    int limit = Selection.limit(request);
    Set<String> whole = Selection.texts(request.path("whole"));
    List<Broadcast> all = new ArrayList<>(board.broadcasts().latest(found, limit));
    boolean more = all.size() == limit;
    board.broadcasts().pins().stream().filter(found).forEach(all::add);
    Collections.reverse(all);
    return new BroadcastPage(
        all.stream().map(one -> show(one, whole.contains(one.id()))).toList(), more);
  }

  private static ShownBroadcast show(Broadcast broadcast, boolean whole) {
    String text = whole ? broadcast.text() : Text.excerpt(broadcast.text(), SHOWN_CHARS);
    return new ShownBroadcast(broadcast, text, !text.equals(broadcast.text()));
  }

  private Broadcast broadcast(JsonNode request) {
    return project(request)
        .board()
        .broadcasts()
        .post(
            NewBroadcast.of(Json.text(request, "text"))
                .withId(Json.text(request, "id"))
                .withPin(request.path("pin").asBoolean())
                .withUrgent(request.path("urgent").asBoolean()));
  }

  private Object unpin(JsonNode request) {
    return Map.of("id", project(request).board().broadcasts().unpin(Json.text(request, "id")));
  }

  private Selection<Reservation> reservations(JsonNode request) {
    return Selection.of(
        project(request).board().reservations().list(),
        request,
        held -> held.edit() ? "edited" : "reserved",
        held -> String.join(" ", held.agent(), held.pattern(), held.reason()));
  }

  private Project project(JsonNode request) {
    return projects.named(Json.text(request, "project"));
  }
}
