package dev.rollcall.client.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.projects.HeldReservation;
import dev.rollcall.client.internal.projects.HeldReservation.Content;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.RepositoryMarks;
import dev.rollcall.client.internal.projects.ReservationCopy;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.Worktree;
import dev.rollcall.client.internal.projects.Worktree.Place;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.PathPattern;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.ReservationPage.Wanted;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/**
 * Advice between a project's agents on who works on which files. Nothing is locked. Patterns are
 * Git's glob pathspecs, and hold in every worktree and clone of the repository that they were typed
 * in. Each call can be repeated without harm. Safe for many threads.
 */
public final class Reservations {
  public static final Duration DEFAULT_TTL = Duration.ofHours(1);

  // In each round one of those who race wins.
  private static final int ROUNDS = 200;
  private static final int CONFLICTS_NAMED = 5;

  private final PoolCalls calls;
  private final ReservationCopy copy = new ReservationCopy();
  private final Map<Worktree, RepositoryMarks> marks = new ConcurrentHashMap<>();

  Reservations(PoolCalls calls) {
    this.calls = calls;
  }

  /**
   * Takes all or none, and renews those that the agent has.
   *
   * @param folder where the patterns are typed from
   * @param reason for others to read. If it is empty, a renewed one keeps its own.
   * @throws RollcallException {@code RESERVED}, with {@code conflicts}, if another agent's overlap
   */
  public List<Reservation> reserve(
      Path folder, List<String> patterns, Duration ttl, String reason) {
    String agent = agent();
    long ttlMs = ProjectLimits.requireReservedMs(TimeUnit.MILLISECONDS.convert(ttl));
    ProjectLimits.requireReservedAtOnce(patterns.size());
    String why = reason.strip();
    if (why.length() > ProjectLimits.RESERVATION_REASON_CHARS) {
      throw ErrorCode.TOO_LARGE.because(
          "A reservation's reason may have "
              + ProjectLimits.RESERVATION_REASON_CHARS
              + " characters. Shorten it.");
    }
    List<Place> places = places(folder, patterns);
    // Git is slow, and would widen the gap in which another agent can come first.
    places.forEach(this::marksOf);
    for (int round = 1; ; round++) {
      long seen = copy.refresh(calls);
      List<HeldReservation> all = copy.all();
      refuseIfAny(
          overlapping(
              places, all.stream().filter(it -> !it.edit() && !it.agent().equals(agent)).toList()),
          " Nothing was reserved.");
      try {
        return take(agent, wanted(places, why, ownByPattern(all)), ttlMs, seen);
      } catch (RollcallException e) {
        if (e.code() != ErrorCode.LIST_MOVED || round == ROUNDS) {
          throw e;
        }
        LockSupport.parkNanos(
            TimeUnit.MILLISECONDS.toNanos(
                ThreadLocalRandom.current().nextLong(Math.min(100, 5L * round))));
      }
    }
  }

  /** Gives back the agent's with those patterns, or with none given all, and returns them. */
  public List<Reservation> unreserve(Path folder, List<String> patterns) {
    List<Place> places = places(folder, patterns);
    copy.refresh(calls);
    Map<String, List<HeldReservation>> own = ownByPattern(copy.all());
    List<HeldReservation> named =
        places.isEmpty()
            ? own.values().stream().flatMap(List::stream).toList()
            : places.stream().flatMap(place -> namedBy(place, own).stream()).distinct().toList();
    Object body =
        places.isEmpty()
            ? Map.of()
            : Map.of("ids", named.stream().map(HeldReservation::id).toList());
    calls.call(Relay.Call.post("/api/reservations/release", body), Object.class);
    return shown(named);
  }

  /** Those of every repository, by pattern. */
  public List<Reservation> list() {
    copy.refresh(calls);
    return shown(copy.all());
  }

  /** Those that cover one of these files, or something in one of these folders. */
  public List<Reservation> covering(List<Path> paths) {
    return shown(covering(paths, (held, place) -> true));
  }

  /**
   * For a session that has not joined, its own identity's from the same worktree do not count.
   *
   * @throws RollcallException {@code RESERVED}, with {@code conflicts}, if another agent's covers
   *     one
   */
  public void check(List<Path> paths) {
    refuseIfAny(covering(paths, (held, place) -> !isOwn(held, place)), "");
  }

  private boolean isOwn(HeldReservation held, Place place) {
    return calls.handle() != null
        ? held.agent().equals(agent())
        : held.member().equals(calls.client().self().identity())
            && held.content().worktree().equals(RepositoryMarks.markOf(place.worktree().top()));
  }

  private List<HeldReservation> covering(
      List<Path> paths, BiPredicate<HeldReservation, Place> counts) {
    copy.refresh(calls);
    return paths.stream()
        .flatMap(path -> Worktree.locate(path).stream())
        .flatMap(
            place ->
                copy.covering(place.name()).stream()
                    .filter(held -> held.isIn(marksOf(place)) && counts.test(held, place)))
        .distinct()
        .toList();
  }

  private List<HeldReservation> overlapping(List<Place> places, List<HeldReservation> others) {
    List<HeldReservation> found = new ArrayList<>();
    for (Place place : places) {
      PathPattern pattern = PathPattern.parse(place.name());
      others.stream()
          .filter(held -> held.pattern().overlaps(pattern) && held.isIn(marksOf(place)))
          .forEach(found::add);
    }
    return found.stream().distinct().toList();
  }

  /** By id, which for one that the agent holds is the one that it has. */
  private Map<String, Content> wanted(
      List<Place> places, String reason, Map<String, List<HeldReservation>> own) {
    Map<String, Content> wanted = new LinkedHashMap<>();
    for (Place place : places) {
      Optional<HeldReservation> held =
          namedBy(place, own).stream()
              .filter(it -> !it.edit() && !wanted.containsKey(it.id()))
              .findAny();
      wanted.put(
          held.map(HeldReservation::id).orElseGet(Envelope::newId),
          new Content(
              place.name(),
              reason.isEmpty() ? held.map(it -> it.content().reason()).orElse("") : reason,
              marksOf(place),
              RepositoryMarks.markOf(place.worktree().top())));
    }
    return wanted;
  }

  private List<Reservation> take(String agent, Map<String, Content> wanted, long ttlMs, long seen) {
    JsonNode reply =
        calls.sealing(
            work -> {
              List<Wanted> sealed = new ArrayList<>();
              wanted.forEach(
                  (id, content) ->
                      sealed.add(new Wanted(id, content.seal(work.texts(), agent), null)));
              return calls.call(
                  Relay.Call.post(
                      "/api/reservations",
                      Map.of("reservations", sealed, "ttl_ms", ttlMs, "seen", seen)),
                  JsonNode.class);
            });
    long expires = Json.integer(reply, "expires");
    return wanted.values().stream().map(it -> it.shown(agent, expires, false)).toList();
  }

  /** Without a last slash, since a folder may have come or gone since it was reserved. */
  private Map<String, List<HeldReservation>> ownByPattern(List<HeldReservation> all) {
    String agent = agent();
    Map<String, List<HeldReservation>> own = new HashMap<>();
    all.stream()
        .filter(it -> it.agent().equals(agent))
        .forEach(
            it ->
                own.computeIfAbsent(bare(it.content().pattern()), first -> new ArrayList<>())
                    .add(it));
    return own;
  }

  private List<HeldReservation> namedBy(Place place, Map<String, List<HeldReservation>> own) {
    return own.getOrDefault(bare(place.name()), List.of()).stream()
        .filter(it -> it.isIn(marksOf(place)))
        .toList();
  }

  private RepositoryMarks marksOf(Place place) {
    return marks.computeIfAbsent(place.worktree(), RepositoryMarks::of);
  }

  private String agent() {
    SavedHandle handle = calls.handle();
    if (handle == null) {
      throw ErrorCode.HANDLE_EXPIRED.because(
          "Only an agent reserves files. Join with `rollcall join "
              + calls.project()
              + " --name AGENT`.");
    }
    return handle.joined().name();
  }

  private void refuseIfAny(List<HeldReservation> held, String outcome) {
    if (!held.isEmpty()) {
      List<Reservation> conflicts = shown(held);
      long now = calls.client().self().now();
      String named =
          conflicts.stream()
              .limit(CONFLICTS_NAMED)
              .map(it -> it.describe(now))
              .collect(Collectors.joining(" "));
      String more =
          conflicts.size() > CONFLICTS_NAMED
              ? " There are " + (conflicts.size() - CONFLICTS_NAMED) + " more."
              : "";
      throw ErrorCode.RESERVED
          .because(named + more + outcome + " Write to the holder, or work on other files.")
          .with("conflicts", conflicts);
    }
  }

  private static List<Place> places(Path folder, List<String> patterns) {
    return patterns.stream().map(typed -> Worktree.ofPattern(folder, typed)).distinct().toList();
  }

  private static String bare(String pattern) {
    return pattern.endsWith("/") ? pattern.substring(0, pattern.length() - 1) : pattern;
  }

  private static List<Reservation> shown(Collection<HeldReservation> held) {
    return held.stream()
        .map(HeldReservation::shown)
        .sorted(Comparator.comparing(Reservation::pattern).thenComparing(Reservation::agent))
        .toList();
  }
}
