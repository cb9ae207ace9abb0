package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import dev.rollcall.tools.dashboard.PageServer.PageCall;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the page asks about a project's requests, and does with them as a member. */
final class BoardCalls {
  private static final List<String> LANES = List.of("blocked", "open", "claimed", "finished");

  /** More than this is no picture that anyone can read. */
  private static final int DRAWN = 60;

  /**
   * @param chains the blocked requests and what they wait for, each after its predecessors
   * @param undrawn how many blocked requests are not among those
   * @param partial whether the pool is still being read
   */
  record Lanes(List<Lane> lanes, List<PoolCopy.Entry> chains, long undrawn, boolean partial) {}

  record Lane(String name, int total, List<Card> shown) {}

  /**
   * @param waitsFor the titles of its predecessors that are not done
   */
  record Card(@JsonUnwrapped PoolCopy.Entry request, List<String> waitsFor) {}

  record WholeRequest(
      @JsonUnwrapped WorkRequest request, @Nullable Long since, List<PoolCopy.Entry> before) {}

  /**
   * @param about the title of its request
   */
  record LoggedEvent(@JsonUnwrapped Event event, @Nullable String about) {}

  record Log(List<LoggedEvent> events, boolean more) {}

  private final Projects projects;
  private final InstantSource clock;
  private final Map<String, PoolCopy> pools = new ConcurrentHashMap<>();

  BoardCalls(Projects projects, InstantSource clock) {
    this.projects = projects;
    this.clock = clock;
  }

  Map<String, PageCall> all() {
    return Map.of(
        "project/board", this::lanes,
        "project/request", this::whole,
        "project/events", this::events,
        "project/post", this::post,
        "project/cancel", this::cancel,
        "project/reassign", this::reassign);
  }

  private Lanes lanes(JsonNode request) {
    PoolCopy pool = copyOfPool(request);
    Predicate<String> search = Selection.search(request);
    PoolCopy.Look look = pool.look(project(request), clock.millis());
    List<PoolCopy.Entry> found =
        look.entries().stream().filter(entry -> search.test(entry.words())).toList();
    List<Lane> lanes = new ArrayList<>();
    for (String name : LANES) {
      List<PoolCopy.Entry> all = found.stream().filter(it -> laneOf(it).equals(name)).toList();
      int limit = Selection.limit(request.path("lanes").path(name));
      lanes.add(
          new Lane(name, all.size(), all.stream().limit(limit).map(it -> card(pool, it)).toList()));
    }
    List<PoolCopy.Entry> blocked =
        found.stream().filter(it -> it.state() == State.BLOCKED).toList();
    Map<String, PoolCopy.Entry> drawn = new LinkedHashMap<>();
    for (PoolCopy.Entry entry : blocked) {
      if (drawn.size() + entry.after().size() < DRAWN) {
        before(pool, entry.after()).forEach(earlier -> drawn.put(earlier.id(), earlier));
        drawn.put(entry.id(), entry);
      }
    }
    return new Lanes(
        lanes,
        drawn.values().stream().sorted((a, b) -> Long.compare(a.seq(), b.seq())).toList(),
        blocked.stream().filter(entry -> !drawn.containsKey(entry.id())).count(),
        look.partial());
  }

  private static String laneOf(PoolCopy.Entry entry) {
    return entry.state().isFinal() ? "finished" : entry.state().toString();
  }

  private static Card card(PoolCopy pool, PoolCopy.Entry entry) {
    return new Card(
        entry,
        before(pool, entry.after()).stream()
            .filter(earlier -> entry.state() == State.BLOCKED && earlier.state() != State.DONE)
            .map(PoolCopy.Entry::title)
            .toList());
  }

  private static List<PoolCopy.Entry> before(PoolCopy pool, List<String> ids) {
    return ids.stream().map(pool::find).filter(Objects::nonNull).toList();
  }

  private WholeRequest whole(JsonNode request) {
    PoolCopy pool = copyOfPool(request);
    String id = Json.text(request, "id");
    try {
      WorkRequest found = project(request).request(id);
      PoolCopy.Entry copy = pool.find(found.id());
      return new WholeRequest(
          found,
          copy != null && copy.state() == found.state() ? copy.since() : null,
          before(pool, found.after()));
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_REQUEST && pool.find(id) != null) {
        pool.relistNext();
      }
      throw e;
    }
  }

  /** The latest first. */
  private Log events(JsonNode request) {
    Project project = project(request);
    PoolCopy pool = copyOfPool(request);
    int limit = Math.min(Selection.limit(request), ProjectLimits.LOG_EVENTS);
    long since = Math.max(0, project.info().seq() - limit);
    List<LoggedEvent> events = new ArrayList<>();
    project.events(
        since,
        event -> {
          PoolCopy.Entry about = pool.find(event.request());
          events.add(new LoggedEvent(event, about == null ? null : about.title()));
        });
    Collections.reverse(events);
    return new Log(events, since > 0 && limit < ProjectLimits.LOG_EVENTS);
  }

  /** The page chooses the id, so that trying again after a lost answer posts nothing new. */
  private WorkRequest post(JsonNode request) {
    return project(request)
        .board()
        .post(
            NewRequest.of(Json.text(request, "target"), Json.text(request, "text"))
                .withId(Json.text(request, "id"))
                .withAfter(List.copyOf(Selection.texts(request.path("after"))))
                .withPriority(Priority.parse(Json.text(request, "priority"))));
  }

  private WorkRequest cancel(JsonNode request) {
    return project(request).board().cancel(Json.text(request, "id"));
  }

  private WorkRequest reassign(JsonNode request) {
    return project(request)
        .board()
        .reassign(Json.text(request, "id"), Json.optionalText(request, "target"));
  }

  private Project project(JsonNode request) {
    return projects.named(Json.text(request, "project"));
  }

  private PoolCopy copyOfPool(JsonNode request) {
    Project project = project(request);
    return pools.computeIfAbsent(
        Json.text(request, "project"), name -> new PoolCopy(project, clock.millis()));
  }
}
