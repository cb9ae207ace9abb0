package dev.rollcall.client.projects;

import dev.rollcall.client.internal.attachments.Transfers;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.UnansweredCalls;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A project's requests, for whoever hands out work: an agent, or a member who has not joined. An id
 * may be given by its start. Each call can be repeated without harm. Safe for many threads.
 */
public final class Board {
  private static final int FINISHED_SHOWN = 20;
  private static final int BROADCASTS_SHOWN = 100;

  /** Past this many, reading the pool is quicker than a call for each. */
  private static final int FETCHED_SINGLY = 100;

  /** Enough to catch up from. Broadcasts and requests are oldest first. */
  public record Overview(
      List<Broadcast> pins,
      List<Broadcast> broadcasts,
      List<WorkRequest> requests,
      List<AgentInfo> agents,
      List<Reservation> reservations) {}

  private final PoolCalls calls;

  Board(PoolCalls calls) {
    this.calls = calls;
  }

  public String project() {
    return calls.project();
  }

  /** The agent that it acts as. Empty if it acts as the member, who gets no notices. */
  public Optional<String> agent() {
    return Optional.ofNullable(calls.handle()).map(handle -> handle.joined().name());
  }

  /** Whether any agent answers to the target. A mistyped one would wait for days in silence. */
  public boolean hasAgentFor(String target) {
    // The broker refuses an agent's name that it does not know.
    return target.contains("/")
        || new Project(calls.client(), project())
            .agents().stream().anyMatch(agent -> agent.targets().contains(target));
  }

  public Broadcasts broadcasts() {
    return new Broadcasts(calls);
  }

  public WorkRequest post(NewRequest request) {
    List<String> after =
        request.after().stream().map(id -> calls.stored(id).id()).distinct().toList();
    long ttlMs = Math.min(TimeUnit.MILLISECONDS.convert(request.ttl()), Limits.MAX_TTL_MS + 1);
    return calls.attaching(request.files(), files -> post(request, after, ttlMs, files));
  }

  private WorkRequest post(
      NewRequest request, List<String> after, long ttlMs, List<Attachment> files) {
    Self self = calls.client().self();
    WorkRequest posted =
        calls.sealing(
            work -> {
              long now = self.now();
              Posting posting =
                  new Posting(
                      request.id(),
                      work.signedName(),
                      agent().orElseGet(work::ownMember),
                      self.pubkey(),
                      request.target(),
                      request.text(),
                      now,
                      now + ttlMs,
                      after,
                      request.priority(),
                      Attachment.toText(files));
              return work.open(calls.post(request.id(), work.post(posting)));
            });
    if (!posted.text().equals(request.text())
        || !Attachment.sameFiles(posted.attachments().files(), files)
        || !posted.posting(project()).target().equals(request.target())) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another request already has the id " + request.id() + ". Give each its own.");
    }
    return calls.noted(posted);
  }

  public WorkRequest request(String id) {
    return calls.open(calls.stored(id));
  }

  /** Oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return requests(state, request -> true, Integer.MAX_VALUE);
  }

  /** The oldest of those that pass a test. It reads no further than it has to. */
  public List<WorkRequest> requests(
      WorkRequest.@Nullable State state, Predicate<WorkRequest> test, int limit) {
    return calls.find(only(state), stored -> true, test, limit);
  }

  /** A few at a time, for a pool that may not fit in memory. */
  public void forEachRequest(WorkRequest.@Nullable State state, Consumer<WorkRequest> reader) {
    calls.read(only(state), PoolCalls.ANY, PoolCalls.ANY, Integer.MAX_VALUE, reader);
  }

  /** Those with these whole ids, but for any that the broker has forgotten or that do not open. */
  public void forEachAmong(Set<String> ids, Consumer<WorkRequest> reader) {
    if (ids.size() <= FETCHED_SINGLY) {
      ids.forEach(id -> Lenient.orEmpty(() -> request(id)).ifPresent(reader));
    } else {
      calls.read(
          "", (work, stored) -> ids.contains(stored.id()), PoolCalls.ANY, ids.size(), reader);
    }
  }

  /** Withdraws one's own request or, for admins, anyone's. */
  public WorkRequest cancel(String id) {
    return calls.noted(calls.open(calls.move(id, "cancel", Map.of())));
  }

  /**
   * Opens one's own request again or, for admins, anyone's, for 72 hours. Its holder loses it, and
   * those who released it may take it again. One that is done or cancelled stays so.
   *
   * @param target null to keep it
   */
  public WorkRequest reassign(String id, @Nullable String target) {
    WorkRequest request = request(id);
    String to = target == null ? request.target() : ProjectNames.target(target);
    UnansweredCalls unanswered = calls.unanswered("reassign " + request.id() + " " + to);
    String attempt = unanswered.begin(Long.toString(request.attempt() + 1));
    try {
      WorkRequest moved =
          calls.sealing(
              work ->
                  work.open(
                      calls.move(
                          request.id(),
                          "reassign",
                          work.reassign(request, Long.parseLong(attempt), to))));
      unanswered.end(attempt, "done");
      return calls.noted(moved);
    } catch (RollcallException e) {
      if (!e.mayPass()) {
        unanswered.end(attempt, "refused");
      }
      throw e;
    }
  }

  /**
   * The pins, the last 100 other broadcasts, the agents, and every request that is unfinished,
   * needed by one that is, or among the last 20 to finish.
   *
   * @param search if given, only what has all its words, in any letter case. It covers all stored
   *     broadcasts, requests and results.
   */
  public Overview overview(@Nullable String search) {
    List<String> words = List.of(Naming.fold(Objects.toString(search, "")).split("(?U)\\s+"));
    boolean searching = !words.get(0).isEmpty();
    List<WorkRequest> requests = new ArrayList<>();
    calls.read(
        searching ? "" : "ended=" + FINISHED_SHOWN + "&",
        (work, it) -> !searching || hasAll(words, namesIn(it), work.unverifiedWords(it)),
        (work, it) -> !searching || hasAll(words, namesIn(it), it.text(), it.result(), it.reason()),
        Integer.MAX_VALUE,
        requests::add);
    List<AgentInfo> agents =
        new Project(calls.client(), project())
            .agents().stream()
                .filter(
                    it ->
                        hasAll(
                            words, it.name(), it.owner(), it.card(), String.join(" ", it.caps())))
                .toList();
    List<Reservation> reserved =
        reservations().list().stream()
            .filter(it -> hasAll(words, it.agent(), it.pattern(), it.reason()))
            .toList();
    Predicate<Broadcast> found = it -> hasAll(words, it.id(), it.from(), it.text());
    return new Overview(
        broadcasts().pins().stream().filter(found).toList(),
        searching
            ? broadcasts().search(text -> hasAll(words, text))
            : broadcasts().latest(found, BROADCASTS_SHOWN),
        requests,
        agents,
        reserved);
  }

  /** Any member may read them. Only an agent can reserve. */
  public Reservations reservations() {
    return new Reservations(calls);
  }

  /**
   * Follows the project's events, for as long as the handle or the membership lasts.
   *
   * @param since an event's number, or null to begin now
   */
  public Watch watch(@Nullable Long since, Consumer<Event> reader) {
    ProjectInfo info = calls.call(Relay.Call.get(calls.projectPath()), ProjectInfo.class);
    SavedHandle handle = calls.handle();
    return new Watch(
        calls.client().newPoll(),
        project(),
        Objects.requireNonNullElse(since, info.seq()),
        reader,
        handle == null
            ? calls.relay()::stream
            : (call, lines) ->
                calls.client().link().relay(handle).stream(
                    call.bearing(handle.joined().handle()), lines));
  }

  /** What {@link Projects#fetch} finds under an id on this board. */
  Optional<Transfers.Source> attached(String id) {
    WorkRequest request;
    try {
      request = request(id);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_REQUEST) {
        return broadcasts().attached(id);
      }
      throw e;
    }
    Map<String, String> texts =
        new TreeMap<>(
            Map.of(
                "request.txt",
                request.text(),
                "result.txt",
                Objects.toString(request.result(), "")));
    return Optional.of(
        new Transfers.Source(
            request.id(),
            request.allFiles(),
            texts,
            () -> List.of(calls.relay()),
            calls.projectPath() + "/attachments"));
  }

  private String only(WorkRequest.@Nullable State state) {
    if (state == WorkRequest.State.BLOCKED) {
      calls.relay().require(Feature.BOARD);
    }

    return state == null ? "" : "state=" + state + "&";
  }

  private static String namesIn(WorkRequest it) {
    return String.join("\n", it.id(), it.from(), it.target(), Objects.toString(it.holder(), ""));
  }

  private static boolean hasAll(List<String> words, @Nullable String... texts) {
    String all =
        Naming.fold(Stream.of(texts).filter(Objects::nonNull).collect(Collectors.joining("\n")));
    return words.stream().allMatch(all::contains);
  }
}
