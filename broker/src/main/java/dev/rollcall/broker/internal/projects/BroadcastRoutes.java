package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.protocol.Attachment;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.SignedBroadcast;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** Posting, listing and unpinning broadcasts. Agents get them with their news. */
record BroadcastRoutes(Callers callers) {
  void addTo(Router router) {
    router
        .supports(Feature.BROADCASTS)
        .get("/api/projects/{project}/broadcasts", Access.OWN_CREDENTIAL, this::list)
        .get("/api/projects/{project}/broadcasts/{id}", Access.OWN_CREDENTIAL, this::show);
    callers.postAsActor(router, "/broadcasts", Limits.BODY_BYTES, BroadcastRoutes::post);
    callers.postAsActor(
        router, "/broadcasts/{id}/unpin", Router.SMALL_BODY_BYTES, BroadcastRoutes::unpin);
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

  private static Callers.ActorWork post(Request request) {
    JsonNode json = request.json();
    Inputs.signature(json, "sig");
    SignedBroadcast broadcast = SignedBroadcast.fromJson(json);
    List<String> uploads = Attachment.idsIn(json);
    return (tx, actor) -> tx.broadcasts().post(actor, broadcast, uploads);
  }

  private static Callers.ActorWork unpin(Request request) {
    return (tx, actor) -> tx.broadcasts().unpin(actor, request.parameter("id"));
  }
}
