package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Pool;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.StoredRequest;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest.State;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.CompletionStage;

/** Posting, claiming and finishing requests. Each answers with the request as it then stands. */
record PoolRoutes(Callers callers) {
  @FunctionalInterface
  private interface Move {
    void make(Pool pool, StoredAgent agent, StoredRequest stored) throws SQLException;
  }

  void addTo(Router router) {
    router
        .get("/api/projects/{project}/requests", Access.OWN_CREDENTIAL, this::list)
        .get("/api/projects/{project}/requests/{id}", Access.OWN_CREDENTIAL, this::show)
        .post("/api/requests", Access.OWN_CREDENTIAL, this::post)
        .post("/api/requests/{id}/complete", Access.OWN_CREDENTIAL, this::complete);
    addMove(router, "claim", Pool::claim);
    addMove(router, "renew", Pool::renew);
    addMove(router, "release", Pool::release);
    addMove(router, "cancel", Pool::cancel);
  }

  private void addMove(Router router, String verb, Move move) {
    router.post(
        "/api/requests/{id}/" + verb,
        Access.OWN_CREDENTIAL,
        Inputs.SMALL_BODY_BYTES,
        request -> make(request, move));
  }

  private CompletionStage<Reply> list(Request request) {
    String named = request.query("state");
    State state = named == null ? null : State.parse(named);
    long after = Objects.requireNonNullElse(Inputs.seq(request.query("after"), "after"), 0L);
    String claimant = request.query("for");
    return callers
        .asReader(
            request,
            (tx, caller) -> {
              StoredAgent agent =
                  claimant == null
                      ? null
                      : tx.agents().named(caller.project(), ProjectNames.agent(claimant));
              return tx.requests().page(caller.project().id(), state, agent, after);
            })
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> show(Request request) {
    return callers.asReader(
        request,
        (tx, caller) ->
            whole(tx, tx.requests().find(caller.project().id(), request.parameter("id"))));
  }

  private CompletionStage<Reply> post(Request request) {
    JsonNode json = request.json();
    Posting posting = Posting.fromJson(json);
    String sig = Inputs.signature(json, "sig");
    return callers.asAgent(
        request,
        (tx, agent) -> {
          tx.pool().post(agent, posting, sig);
          return afterWork(tx, agent, posting.id());
        });
  }

  private CompletionStage<Reply> complete(Request request) {
    JsonNode json = request.json();
    String text = Json.optionalText(json, "result");
    String result = text == null || text.isEmpty() ? null : Posting.requireText(text);
    State outcome = json.path("failed").booleanValue() ? State.FAILED : State.DONE;
    Pool.Signature signed =
        json.hasNonNull("result_sig")
            ? new Pool.Signature(
                Pubkey.parse(Json.text(json, "result_by")), Inputs.signature(json, "result_sig"))
            : null;
    return make(
        request, (pool, agent, stored) -> pool.complete(agent, stored, outcome, result, signed));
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
    return whole(tx, tx.requests().find(agent.project(), id));
  }

  private static Reply whole(Tx tx, StoredRequest stored) throws SQLException {
    return Reply.json(tx.requests().whole(stored.project(), stored.id()).orElseThrow());
  }
}
