package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.SeatWorktrees;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.projects.ProjectLogs;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.SignedWork;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Attendance;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A session's name in a project. Its handle is kept in the home, so every process of the session
 * acts as the same agent. Each call counts as being seen, unless it says otherwise, and fails with
 * the reason once the handle has ended. Safe for many threads.
 */
public final class Agent {
  private final ProjectsClient client;
  private final AgentLink link;

  Agent(ProjectsClient client) {
    this.client = client;
    this.link = client.link();
  }

  /** What the session last joined as, unless it left. This does not ask the broker. */
  public Optional<Joined> joined() {
    return link.handle().map(SavedHandle::joined);
  }

  /** Renews the lease, and changes nothing else. */
  public void heartbeat() {
    link.post(link.requireHandle(), "/api/heartbeat", Map.of());
  }

  /** Fails if the handle has ended. It is not being seen. */
  public void check() {
    link.attend(link.requireHandle(), Attendance.LISTENING, null);
  }

  /** A turn has started. */
  public void active() {
    link.report(link.requireHandle(), "active");
  }

  /** The turn has finished. */
  public void idle() {
    link.report(link.requireHandle(), "idle");
  }

  /** Comes back under the same handle after its lease ran out: see {@link Joined#hasLapsed}. */
  public void resume() {
    link.resume(link.requireHandle());
  }

  /** Goes offline. The card, waiting mail and claims stay with the name. A swarm's seat may not. */
  public void leave() {
    link.refuseASeat(seat -> true);
    link.leave();
  }

  /** As {@link #leave}, for a session that is about to end, which a seat's does too. */
  public void leaveForGood() {
    link.leave();
  }

  /** Asks {@code @MEMBER} or {@code cap:NAME}, for 72 hours. All members can read it. */
  public WorkRequest post(String target, String text) {
    return post(target, text, Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS), Envelope.newId());
  }

  /**
   * @param id 32 hex digits. Posting again under the same id posts nothing new.
   */
  public WorkRequest post(String target, String text, Duration ttl, String id) {
    SavedHandle handle = link.requireHandle();
    long ttlMs = Math.min(TimeUnit.MILLISECONDS.convert(ttl), Limits.MAX_TTL_MS + 1);
    String to = ProjectNames.target(target);
    WorkRequest posted =
        sealing(
            handle,
            work -> {
              Object body = work.post(id, handle.joined().name(), to, text, ttlMs);
              return work.open(call(handle, Relay.Call.post("/api/requests", body), id));
            });
    if (!posted.text().equals(text) || !posted.target().equals(to)) {
      throw ErrorCode.NAME_TAKEN.because(
          "Another request already has the id " + id + ". Give each its own.");
    }
    client.news().noteState(handle, posted);
    return posted;
  }

  /** The project's requests, oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return requests(state, request -> true, Integer.MAX_VALUE);
  }

  /** The same, a few at a time, for a pool that may not fit in memory. */
  public void forEachRequest(WorkRequest.@Nullable State state, Consumer<WorkRequest> reader) {
    read(link.requireHandle(), state, "", request -> true, Integer.MAX_VALUE, reader);
  }

  /** The oldest of those that pass a test. It reads no further than it has to. */
  public List<WorkRequest> requests(
      WorkRequest.@Nullable State state, Predicate<WorkRequest> test, int limit) {
    return requests(link.requireHandle(), state, "", test, limit);
  }

  /** The oldest open requests of others that it may claim. */
  public List<WorkRequest> offers(int limit) {
    SavedHandle handle = link.requireHandle();
    return requests(
        handle,
        WorkRequest.State.OPEN,
        "&for=" + handle.joined().name(),
        request -> request.member() != null,
        limit);
  }

  /** By its id, or a prefix of it, as in all the calls below. */
  public WorkRequest request(String id) {
    SavedHandle handle = link.requireHandle();
    WorkRequest stored = stored(handle, id);
    return opening(handle).open(stored);
  }

  /** Takes a request for 30 minutes, if a member signed it. The first claim wins. */
  public WorkRequest claim(String id) {
    SavedHandle handle = link.requireHandle();
    WorkRequest stored = call(handle, moving(id, "claim", Map.of()), id);
    SignedWork work = opening(handle);
    WorkRequest claimed =
        work.openAll(List.of(stored)).stream().findAny().filter(work::mayTake).orElse(null);
    if (claimed == null) {
      call(handle, moving(stored.id(), "release", Map.of()), id);
      throw work.texts().pin().isSealed()
          ? ErrorCode.BAD_SIGNATURE.because(
              "No member signed that request for this agent, or it is too old, so it was not taken.")
          : ErrorCode.KEY_CHANGED.because(
              "That request is not signed by a key that this home knows a member by, so it was not taken. `rollcall project members` shows whose key has changed.");
    }
    return claimed;
  }

  public WorkRequest renew(String id) {
    return move(id, "renew");
  }

  /** Gives a claim back to the pool. */
  public WorkRequest release(String id) {
    return move(id, "release");
  }

  /**
   * @param result for the requester; may be empty
   */
  public WorkRequest complete(String id, String result) {
    return finish(id, WorkRequest.State.DONE, Text.requireWithinLimit(result));
  }

  /** Ends a request that could not be done. It does not return to the pool. */
  public WorkRequest fail(String id, String result) {
    return finish(id, WorkRequest.State.FAILED, Text.requireWithinLimit(result));
  }

  /** Withdraws one's own request or, for admins, anyone's. */
  public WorkRequest cancel(String id) {
    return move(id, "cancel");
  }

  /**
   * Has the session read the agent's mailbox too, and stores the broker's notices there. After
   * this, {@link Rollcall#fetch} and {@link Rollcall#receive} cover both. It is not being seen.
   */
  public void collect() {
    client.news().collect(link.requireHandle());
  }

  /**
   * Blocks until there is unread mail, a newly open request that it may claim, or the result of its
   * own. Meanwhile it is idle and keeps its lease, and it comes back by itself after an outage.
   */
  public Wake await(Duration timeout) throws InterruptedException {
    return client.loop().await(timeout);
  }

  /**
   * Does what {@link #collect} does whenever there is news, for whichever agent the session is or
   * becomes, until the result or the session is closed.
   *
   * @param onEnd hears once why a handle ended, unless the session itself left or joined again
   */
  public Follower follow(Consumer<RollcallException> onEnd) {
    return new Follower(client.loop(), onEnd);
  }

  /**
   * Follows the project's events, until the agent leaves, is replaced or retired, or loses access.
   *
   * @param since an event's number, or null to begin now
   */
  public Watch watch(@Nullable Long since, Consumer<Event> reader) {
    SavedHandle first = link.requireHandle();
    String project = first.joined().project();
    ProjectInfo info =
        link.call(first, Relay.Call.get("/api/projects/" + project), ProjectInfo.class);
    return new Watch(
        client.newPoll(),
        project,
        Objects.requireNonNullElse(since, info.seq()),
        reader,
        (call, lines) -> link.relay(first).stream(call.bearing(first.joined().handle()), lines));
  }

  private List<WorkRequest> requests(
      SavedHandle handle,
      WorkRequest.@Nullable State state,
      String moreQuery,
      Predicate<WorkRequest> test,
      int limit) {
    List<WorkRequest> all = new ArrayList<>();
    read(handle, state, moreQuery, test, limit, all::add);
    return all;
  }

  private void read(
      SavedHandle handle,
      WorkRequest.@Nullable State state,
      String moreQuery,
      Predicate<WorkRequest> test,
      int limit,
      Consumer<WorkRequest> reader) {
    Project.requests(
        handle.joined().project(),
        state,
        test,
        limit,
        found -> opening(handle).openAll(found),
        reader,
        path -> link.call(handle, Relay.Call.get(path + moreQuery), WorkRequest.Page.class));
  }

  private WorkRequest move(String id, String verb) {
    SavedHandle handle = link.requireHandle();
    WorkRequest stored = call(handle, moving(id, verb, Map.of()), id);
    return noted(handle, opening(handle).open(stored));
  }

  private WorkRequest finish(String id, WorkRequest.State outcome, String text) {
    SavedHandle handle = link.requireHandle();
    WorkRequest stored = stored(handle, id);
    String result =
        Text.requireWithinLimit(
            new SeatWorktrees(client.home()).addTo(text, handle.joined().name()));
    WorkRequest finished =
        sealing(
            handle,
            work -> {
              Object body =
                  work.complete(work.open(stored), handle.joined().name(), outcome, result);
              return work.open(call(handle, moving(stored.id(), "complete", body), id));
            });
    if (!SeatWorktrees.isSame(Objects.toString(finished.result(), ""), text)) {
      throw ErrorCode.REQUEST_CLOSED.because(
          handle.joined().name() + " has finished it. Its result stands.");
    }
    return noted(handle, finished);
  }

  private WorkRequest noted(SavedHandle handle, WorkRequest moved) {
    if (moved.state().isFinal()) {
      client.news().noteState(handle, moved);
    }
    return moved;
  }

  private WorkRequest stored(SavedHandle handle, String id) {
    String path = "/api/projects/" + handle.joined().project() + "/requests/" + checked(id);
    return call(handle, Relay.Call.get(path), id);
  }

  private WorkRequest call(SavedHandle handle, Relay.Call call, String id) {
    return requireAskedFor(link.call(handle, call, WorkRequest.class), id);
  }

  private SignedWork opening(SavedHandle handle) {
    ProjectLogs logs = client.members().logs();
    return new SignedWork(logs, logs.opening(link.relay(handle), handle.joined().project()));
  }

  private WorkRequest sealing(SavedHandle handle, Function<SignedWork, WorkRequest> write) {
    ProjectLogs logs = client.members().logs();
    try {
      return logs.sealing(
          link.relay(handle),
          handle.joined().project(),
          texts -> write.apply(new SignedWork(logs, texts)));
    } catch (RollcallException e) {
      if (ProjectLogs.saysNoMember(e)) {
        // The handle's own refusal says what to do next.
        heartbeat();
      }
      throw e;
    }
  }

  private static Relay.Call moving(String id, String verb, Object body) {
    return Relay.Call.post("/api/requests/" + checked(id) + "/" + verb, body);
  }

  static WorkRequest requireAskedFor(WorkRequest answer, String id) {
    if (!answer.id().startsWith(checked(id))) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker answered with another request than was asked for.");
    }
    return answer;
  }

  static String checked(String id) {
    String folded = Naming.fold(id);
    if (!folded.matches("[0-9a-f]{1,32}")) {
      throw ErrorCode.UNKNOWN_REQUEST.because(
          "A request's id is 32 hex digits, or the first of them. `rollcall requests` lists them.");
    }
    return folded;
  }
}
