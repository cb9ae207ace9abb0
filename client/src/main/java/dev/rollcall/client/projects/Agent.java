package dev.rollcall.client.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.internal.home.SeatWorktrees;
import dev.rollcall.client.internal.projects.AgentLink;
import dev.rollcall.client.internal.projects.PoolCalls;
import dev.rollcall.client.internal.projects.ProjectsClient;
import dev.rollcall.client.internal.projects.SavedHandle;
import dev.rollcall.client.internal.projects.SignedWork;
import dev.rollcall.client.internal.projects.UnansweredCalls;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.WorkRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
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
    link.poll(link.requireHandle(), PollMode.LISTENING, null);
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

  /** The project's requests, with this agent as the author of what is posted. */
  public Board board() {
    return new Board(PoolCalls.asAgent(client));
  }

  public Reservations reservations() {
    return new Reservations(PoolCalls.asAgent(client));
  }

  /**
   * For the agent that the session is now. It does not ask the broker.
   *
   * @param folder where most edits will be
   */
  public EditGuard guardEdits(Path folder) {
    return new EditGuard(client, link.requireHandle(), folder);
  }

  /** Short for {@link Board#post}, with {@link NewRequest#of}. */
  public WorkRequest post(String target, String text) {
    return board().post(NewRequest.of(target, text));
  }

  public WorkRequest post(String target, String text, Duration ttl, String id) {
    return board().post(NewRequest.of(target, text).withTtl(ttl).withId(id));
  }

  /** The project's requests, oldest first, in one state or with null in all. */
  public List<WorkRequest> requests(WorkRequest.@Nullable State state) {
    return board().requests(state);
  }

  /** The oldest of those that pass a test. It reads no further than it has to. */
  public List<WorkRequest> requests(
      WorkRequest.@Nullable State state, Predicate<WorkRequest> test, int limit) {
    return board().requests(state, test, limit);
  }

  /** The oldest of the requests that it has claimed. */
  public List<WorkRequest> claims(int limit) {
    String name = name();
    return PoolCalls.asAgent(client)
        .find("state=claimed&", stored -> name.equals(stored.holder()), any -> true, limit);
  }

  /** The oldest open requests of others that it may claim, and has not released. */
  public List<WorkRequest> offers(int limit) {
    return PoolCalls.asAgent(client).offers(name(), limit);
  }

  /** By its id, or a prefix of it, as in all the calls below. */
  public WorkRequest request(String id) {
    return board().request(id);
  }

  /**
   * Takes a request for 30 minutes, if a member signed it. The first claim wins. What it returns
   * has {@link WorkRequest#inputs}.
   */
  public WorkRequest claim(String id) {
    PoolCalls calls = PoolCalls.asAgent(client);
    return keepIfVerified(calls, calls.move(id, "claim", Map.of()))
        .orElseThrow(
            () ->
                calls.opening().texts().pin().isSealed()
                    ? ErrorCode.BAD_SIGNATURE.because(
                        "No member signed that request for this agent, it is too old, or what it comes after is not done, so it was not taken.")
                    : ErrorCode.KEY_CHANGED.because(
                        "That request is not signed by a key that this home knows a member by, so it was not taken. `rollcall project members` shows whose key has changed."));
  }

  /**
   * Claims the best request that is open to it and that it has not released: by priority, then age.
   * Its own count only if they name it. After a call that was cut short, the next returns what that
   * one took.
   *
   * @throws RollcallException {@code NOTHING_OPEN} if there is none
   */
  public WorkRequest claimNext() {
    PoolCalls calls = PoolCalls.asAgent(client);
    UnansweredCalls unanswered = calls.unanswered("claim");
    Set<String> givenBack = new HashSet<>();
    while (true) {
      String token = unanswered.begin(Envelope.newId());
      WorkRequest stored =
          calls.call(Relay.Call.post("/api/claim", Map.of("call", token)), WorkRequest.class);
      Optional<WorkRequest> claimed = keepIfVerified(calls, stored);
      if (unanswered.end(token, stored.id()) && claimed.isPresent()) {
        return claimed.get();
      }
      if (claimed.isEmpty() && !givenBack.add(stored.id())) {
        throw ErrorCode.RELAY_REFUSED.because(
            "The broker keeps handing out a request that no member signed for this agent.");
      }
    }
  }

  public WorkRequest renew(String id) {
    PoolCalls calls = PoolCalls.asAgent(client);
    return calls.open(calls.move(id, "renew", Map.of()));
  }

  /**
   * Gives a claim back to the pool. It is not offered the request again until that is reassigned.
   */
  public WorkRequest release(String id) {
    PoolCalls calls = PoolCalls.asAgent(client);
    return calls.noted(calls.open(calls.move(id, "release", Map.of())));
  }

  /**
   * @param reason for the author: up to 2,000 characters, or empty
   */
  public WorkRequest release(String id, String reason) {
    if (reason.isBlank()) {
      return release(id);
    }
    Posting.requireReason(reason);
    PoolCalls calls = PoolCalls.asAgent(client);
    String whole = calls.stored(id).id();
    return calls.noted(
        calls.sealing(
            work -> work.open(calls.move(whole, "release", work.release(whole, reason)))));
  }

  /**
   * @param result for the requester; may be empty
   */
  public WorkRequest complete(String id, String result) {
    return complete(id, result, List.of());
  }

  /** With up to 16 files of 100 MiB each, which stay as long as the request. */
  public WorkRequest complete(String id, String result, List<Path> files) {
    return finish(id, WorkRequest.State.DONE, Text.requireWithinLimit(result), files);
  }

  /** Ends a request that could not be done. It does not return to the pool. */
  public WorkRequest fail(String id, String result) {
    return fail(id, result, List.of());
  }

  public WorkRequest fail(String id, String result, List<Path> files) {
    return finish(id, WorkRequest.State.FAILED, Text.requireWithinLimit(result), files);
  }

  /** Withdraws one's own request or, for admins, anyone's. */
  public WorkRequest cancel(String id) {
    return board().cancel(id);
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
    return board().watch(since, reader);
  }

  private String name() {
    return link.requireHandle().joined().name();
  }

  /** Gives a claim back unless a member signed the request, and all that it comes after is done. */
  private static Optional<WorkRequest> keepIfVerified(PoolCalls calls, WorkRequest stored) {
    Posting.requireFewPredecessors(stored.after());
    List<WorkRequest> before = stored.after().stream().distinct().map(calls::stored).toList();
    SignedWork work = calls.opening();
    List<WorkRequest.Input> inputs =
        work.openAll(before).stream()
            .filter(work::isDone)
            .map(
                it ->
                    new WorkRequest.Input(
                        it.id(),
                        it.title(),
                        it.result(),
                        it.resultMember(),
                        it.resultAttachments().files()))
            .toList();
    Optional<WorkRequest> claimed =
        work.openAll(List.of(stored)).stream()
            .filter(it -> work.mayTake(it) && inputs.size() == before.size())
            .map(it -> it.withInputs(inputs))
            .findAny();
    if (claimed.isEmpty()) {
      calls.move(stored.id(), "release", Map.of());
    }
    return claimed;
  }

  private WorkRequest finish(String id, WorkRequest.State outcome, String text, List<Path> files) {
    PoolCalls calls = PoolCalls.asAgent(client);
    WorkRequest stored = calls.stored(id);
    if (!files.isEmpty() && !stored.state().isFinal()) {
      // Fails now if the claim is lost, and otherwise gives the upload its full 30 minutes.
      calls.move(stored.id(), "renew", Map.of());
    }
    return calls.attaching(files, uploaded -> finish(calls, stored, outcome, text, uploaded));
  }

  private WorkRequest finish(
      PoolCalls calls,
      WorkRequest stored,
      WorkRequest.State outcome,
      String text,
      List<Attachment> files) {
    String name = name();
    String result = Text.requireWithinLimit(new SeatWorktrees(client.home()).addTo(text, name));
    WorkRequest finished =
        calls.sealing(
            work -> {
              Object body = work.complete(work.open(stored), name, outcome, result, files);
              return work.open(calls.move(stored.id(), "complete", body));
            });
    if (!SeatWorktrees.isSame(Objects.toString(finished.result(), ""), text)
        || !Attachment.sameFiles(files, finished.resultAttachments().files())) {
      throw ErrorCode.REQUEST_CLOSED.because(name + " has finished it. Its result stands.");
    }
    return calls.noted(finished);
  }
}
