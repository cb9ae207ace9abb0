package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.Signal;
import dev.rollcall.client.internal.projects.AgentMail;
import dev.rollcall.client.internal.projects.Handles;
import dev.rollcall.client.internal.projects.Line;
import dev.rollcall.client.internal.projects.Vigil;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.time.Duration;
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
  private final Rollcall client;

  private final Line line;
  private final AgentMail mail;
  private final Signal changed = new Signal();

  Agent(Rollcall client) {
    this.client = client;

    this.line = new Line(client.foundation(), client.address().sessionId());
    this.mail = new AgentMail(client, line);
  }

  /** What the session last joined as, unless it left. This does not ask the broker. */
  public Optional<Joined> joined() {
    return line.handles().held().map(Handles.Held::joined);
  }

  /** Renews the lease, and changes nothing else. */
  public void heartbeat() {
    line.post(line.held(), "/api/heartbeat", Map.of());
  }

  /** A turn has started. */
  public void active() {
    report(line.held(), "active");
  }

  /** The turn has finished. */
  public void idle() {
    report(line.held(), "idle");
  }

  /** Comes back under the same handle after its lease ran out: see {@link Joined#hasLapsed}. */
  public void resume() {
    line.resume(line.held());
    changed.fire();
  }

  /** Goes offline. The card, waiting mail and claims stay with the name. */
  public void leave() {
    Handles.Held held = line.held();
    try {
      report(held, "offline");
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.HANDLE_EXPIRED) {
        // As when its project was deleted. Nothing else would rid the session of it.
        forget(held);
      }
      throw e;
    }
    forget(held);
  }

  /** Asks {@code @MEMBER} or {@code cap:NAME}, for 72 hours. Members and the broker can read it. */
  public WorkRequest post(String target, String text) {
    return post(target, text, Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS), Envelope.newId());
  }

  /**
   * @param id 32 hex digits. Posting again under the same id posts nothing new.
   */
  public WorkRequest post(String target, String text, Duration ttl, String id) {
    Handles.Held held = line.held();
    Joined own = held.joined();
    Self self = client.foundation().self();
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
    return call(held, Relay.Call.post("/api/requests", posting.sign(self.key())));
  }

  /** The project's requests, oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return requests(state, request -> true, Integer.MAX_VALUE);
  }

  /** The oldest of those that pass a test. It reads no further than it has to. */
  public List<WorkRequest> requests(
      WorkRequest.@Nullable State state, Predicate<WorkRequest> test, int limit) {
    return requests(line.held(), state, "", test, limit);
  }

  /** The oldest open requests of others that it may claim. */
  public List<WorkRequest> offers(int limit) {
    Handles.Held held = line.held();
    return requests(
        held, WorkRequest.State.OPEN, "&for=" + held.joined().name(), request -> true, limit);
  }

  /** By its id, or a prefix of it, as in all the calls below. */
  public WorkRequest request(String id) {
    Handles.Held held = line.held();
    return call(
        held,
        Relay.Call.get("/api/projects/" + held.joined().project() + "/requests/" + checked(id)));
  }

  /** Takes a request for 30 minutes. The first claim wins. */
  public WorkRequest claim(String id) {
    return move(id, "claim", Map.of());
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
    mail.collect(line.held());
  }

  /**
   * Blocks until there is unread mail, a newly open request that it may claim, or the result of its
   * own. Meanwhile it is idle and keeps its lease, and it comes back by itself after an outage.
   */
  public Wake await(Duration timeout) throws InterruptedException {
    return new Vigil(client, line, mail).keep(timeout);
  }

  /**
   * Does what {@link #collect} does whenever there is news, for whichever agent the session is or
   * becomes, until the result or the session is closed.
   *
   * @param onEnd hears once why a handle ended, unless the session itself left or joined again
   */
  public Follower follow(Consumer<RollcallException> onEnd) {
    return new Follower(client.foundation(), line, mail, changed, onEnd);
  }

  /**
   * Follows the project's events, until the agent leaves, is replaced or retired, or loses access.
   *
   * @param since an event's number, or null to begin now
   */
  public Watch watch(@Nullable Long since, Consumer<Event> reader) {
    Handles.Held first = line.held();
    String project = first.joined().project();
    ProjectInfo info =
        line.call(first, Relay.Call.get("/api/projects/" + project), ProjectInfo.class);
    return new Watch(
        client.foundation(),
        project,
        Objects.requireNonNullElse(since, info.seq()),
        reader,
        (call, lines) -> line.relay(first).stream(call.bearing(first.joined().handle()), lines));
  }

  /** For Rollcall's own higher layers: calls that bear the handle. Not part of the API. */
  public Line line() {
    return line;
  }

  void become(Joined joined, RelayUrl broker) {
    Optional<Handles.Held> before = line.handles().held();
    line.handles().put(joined, broker);
    changed.fire();
    try {
      before
          .filter(old -> !old.joined().address().equals(joined.address()))
          .ifPresent(old -> report(old, "offline"));
    } catch (RollcallException endedOrOutOfReach) {
      // Then its lease runs out by itself.
    }
  }

  private List<WorkRequest> requests(
      Handles.Held held,
      WorkRequest.@Nullable State state,
      String moreQuery,
      Predicate<WorkRequest> test,
      int limit) {
    return Project.requests(
        held.joined().project(),
        state,
        test,
        limit,
        path -> line.call(held, Relay.Call.get(path + moreQuery), WorkRequest.Page.class));
  }

  private void forget(Handles.Held held) {
    line.handles().drop(held);
    mail.detach();
    changed.fire();
  }

  private void report(Handles.Held held, String status) {
    line.post(held, "/api/presence", Map.of("status", status));
  }

  private WorkRequest move(String id, String verb, Object body) {
    return call(line.held(), Relay.Call.post("/api/requests/" + checked(id) + "/" + verb, body));
  }

  private WorkRequest call(Handles.Held held, Relay.Call call) {
    return line.call(held, call, WorkRequest.class).verify(held.joined().project());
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
