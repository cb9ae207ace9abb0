package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Actor;
import dev.rollcall.broker.internal.projects.ledger.Broadcasts;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** Posting, listing and unpinning broadcasts. Agents get them with their news. */
record BroadcastRoutes(Callers callers) {
  private static final String OF_A_PROJECT = "/api/projects/{project}/broadcasts";

  @FunctionalInterface
  private interface Deed {
    SignedBroadcast.Stored perform(Broadcasts broadcasts, Actor actor) throws SQLException;
  }

  void addTo(Router router) {
    router.supports(Feature.BROADCASTS);
    router
        .get(OF_A_PROJECT, Access.OWN_CREDENTIAL, this::list)
        .get(OF_A_PROJECT + "/{id}", Access.OWN_CREDENTIAL, this::show)
        // A login proves no membership, so here the body is parsed only once that is known.
        .postLarge(
            OF_A_PROJECT,
            Access.LOGIN,
            request ->
                asMember(request, (broadcasts, actor) -> post(request).perform(broadcasts, actor)))
        .post(
            OF_A_PROJECT + "/{id}/unpin",
            Access.LOGIN,
            request -> asMember(request, unpin(request)))
        .postLarge(
            "/api/broadcasts", Access.OWN_CREDENTIAL, request -> asAgent(request, post(request)))
        .post(
            "/api/broadcasts/{id}/unpin",
            Access.OWN_CREDENTIAL,
            request -> asAgent(request, unpin(request)));
  }

  private CompletionStage<Reply> list(Request request) {
    boolean pinned = "true".equals(request.query("pinned"));
    long before = Inputs.seq(request, "before", Long.MAX_VALUE);
    return callers
        .asReader(
            request, (tx, caller) -> tx.broadcasts().page(caller.project().id(), pinned, before))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> show(Request request) {
    return callers
        .asReader(
            request,
            (tx, caller) ->
                tx.broadcasts().progress(caller.project().id(), request.parameter("id")))
        .thenApply(Reply::json);
  }

  private static Deed post(Request request) {
    JsonNode json = request.json();
    Inputs.signature(json, "sig");
    SignedBroadcast broadcast = SignedBroadcast.fromJson(json);
    List<String> uploads = Attachment.idsIn(json);
    return (broadcasts, actor) -> broadcasts.post(actor, broadcast, uploads);
  }

  private static Deed unpin(Request request) {
    return (broadcasts, actor) -> broadcasts.unpin(actor, request.parameter("id"));
  }

  private CompletionStage<Reply> asAgent(Request request, Deed deed) {
    return callers
        .asAgent(
            request,
            (tx, agent) -> {
              tx.leases().work(agent);
              return deed.perform(tx.broadcasts(), Actor.of(tx.members().ownerOf(agent), agent));
            })
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> asMember(Request request, Deed deed) {
    return callers
        .asMember(request, (tx, member) -> deed.perform(tx.broadcasts(), Actor.of(member)))
        .thenApply(Reply::json);
  }
}
