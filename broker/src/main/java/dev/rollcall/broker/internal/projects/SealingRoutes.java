package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Resealing;
import dev.rollcall.broker.internal.projects.ledger.StoredProject;
import dev.rollcall.protocol.Json;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Telling a client whether it knows the members, and sealing what a readable project stored. */
record SealingRoutes(Callers callers) {
  void addTo(Router router) {
    router
        .get("/api/projects/{project}/heads", Access.LOGIN, this::heads)
        .postLarge("/api/projects/{project}/reseal", Access.LOGIN, this::reseal);
  }

  private CompletionStage<Reply> heads(Request request) {
    String known = request.query("stamp");
    return callers.readAsMember(
        request,
        (tx, caller) -> {
          StoredProject project = caller.project();
          ObjectNode reply = Json.object().put("id", project.id()).put("stamp", project.stamp());
          if (!project.stamp().equals(known)) {
            String logs =
                "SELECT pubkey FROM member WHERE project = ? AND removed IS NULL UNION SELECT ?";
            reply.set("heads", tx.logs().heads(logs, project.id(), project.id()));
          }
          return Reply.json(reply);
        });
  }

  private CompletionStage<Reply> reseal(Request request) {
    JsonNode json = request.json();
    return callers
        .asMember(
            request,
            (tx, caller) -> {
              Resealing resealing = new Resealing(tx, caller.requireAdmin("seal it").project());
              for (JsonNode texts : json.path("requests")) {
                resealing.request(texts);
              }
              for (JsonNode texts : json.path("broadcasts")) {
                resealing.broadcast(texts);
              }
              for (Map.Entry<String, JsonNode> card : json.path("cards").properties()) {
                resealing.card(card.getKey(), card.getValue().asText());
              }
              return Reply.noContent();
            })
        .thenCompose(
            reply ->
                json.path("last").asBoolean()
                    ? callers.ledger().scrub().thenApply(done -> reply)
                    : CompletableFuture.completedFuture(reply));
  }
}
