package dev.rollcall.tools.dashboard;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.rollcall.client.projects.Project;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A project's pool, kept current by its log, so that each look need not fetch and verify every
 * request again. Thread-safe.
 */
final class PoolCopy {
  private static final int KEPT_CHARS = 200;

  /**
   * Past this many changes, and a tenth of the pool, one listing is quicker than a call for each.
   */
  private static final int FETCHED_SINGLY = 100;

  /** So many are shown while the first listing goes on. */
  private static final int WORTH_SHOWING = 200;

  /** No event tells that a finished request was forgotten. */
  private static final long RELISTED_MS = 10 * 60_000;

  /** These name a request, and leave its state as it was. */
  private static final Set<String> REMARKS = Set.of(Event.HOLDER_SILENT, "request_stuck");

  /** What is unfinished as it would be claimed, and then what finished last. */
  private static final Comparator<Entry> ORDER =
      Comparator.comparing((Entry entry) -> entry.state().isFinal())
          .thenComparingLong(entry -> entry.state().isFinal() ? -entry.moved() : 0)
          .thenComparing(Entry::priority)
          .thenComparingLong(entry -> entry.state().isFinal() ? -entry.seq() : entry.seq());

  /**
   * A request with the start of its text, and without its result.
   *
   * @param since when it came into its state, if the log still tells
   * @param moved the number of that event, or 0
   * @param words each word that a search may find it by, once
   */
  record Entry(
      String id,
      String from,
      String target,
      String title,
      String text,
      State state,
      Priority priority,
      List<String> after,
      @Nullable String holder,
      long ts,
      @Nullable Long since,
      boolean verified,
      int files,
      @JsonIgnore long seq,
      @JsonIgnore long moved,
      @JsonIgnore String words) {}

  /**
   * @param partial whether the first listing is still under way
   */
  record Look(List<Entry> entries, boolean partial) {}

  private final CompletableFuture<?> worthShowing = new CompletableFuture<>();
  private final CompletableFuture<?> firstListing;
  private final Map<String, Entry> entries = new ConcurrentHashMap<>();
  private final Map<String, Event> moves = new HashMap<>();
  private @Nullable ProjectInfo copied;
  private List<Entry> inOrder = List.of();
  private volatile long listedAt;

  /** Begins to list the pool. If that fails, the next look tries again and tells why. */
  PoolCopy(Project project, long now) {
    firstListing =
        CompletableFuture.runAsync(() -> listFirst(project, now)).exceptionally(e -> null);
  }

  /** A large pool takes seconds to verify, so the first looks give what has been read by then. */
  Look look(Project project, long now) {
    CompletableFuture.anyOf(firstListing, worthShowing).join();
    return firstListing.isDone() ? new Look(update(project, now), false) : new Look(sorted(), true);
  }

  /** A listing begins with the oldest, which are mostly finished, so some others go ahead. */
  private void listFirst(Project project, long now) {
    for (State state : List.of(State.OPEN, State.CLAIMED)) {
      project.requests(state, any -> true, WORTH_SHOWING / 2).forEach(this::put);
    }
    update(project, now);
  }

  private synchronized List<Entry> update(Project project, long now) {
    // Read first: whatever changes from here on is in the log for the next look.
    ProjectInfo info = project.info();
    Long since = copied != null && copied.id().equals(info.id()) ? copied.seq() : null;
    List<Event> events = new ArrayList<>();
    project.events(since, events::add);
    events.stream()
        .filter(event -> event.request() != null && !REMARKS.contains(event.type()))
        .forEach(event -> moves.put(event.request(), event));
    boolean relist = since == null || now - listedAt >= RELISTED_MS || !catchUp(project, events);
    if (relist) {
      Set<String> listed = new HashSet<>();
      project.board().forEachRequest(null, request -> listed.add(put(request).id()));
      entries.keySet().retainAll(listed);
      moves.keySet().retainAll(listed);
      listedAt = now;
    }
    copied = info;
    if (relist || !events.isEmpty()) {
      inOrder = sorted();
    }
    return inOrder;
  }

  /** Has the next update list the whole pool, from which something has turned out to be gone. */
  void relistNext() {
    listedAt = 0;
  }

  /** Never waits for an update. */
  @Nullable Entry find(@Nullable String id) {
    return id == null ? null : entries.get(id);
  }

  /** Fetches the requests that the log names, or returns false if that will not do. */
  private boolean catchUp(Project project, List<Event> events) {
    Set<String> changed =
        events.stream().map(Event::request).filter(Objects::nonNull).collect(Collectors.toSet());
    if (changed.size() > Math.max(FETCHED_SINGLY, entries.size() / 10)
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

  private List<Entry> sorted() {
    return entries.values().stream().sorted(ORDER).toList();
  }

  private Entry put(WorkRequest request) {
    Event move = moves.get(request.id());
    Entry entry =
        new Entry(
            request.id(),
            request.from(),
            request.target(),
            request.title(),
            Text.excerpt(request.text(), KEPT_CHARS),
            request.state(),
            request.priority(),
            request.after(),
            request.holder(),
            request.ts(),
            move == null ? null : move.ts(),
            request.member() != null,
            request.allFiles().size(),
            request.seq(),
            move == null ? 0 : move.seq(),
            wordsOf(request));
    entries.put(entry.id(), entry);
    if (entries.size() >= WORTH_SHOWING) {
      worthShowing.complete(null);
    }
    return entry;
  }

  private static String wordsOf(WorkRequest it) {
    return Stream.of(
            it.id(), it.from(), it.target(), it.holder(), it.text(), it.result(), it.reason())
        .filter(Objects::nonNull)
        .flatMap(text -> Selection.SPACE.splitAsStream(Naming.fold(text)))
        .distinct()
        .collect(Collectors.joining(" "));
  }
}
