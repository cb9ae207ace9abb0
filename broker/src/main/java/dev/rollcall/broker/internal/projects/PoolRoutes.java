package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.attachments.AttachmentRoutes;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Actor;
import dev.rollcall.broker.internal.projects.ledger.Pool;
import dev.rollcall.broker.internal.projects.ledger.RequestFiles;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.StoredRequest;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reassignment;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Posting, claiming and finishing requests. Each answers with the request as it then stands. */
record PoolRoutes(Callers callers) {
  @FunctionalInterface
  private interface Move {
    void make(Pool pool, StoredAgent agent, StoredRequest stored) throws SQLException;
  }

  /** Returns the id of the request that it acted on. */
  @FunctionalInterface
  private interface Deed {
    String perform(Tx tx, Actor actor) throws SQLException;
  }

  void addTo(Router router) {
    router.supports(Feature.BOARD);
    router
        .get("/api/projects/{project}/requests", Access.OWN_CREDENTIAL, this::list)
        .get("/api/projects/{project}/requests/{id}", Access.OWN_CREDENTIAL, this::show)
        .get("/api/projects/{project}/attachments/{id}/{chunk}", Access.LOGIN, this::chunk)
        .postLarge("/api/requests/{id}/complete", Access.OWN_CREDENTIAL, this::complete)
        .post("/api/requests/{id}/release", Access.OWN_CREDENTIAL, this::release)
        .post("/api/claim", Access.OWN_CREDENTIAL, this::claimNext);
    addMove(router, "claim", Pool::claim);
    addMove(router, "renew", Pool::renew);
    addAuthorsRoutes(router, "/api/requests", Access.OWN_CREDENTIAL, this::asAgent);
    addAuthorsRoutes(router, "/api/projects/{project}/requests", Access.LOGIN, this::asMember);
  }

  private void addMove(Router router, String verb, Move move) {
    router.post(
        "/api/requests/{id}/" + verb, Access.OWN_CREDENTIAL, request -> make(request, move));
  }

  private static void addAuthorsRoutes(
      Router router,
      String path,
      Access access,
      BiFunction<Request, Function<Request, Deed>, CompletionStage<Reply>> as) {
    router
        .postLarge(path, access, request -> as.apply(request, PoolRoutes::post))
        .post(path + "/{id}/cancel", access, request -> as.apply(request, PoolRoutes::cancel))
        .post(path + "/{id}/reassign", access, request -> as.apply(request, PoolRoutes::reassign));
  }

  private CompletionStage<Reply> list(Request request) {
    String named = request.query("state");
    State state = named == null ? null : State.parse(named);
    long after = Inputs.seq(request, "after", 0);
    Long ended = Inputs.seq(request.query("ended"), "ended");
    String claimant = request.query("for");
    return callers
        .asReader(
            request,
            (tx, caller) -> {
              StoredAgent agent =
                  claimant == null
                      ? null
                      : tx.agents().named(caller.project(), ProjectNames.agent(claimant));
              return tx.requests().page(caller.project().id(), state, agent, ended, after);
            })
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> show(Request request) {
    return callers.asReader(
        request,
        (tx, caller) -> {
          String project = caller.project().id();
          return whole(tx, project, tx.requests().find(project, request.parameter("id")).id());
        });
  }

  private CompletionStage<Reply> chunk(Request request) {
    return callers.readAsMember(
        request,
        (tx, member) -> AttachmentRoutes.chunk(request, tx.attachments(), member.project().id()));
  }

  private static Deed post(Request request) {
    JsonNode json = request.json();
    Posting posting = Posting.fromJson(json);
    String sig = Inputs.signature(json, "sig");
    return (tx, actor) -> {
      tx.assignments().post(actor, posting, sig, Attachment.idsIn(json));
      return posting.id();
    };
  }

  private static Deed cancel(Request request) {
    return (tx, actor) -> {
      StoredRequest stored = tx.requests().find(actor.project().id(), request.parameter("id"));
      tx.assignments().cancel(actor, stored);
      return stored.id();
    };
  }

  private static Deed reassign(Request request) {
    return (tx, actor) -> {
      StoredRequest stored = tx.requests().find(actor.project().id(), request.parameter("id"));
      JsonNode json = request.json();
      Reassignment next = Reassignment.fromJson(json);
      String sig = Inputs.signature(json, "sig");
      tx.assignments().reassign(actor, stored, next, sig);
      return stored.id();
    };
  }

  private CompletionStage<Reply> asAgent(Request request, Function<Request, Deed> reader) {
    // Its handle was checked, so the body is parsed here and not on the database's thread.
    Deed deed = reader.apply(request);
    return callers.asAgent(
        request,
        (tx, agent) ->
            afterWork(tx, agent, deed.perform(tx, Actor.of(tx.members().ownerOf(agent), agent))));
  }

  private CompletionStage<Reply> asMember(Request request, Function<Request, Deed> reader) {
    return callers.asMember(
        request,
        (tx, member) ->
            whole(tx, member.project().id(), reader.apply(request).perform(tx, Actor.of(member))));
  }

  private CompletionStage<Reply> claimNext(Request request) {
    String call = Envelope.requireId(Json.text(request.json(), "call"));
    return callers.asAgent(
        request, (tx, agent) -> afterWork(tx, agent, tx.pool().claimNext(agent, call)));
  }

  private CompletionStage<Reply> release(Request request) {
    String text = request.body().length > 0 ? Json.optionalText(request.json(), "reason") : null;
    String reason = text == null || text.isEmpty() ? null : Posting.requireReason(text);
    return make(request, (pool, agent, stored) -> pool.release(agent, stored, reason));
  }

  private CompletionStage<Reply> complete(Request request) {
    JsonNode json = request.json();
    String text = Json.optionalText(json, "result");
    String result = text == null || text.isEmpty() ? null : Posting.requireText(text);
    State outcome = json.path("failed").booleanValue() ? State.FAILED : State.DONE;
    RequestFiles.Given files =
        new RequestFiles.Given(Attachment.textIn(json), Attachment.idsIn(json));
    if (!files.list().isEmpty() && !json.hasNonNull("result_sig")) {
      throw ErrorCode.BAD_REQUEST.because(
          "A result with attachments is signed by the key that uploaded them.");
    }
    Pool.Signature signed =
        json.hasNonNull("result_sig")
            ? new Pool.Signature(
                Pubkey.parse(Json.text(json, "result_by")), Inputs.signature(json, "result_sig"))
            : null;
    return make(
        request,
        (pool, agent, stored) -> pool.complete(agent, stored, outcome, result, signed, files));
  }

  private CompletionStage<Reply> make(Request request, Move move) {
    return callers.asAgent(
        request,
        (tx, agent) -> {
          StoredRequest stored = tx.requests().find(agent.project(), request.parameter("id"));
          move.make(tx.pool(), agent, stored);
          return afterWork(tx, agent, stored.id());
        });
  }

  private static Reply afterWork(Tx tx, StoredAgent agent, String id) throws SQLException {
    tx.leases().work(agent);
    return whole(tx, agent.project(), id);
  }

  private static Reply whole(Tx tx, String project, String id) throws SQLException {
    return Reply.json(tx.requests().whole(project, id).orElseThrow());
  }
}
