package dev.rollcall.broker.internal.projects;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Actor;
import dev.rollcall.broker.internal.projects.ledger.Handle;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** Runs a route's work in the ledger, as the member or the agent that its credential stands for. */
public record Callers(Ledger ledger) {
  private static final CompletableFuture<Boolean> ADMITTED =
      CompletableFuture.completedFuture(true);

  /** What an agent and a member who has not joined can both do. Its result is sent as JSON. */
  @FunctionalInterface
  interface ActorWork {
    Object run(Tx tx, Actor actor) throws SQLException;
  }

  static boolean bearsHandle(Request request) {
    String bearer = request.bearer();
    return bearer != null && bearer.startsWith(Joined.HANDLE_PREFIX);
  }

  static String projectIn(Request request) {
    return ProjectNames.project(request.parameter("project"));
  }

  static Handle handleOf(Request request) {
    if (!bearsHandle(request)) {
      throw ErrorCode.LOGIN_REQUIRED.because(
          "Join a project, and send its handle as \"Authorization: Bearer HANDLE\".");
    }
    return new Handle(Objects.requireNonNull(request.bearer()));
  }

  /** Has every route that takes a handle refuse a bad one before it reads a body or writes. */
  void guardHandles(Router router) {
    Predicate<Route> takesHandle = route -> route.access() == Access.OWN_CREDENTIAL;
    router.guard(
        takesHandle.and(route -> route.method().equals("GET")),
        head -> bearsHandle(head) ? checkHandle(head) : ADMITTED);
    router.guard(takesHandle, this::checkHandle);
  }

  /** Serves a path to agents under {@code /api}, and to members under their project. */
  void postAsActor(
      Router router, String path, int maxBodyBytes, Function<Request, ActorWork> parser) {
    router
        .post(
            "/api" + path,
            Access.OWN_CREDENTIAL,
            maxBodyBytes,
            request -> actAsAgent(request, parser.apply(request)))
        // A login proves no membership, so here the body is parsed only once that is known.
        .post(
            "/api/projects/{project}" + path,
            Access.LOGIN,
            maxBodyBytes,
            request ->
                asMember(
                    request,
                    (tx, member) -> Reply.json(parser.apply(request).run(tx, Actor.of(member)))));
  }

  /** As {@link #asMember}, for work that only looks. */
  public <T> CompletableFuture<T> readAsMember(Request request, Ledger.MemberWork<T> work) {
    return ledger.read(admitting(request, work));
  }

  /** As the logged-in member of the project that the path names in {@code {project}}. */
  public <T> CompletableFuture<T> asMember(Request request, Ledger.MemberWork<T> work) {
    return ledger.transact(projectIn(request), admitting(request, work));
  }

  /** As {@link #asMember}, but a handle of that project does in place of a login. */
  <T> CompletableFuture<T> asReader(Request request, Ledger.MemberWork<T> work) {
    if (!bearsHandle(request)) {
      return asMember(request, work);
    }
    String project = projectIn(request);
    return asAgent(request, (tx, agent) -> work.run(tx, tx.members().admit(project, agent)));
  }

  /** As the agent whose handle is the bearer token. This counts as being seen, even if refused. */
  public <T> CompletableFuture<T> asAgent(Request request, Ledger.AgentWork<T> work) {
    return asUnseenAgent(
        request,
        (tx, agent) -> {
          ledger.see(tx, agent);
          return work.run(tx, agent);
        });
  }

  /** For what a background process does in an agent's name. */
  <T> CompletableFuture<T> asUnseenAgent(Request request, Ledger.AgentWork<T> work) {
    Handle handle = handleOf(request);
    return ledger.transact(handle.hash(), tx -> work.run(tx, tx.leases().holderOf(handle)));
  }

  private CompletableFuture<Reply> actAsAgent(Request request, ActorWork work) {
    return asAgent(
        request,
        (tx, agent) -> {
          tx.leases().work(agent);
          return Reply.json(work.run(tx, Actor.of(tx.members().ownerOf(agent), agent)));
        });
  }

  private CompletableFuture<?> checkHandle(Request head) {
    Handle handle = handleOf(head);
    return ledger.holds(handle) ? ADMITTED : ledger.read(tx -> tx.leases().holderOrLapsed(handle));
  }

  static <T> Ledger.Work<T> admitting(Request request, Ledger.MemberWork<T> work) {
    Pubkey key = request.caller().requireKey();
    String project = projectIn(request);
    return tx -> work.run(tx, tx.members().admitDevice(project, key));
  }
}
