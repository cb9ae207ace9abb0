package dev.rollcall.tools.dashboard;

import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A project's pool, kept current by its log, so that each look need not fetch and verify every
 * request again. Thread-safe.
 */
final class PoolCopy {
  private static final int KEPT_CHARS = 500;

  /** Past this many changes, one listing is quicker than a call for each. */
  private static final int FETCHED_SINGLY = 100;

  /** No event tells that a finished request was forgotten. */
  private static final long RELISTED_MS = 10 * 60_000;

  /** Work in hand, then the queue in its order, then what is finished with the latest first. */
  private static final Comparator<Entry> ORDER =
      Comparator.comparing((Entry entry) -> entry.state() != State.CLAIMED)
          .thenComparing(entry -> entry.state().isFinal())
          .thenComparingLong(entry -> entry.state().isFinal() ? -entry.seq() : entry.seq());

  /** A request with the start of its text, and without its result. */
  record Entry(
      String id,
      String from,
      String target,
      String text,
      State state,
      @Nullable String holder,
      long ts,
      long seq,
      boolean verified) {
    String words() {
      return String.join(" ", id, from, target, text, Objects.toString(holder, ""));
    }
  }

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();
  private @Nullable ProjectInfo copied;
  private long listedAt;

  synchronized List<Entry> update(Project project, long now) {
    // Read first: whatever changes from here on is in the log for the next look.
    ProjectInfo info = project.info();
    if (now - listedAt >= RELISTED_MS || !catchUp(project, info)) {
      List<WorkRequest> all = project.requests(null);
      entries.keySet().retainAll(all.stream().map(WorkRequest::id).collect(Collectors.toSet()));
      all.forEach(this::put);
      listedAt = now;
    }
    copied = info;
    return entries.values().stream().sorted(ORDER).toList();
  }

  /** Never waits for an update. */
  @Nullable String textOf(@Nullable String id) {
    Entry entry = id == null ? null : entries.get(id);
    return entry == null ? null : entry.text();
  }

  /** Fetches the requests that the log names, or returns false if that will not do. */
  private boolean catchUp(Project project, ProjectInfo info) {
    if (copied == null || !copied.id().equals(info.id())) {
      return false;
    }
    List<Event> events = new ArrayList<>();
    project.events(copied.seq(), events::add);
    Set<String> changed =
        events.stream().map(Event::request).filter(Objects::nonNull).collect(Collectors.toSet());
    if (changed.size() > FETCHED_SINGLY
        || events.stream().map(Event::type).anyMatch(Event.GAP::equals)) {
      return false;
    }
    try {
      changed.forEach(id -> put(project.request(id)));
      return true;
    } catch (RollcallException e) {
      // One that does not open, or has been forgotten, is left out of a listing.
      return false;
    }
  }

  private void put(WorkRequest request) {
    entries.put(
        request.id(),
        new Entry(
            request.id(),
            request.from(),
            request.target(),
            Text.excerpt(request.text(), KEPT_CHARS),
            request.state(),
            request.holder(),
            request.ts(),
            request.seq(),
            request.member() != null));
  }
}
