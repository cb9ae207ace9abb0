package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.attachments.AttachmentRoutes;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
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
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Reassignment;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.concurrent.CompletionStage;

/** Posting, claiming and finishing requests. Each answers with the request as it then stands. */
record PoolRoutes(Callers callers) {
  @FunctionalInterface
  private interface HolderWork {
    void run(Pool pool, StoredAgent agent, StoredRequest stored) throws SQLException;
  }

  void addTo(Router router) {
    router
        .supports(Feature.BOARD)
        .get("/api/projects/{project}/requests", Access.OWN_CREDENTIAL, this::list)
        .get("/api/projects/{project}/requests/{id}", Access.OWN_CREDENTIAL, this::show)
        .get("/api/projects/{project}/attachments/{id}/{chunk}", Access.LOGIN, this::chunk)
        .post("/api/claim", Access.OWN_CREDENTIAL, this::claimNext)
        .post(
            "/api/requests/{id}/claim",
            Access.OWN_CREDENTIAL,
            request -> asHolder(request, Pool::claim))
        .post(
            "/api/requests/{id}/renew",
            Access.OWN_CREDENTIAL,
            request -> asHolder(request, Pool::renew))
        .post("/api/requests/{id}/release", Access.OWN_CREDENTIAL, this::release)
        .postLarge("/api/requests/{id}/complete", Access.OWN_CREDENTIAL, this::complete);
    callers.postAsActor(router, "/requests", Limits.BODY_BYTES, PoolRoutes::post);
    callers.postAsActor(
        router, "/requests/{id}/cancel", Router.SMALL_BODY_BYTES, PoolRoutes::cancel);
    callers.postAsActor(
        router, "/requests/{id}/reassign", Router.SMALL_BODY_BYTES, PoolRoutes::reassign);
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
              WorkRequest.Page page =
                  tx.requests().page(caller.project().id(), state, agent, ended, after);
              page.requests().forEach(work -> OldClients.requireCanRead(request, work));
              return page;
            })
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> show(Request request) {
    return callers.asReader(
        request,
        (tx, caller) -> {
          String project = caller.project().id();
          String id = tx.requests().find(project, request.parameter("id")).id();
          return Reply.json(OldClients.requireCanRead(request, tx.requests().whole(project, id)));
        });
  }

  private CompletionStage<Reply> chunk(Request request) {
    return callers.readAsMember(
        request,
        (tx, member) -> AttachmentRoutes.chunk(request, tx.attachments(), member.project().id()));
  }

  private static Callers.ActorWork post(Request request) {
    JsonNode json = request.json();
    Posting posting = Posting.fromJson(json);
    String sig = Inputs.signature(json, "sig");
    return (tx, actor) -> {
      tx.assignments().post(actor, posting, sig, Attachment.idsIn(json));
      return tx.requests().whole(actor.project().id(), posting.id());
    };
  }

  private static Callers.ActorWork cancel(Request request) {
    return (tx, actor) -> {
      StoredRequest stored = tx.requests().find(actor.project().id(), request.parameter("id"));
      tx.assignments().cancel(actor, stored);
      return tx.requests().whole(stored.project(), stored.id());
    };
  }

  private static Callers.ActorWork reassign(Request request) {
    return (tx, actor) -> {
      StoredRequest stored = tx.requests().find(actor.project().id(), request.parameter("id"));
      JsonNode json = request.json();
      Reassignment next = Reassignment.fromJson(json);
      String sig = Inputs.signature(json, "sig");
      tx.assignments().reassign(actor, stored, next, sig);
      return tx.requests().whole(stored.project(), stored.id());
    };
  }

  private CompletionStage<Reply> claimNext(Request request) {
    String call = Envelope.requireId(Json.text(request.json(), "call"));
    return callers.asAgent(
        request, (tx, agent) -> afterWork(request, tx, agent, tx.pool().claimNext(agent, call)));
  }

  private CompletionStage<Reply> release(Request request) {
    String text = request.body().length > 0 ? Json.optionalText(request.json(), "reason") : null;
    String reason = text == null || text.isEmpty() ? null : Posting.requireReason(text);
    return asHolder(request, (pool, agent, stored) -> pool.release(agent, stored, reason));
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
    return asHolder(
        request,
        (pool, agent, stored) -> pool.complete(agent, stored, outcome, result, signed, files));
  }

  private CompletionStage<Reply> asHolder(Request request, HolderWork work) {
    return callers.asAgent(
        request,
        (tx, agent) -> {
          StoredRequest stored = tx.requests().find(agent.project(), request.parameter("id"));
          work.run(tx.pool(), agent, stored);
          return afterWork(request, tx, agent, stored.id());
        });
  }

  private static Reply afterWork(Request request, Tx tx, StoredAgent agent, String id)
      throws SQLException {
    tx.leases().work(agent);
    return Reply.json(OldClients.requireCanRead(request, tx.requests().whole(agent.project(), id)));
  }
}
