package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.projects.access.RepositoryAccess;
import dev.rollcall.broker.internal.projects.ledger.Handle;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Author;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;

/** Joining, being seen and leaving, and who else is there. */
record AgentRoutes(Ledger ledger, Callers callers, RepositoryAccess access) {
  private static final CompletableFuture<Reply> DONE =
      CompletableFuture.completedFuture(Reply.noContent());

  void addTo(Router router) {
    router
        .post("/api/join", Access.LOGIN, this::join)
        .post("/api/resume", Access.LOGIN, this::resume)
        .post("/api/presence", Access.OWN_CREDENTIAL, this::presence)
        .post("/api/heartbeat", Access.OWN_CREDENTIAL, this::heartbeat)
        .post("/api/author", Access.OWN_CREDENTIAL, this::author)
        .get("/api/projects/{project}/author", Access.LOGIN, this::authorIn)
        .get("/api/projects/{project}/agents", Access.OWN_CREDENTIAL, this::agents)
        .get("/api/projects/{project}/agents/{agent}", Access.OWN_CREDENTIAL, this::agent)
        .post("/api/projects/{project}/agents/{agent}/release", Access.LOGIN, this::release);
  }

  private CompletionStage<Reply> join(Request request) {
    JsonNode json = request.json();
    Joining joining = Joining.fromJson(json);
    String session = Json.text(json, "session");
    Address.requireSessionId(session);
    String token = Inputs.repoToken(request, json);
    Repository repo = json.hasNonNull("repo") ? Repository.parse(Json.text(json, "repo")) : null;
    String project = repo == null ? ProjectNames.project(Json.text(json, "project")) : null;
    Set<String> accepted =
        repo != null && json.hasNonNull("accepted")
            ? json.get("accepted").valueStream().map(JsonNode::asText).collect(Collectors.toSet())
            : null;
    Handle handle = Handle.generate();
    Pubkey device = request.caller().requireKey();
    return access.enter(
        new RepositoryAccess.Joiner(ledger.identityOf(device), project, repo, token, accepted),
        (tx, owner) -> {
          OldClients.requireCanJoin(request, owner.project());
          StoredAgent agent = tx.agents().join(owner, joining, session, handle);
          tx.agents().runOn(agent, request.caller());
          ledger.see(tx, agent);
          Joined joined =
              new Joined(
                  owner.project().name(),
                  agent.name(),
                  handle.secret(),
                  agent.address(),
                  agent.project());
          return Reply.json(joined).uncached();
        });
  }

  /** Needs the owner's login as well, so that a leaked handle is worth nothing once it lapsed. */
  private CompletionStage<Reply> resume(Request request) {
    Handle handle = new Handle(Json.text(request.json(), "handle"));
    return ledger.transact(
        handle.hash(),
        tx -> {
          StoredAgent agent = tx.leases().holderOrLapsed(handle);
          if (!request.caller().unrestricted()) {
            tx.agents().runOn(agent, request.caller());
          }
          tx.leases().resume(agent);
          ledger.see(tx, agent);
          return Reply.noContent();
        });
  }

  private CompletionStage<Reply> presence(Request request) {
    Handle handle = Callers.handleOf(request);
    return switch (Inputs.choice(request.json(), "status", AgentInfo.State.class)) {
      case ACTIVE ->
          ledger.seeAtOnce(handle, true)
              ? DONE
              : callers.asAgent(
                  request,
                  (tx, agent) -> {
                    ledger.notePresence(tx, agent, false);
                    ledger.see(tx, tx.agents().at(agent.mailbox()).orElseThrow());
                    return Reply.noContent();
                  });
      case IDLE ->
          callers.asAgent(
              request,
              (tx, agent) -> {
                ledger.notePresence(tx, agent, true);
                return Reply.noContent();
              });
      case OFFLINE ->
          ledger.transact(
              handle.hash(),
              tx -> {
                tx.leases().end(tx.leases().holderOrLapsed(handle), Handle.State.LEFT);
                return Reply.noContent();
              });
    };
  }

  private CompletionStage<Reply> heartbeat(Request request) {
    return ledger.seeAtOnce(Callers.handleOf(request), false)
        ? DONE
        : callers.asAgent(request, (tx, agent) -> Reply.noContent());
  }

  private CompletionStage<Reply> author(Request request) {
    return callers.asUnseenAgent(
        request,
        (tx, asker) ->
            authorOf(
                tx, tx.projects().withId(asker.project()), Json.text(request.json(), "address")));
  }

  private CompletionStage<Reply> authorIn(Request request) {
    String address = Objects.toString(request.query("address"), "");
    return callers.asMember(request, (tx, caller) -> authorOf(tx, caller.project(), address));
  }

  private static Reply authorOf(Tx tx, StoredProject project, String written) throws SQLException {
    Address address = Address.parse(written);
    String member =
        tx.members()
            .withKey(project, DeviceIndex.identityOf(tx.sql, address.pubkey()))
            .filter(StoredMember::isCurrent)
            .map(found -> found.member().name())
            .orElse(null);
    Optional<String> agent =
        tx.agents()
            .at(address.sessionId())
            .filter(
                found ->
                    member != null
                        && found.project().equals(project.id())
                        && found.address().equals(address))
            .map(StoredAgent::name);
    return Reply.json(new Author(project.id(), member, agent.orElse(null)));
  }

  private CompletionStage<Reply> agents(Request request) {
    String given = request.query("after");
    String after = given == null || given.isEmpty() ? "" : ProjectNames.agent(given);
    return callers
        .asReader(request, (tx, caller) -> tx.agents().page(caller.project().id(), after))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> agent(Request request) {
    String name = ProjectNames.agent(request.parameter("agent"));
    boolean forMail = "mail".equals(request.query("for"));
    return callers.asReader(
        request,
        (tx, caller) -> {
          StoredAgent agent = tx.agents().named(caller.project(), name);
          // Mail is sealed to the owner's key, which opens it whether or not they are a member.
          if (forMail && tx.members().isBarred(tx.members().ownerOf(agent))) {
            throw ErrorCode.UNKNOWN_AGENT.because(
                "%s/%s takes no mail: an admin removed its owner, %s. Write to another agent."
                    .formatted(
                        caller.project().name(), name, ProjectNames.quoted(agent.ownerName())));
          }
          AgentInfo info = tx.agents().describe(List.of(agent)).get(0);
          return Reply.json(forMail ? new AgentInfo.Recipient(info, agent.project()) : info);
        });
  }

  private CompletionStage<Reply> release(Request request) {
    String name = ProjectNames.agent(request.parameter("agent"));
    return callers.asMember(
        request,
        (tx, caller) -> {
          StoredAgent agent = tx.agents().named(caller.project(), name);
          if (!agent.owner().equals(caller.member().pubkey())) {
            caller.requireAdmin("release another member's agent");
          }
          tx.agents().release(agent);
          return Reply.noContent();
        });
  }
}
