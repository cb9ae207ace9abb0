package dev.rollcall.client.projects;

import dev.rollcall.client.internal.projects.BrokerPoll;
import dev.rollcall.client.internal.projects.HeldReservation;
import dev.rollcall.client.internal.projects.HeldReservation.Content;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.ProjectTexts;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.RepositoryMarks;
import dev.rollcall.client.internal.projects.ReservationCopy;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.Worktree;
import dev.rollcall.client.internal.projects.Worktree.Place;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.PathPattern;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.ReservationPage.Wanted;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For a program that sees an agent's edits before they happen. It keeps a copy of the project's
 * reservations in the background, until it or its session is closed. Safe for many threads.
 */
public final class EditGuard implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EditGuard.class);

  // A burst of changes is read in few calls.
  private static final long BETWEEN_POLLS_MS = 50;

  // Hosts wait half a second for a check. Git is asked before the first, but not in every worktree.
  private static final long GIT_PATIENCE_MS = 300;
  private static final long MARKS_KEPT_MS = 5 * 60_000;
  private static final int STOPS_KEPT = 10_000;

  /** A reservation that stands in the way of a file. */
  private record Obstacle(String reservation, Place file) {}

  /**
   * @param despite the agents who are to be told of it
   */
  private record Edit(long at, Set<String> despite) {}

  private record Marks(CompletableFuture<RepositoryMarks> known, long askedAt) {}

  private final ProjectsClient client;
  private final SavedHandle handle;
  private final ReservationCopy copy = new ReservationCopy();
  private final Map<Worktree, Marks> marks = new ConcurrentHashMap<>();

  // One worker keeps the copy and another reports the edits, so that a check waits for neither.
  private final BrokerPoll following;
  private final BrokerPoll reporting;
  private final Runnable resume;
  private final String salt = Hex.random(16);

  // Guarded by this. For each that has stopped an edit, whether the edit has gone ahead since.
  private final Map<Obstacle, Boolean> met = new LinkedHashMap<>();
  private final Map<Place, Edit> unreported = new LinkedHashMap<>();

  /**
   * @param folder where most edits will be
   */
  EditGuard(ProjectsClient client, SavedHandle handle, Path folder) {
    this.client = client;
    this.handle = handle;
    Worktree.locate(folder).ifPresent(place -> askGit(place.worktree()));
    following = client.newPoll();
    reporting = client.newPoll();
    following.persist("reservations", () -> step(this::follow));
    reporting.persist("edits", () -> step(this::report));
    resume = following::wake;
    client.link().changed.listen(resume);
  }

  /**
   * Returns the reservations of others for which this edit should be stopped: each once for each
   * file. If there are none, the files become the agent's for 10 minutes, and any holder is told.
   * It never waits for the broker.
   */
  public List<Reservation> beforeEdit(List<Path> files) {
    long now = client.self().now();
    Map<Place, List<HeldReservation>> inTheWay = new LinkedHashMap<>();
    for (Path file : files) {
      Worktree.locate(file)
          .filter(place -> !place.name().isEmpty() && !place.name().endsWith("/"))
          .ifPresent(place -> inTheWay.put(place, heldByOthers(place, now)));
    }
    List<Reservation> stops = decide(inTheWay, now);
    if (stops.isEmpty()) {
      reporting.wake();
    }
    return stops;
  }

  @Override
  public void close() {
    client.link().changed.unlisten(resume);
    following.close();
    reporting.close();
  }

  private List<HeldReservation> heldByOthers(Place file, long now) {
    List<HeldReservation> held = copy.covering(file.name());
    held.removeIf(it -> it.expires() <= now || it.agent().equals(handle.joined().name()));
    if (!held.isEmpty()) {
      RepositoryMarks repository =
          askGit(file.worktree())
              .copy()
              .orTimeout(GIT_PATIENCE_MS, TimeUnit.MILLISECONDS)
              .exceptionally(tooSlow -> RepositoryMarks.withoutGit(file.worktree()))
              .join();
      held.removeIf(it -> !it.isIn(repository));
    }
    return held;
  }

  private synchronized List<Reservation> decide(
      Map<Place, List<HeldReservation>> inTheWay, long now) {
    List<Reservation> stops = new ArrayList<>();
    inTheWay.forEach(
        (file, held) ->
            held.stream()
                .filter(it -> met.putIfAbsent(new Obstacle(it.id(), file), false) == null)
                .forEach(it -> stops.add(it.shown())));
    if (stops.isEmpty()) {
      inTheWay.forEach((file, held) -> letThrough(file, held, now));
    }
    dropOldest(met, STOPS_KEPT);
    dropOldest(unreported, ProjectLimits.RESERVED_AT_ONCE);
    return stops.stream().distinct().toList();
  }

  private void letThrough(Place file, List<HeldReservation> held, long now) {
    Edit earlier = unreported.get(file);
    Set<String> despite = new HashSet<>(earlier == null ? Set.of() : earlier.despite());
    for (HeldReservation one : held) {
      if (Boolean.FALSE.equals(met.put(new Obstacle(one.id(), file), true))) {
        despite.add(one.agent());
      }
    }
    unreported.put(file, new Edit(now, despite));
  }

  /**
   * Has the worker back off through an outage, and rest through anything else.
   *
   * @param work returns whether there is more to do
   */
  private long step(BooleanSupplier work) {
    try {
      return work.getAsBoolean() ? BETWEEN_POLLS_MS : Limits.DEFAULT_WAIT_MS;
    } catch (RollcallException e) {
      if (e.mayPass()) {
        throw e;
      }
      LOG.debug("Reservations are not kept up: {}", e.code());
      return Limits.DEFAULT_WAIT_MS;
    }
  }

  private boolean follow() {
    PoolCalls calls = calls();
    Relay.Call poll =
        Relay.Call.post(
            "/api/reservations/wait",
            Map.of("since", copy.version(), "wait_ms", Limits.DEFAULT_WAIT_MS));
    copy.readOn(calls, calls.call(poll.heldAs(following.name), ReservationPage.class));
    return true;
  }

  private boolean report() {
    Map<Place, Edit> edits = recentEdits();
    if (!edits.isEmpty()) {
      PoolCalls calls = calls();
      calls.sealing(
          work -> {
            List<Wanted> wanted = new ArrayList<>();
            edits.forEach((file, edit) -> addWanted(work.texts(), file, edit, wanted));
            return wanted.isEmpty()
                ? wanted
                : calls.call(
                    Relay.Call.post("/api/reservations/edits", Map.of("reservations", wanted)),
                    Object.class);
          });
      forget(edits);
    }
    return false;
  }

  private synchronized Map<Place, Edit> recentEdits() {
    long now = client.self().now();
    unreported.values().removeIf(edit -> now - edit.at() >= ProjectLimits.EDIT_RESERVED_MS);
    return new HashMap<>(unreported);
  }

  private synchronized void forget(Map<Place, Edit> reported) {
    reported.forEach(unreported::remove);
  }

  private void addWanted(ProjectTexts texts, Place file, Edit edit, List<Wanted> wanted) {
    String agent = handle.joined().name();
    RepositoryMarks repository = askGit(file.worktree()).join();
    boolean alreadyHeld =
        copy.covering(file.name()).stream()
            .anyMatch(
                it ->
                    it.agent().equals(agent)
                        && !it.edit()
                        && it.isIn(repository)
                        && it.expires() >= edit.at() + ProjectLimits.EDIT_RESERVED_MS);
    String pattern = patternOf(file);
    if (pattern != null && (!alreadyHeld || !edit.despite().isEmpty())) {
      String worktree = RepositoryMarks.markOf(file.worktree().top());
      // Each edit of a file renews one reservation. The salt keeps the broker from guessing which.
      String id = Hex.sha256(salt + worktree + pattern).substring(0, 32);
      wanted.add(
          new Wanted(
              id,
              new Content(pattern, "", repository, worktree).seal(texts, agent),
              List.copyOf(edit.despite())));
    }
  }

  /** Null for a name that no pattern can have. */
  private static @Nullable String patternOf(Place file) {
    try {
      return PathPattern.parse(PathPattern.escape(file.name())).toString();
    } catch (RollcallException tooLongOrUnprintable) {
      return null;
    }
  }

  /** What was known before serves until Git has answered again. */
  private CompletableFuture<RepositoryMarks> askGit(Worktree worktree) {
    long now = client.self().now();
    return marks
        .compute(
            worktree,
            (same, before) ->
                before != null && now - before.askedAt() < MARKS_KEPT_MS
                    ? before
                    : new Marks(ask(worktree, before, now), now))
        .known();
  }

  private CompletableFuture<RepositoryMarks> ask(
      Worktree worktree, @Nullable Marks before, long now) {
    CompletableFuture<RepositoryMarks> asked =
        CompletableFuture.supplyAsync(() -> RepositoryMarks.of(worktree))
            .exceptionally(noGit -> RepositoryMarks.withoutGit(worktree));
    if (before == null) {
      return asked;
    }
    asked.thenRunAsync(() -> marks.put(worktree, new Marks(asked, now)));
    return before.known();
  }

  private PoolCalls calls() {
    return PoolCalls.as(client, handle);
  }

  private static void dropOldest(Map<?, ?> map, int kept) {
    while (map.size() > kept) {
      map.remove(map.keySet().iterator().next());
    }
  }
}
