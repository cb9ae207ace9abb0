package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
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
import dev.rollcall.protocol.projects.Posting;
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

  /** Asks {@code @MEMBER} or {@code cap:NAME}, for 72 hours. Members and the broker can read it. */
  public WorkRequest post(String target, String text) {
    return post(target, text, Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS), Envelope.newId());
  }

  /**
   * @param id 32 hex digits. Posting again under the same id posts nothing new.
   */
  public WorkRequest post(String target, String text, Duration ttl, String id) {
    SavedHandle handle = link.requireHandle();
    Joined own = handle.joined();
    Self self = client.self();
    long now = self.now();
    long ttlMs = Math.min(TimeUnit.MILLISECONDS.convert(ttl), Limits.MAX_TTL_MS + 1);
    Posting posting =
        new Posting(
            id,
            own.project(),
            own.name(),
            self.pubkey(),
            ProjectNames.target(target),
            text,
            now,
            now + ttlMs);
    WorkRequest posted = call(handle, Relay.Call.post("/api/requests", posting.sign(self.key())));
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
        handle, WorkRequest.State.OPEN, "&for=" + handle.joined().name(), request -> true, limit);
  }

  /** By its id, or a prefix of it, as in all the calls below. */
  public WorkRequest request(String id) {
    SavedHandle handle = link.requireHandle();
    return call(
        handle,
        Relay.Call.get("/api/projects/" + handle.joined().project() + "/requests/" + checked(id)));
  }

  /** Takes a request for 30 minutes, if a member signed it. The first claim wins. */
  public WorkRequest claim(String id) {
    WorkRequest claimed = move(id, "claim", Map.of());
    if (claimed.member() == null) {
      release(claimed.id());
      throw ErrorCode.KEY_CHANGED.because(
          "That request is not signed by a key that this home knows a member by, so it was not taken. `rollcall project members` shows whose key has changed.");
    }
    return claimed;
  }

  public WorkRequest renew(String id) {
    return move(id, "renew", Map.of());
  }

  /** Gives a claim back to the pool. */
  public WorkRequest release(String id) {
    return move(id, "release", Map.of());
  }

  /**
   * @param result for the requester; may be empty
   */
  public WorkRequest complete(String id, String result) {
    return move(id, "complete", Map.of("result", Text.requireWithinLimit(result)));
  }

  /** Ends a request that could not be done. It does not return to the pool. */
  public WorkRequest fail(String id, String result) {
    return move(id, "complete", Map.of("result", Text.requireWithinLimit(result), "failed", true));
  }

  /** Withdraws one's own request or, for admins, anyone's. */
  public WorkRequest cancel(String id) {
    return move(id, "cancel", Map.of());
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
        found -> verify(handle, found).forEach(reader),
        path -> link.call(handle, Relay.Call.get(path + moreQuery), WorkRequest.Page.class));
  }

  private WorkRequest move(String id, String verb, Object body) {
    SavedHandle handle = link.requireHandle();
    WorkRequest moved =
        call(handle, Relay.Call.post("/api/requests/" + checked(id) + "/" + verb, body));
    if (moved.state().isFinal()) {
      client.news().noteState(handle, moved);
    }
    return moved;
  }

  private WorkRequest call(SavedHandle handle, Relay.Call call) {
    return verify(handle, List.of(link.call(handle, call, WorkRequest.class))).get(0);
  }

  private List<WorkRequest> verify(SavedHandle handle, List<WorkRequest> requests) {
    return client.members().verify(link.relay(handle), handle.project(), requests);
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
