package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.Reservations;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.ReservationPage.Wanted;
import dev.rollcall.protocol.projects.Woken;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;

/** Taking reservations, giving them back, and keeping a copy of a project's. */
record ReservationRoutes(Callers callers, Waiters waiters) {
  void addTo(Router router) {
    router
        .supports(Feature.RESERVATIONS)
        .get("/api/projects/{project}/reservations", Access.OWN_CREDENTIAL, this::list)
        .postLarge("/api/reservations", Access.OWN_CREDENTIAL, this::reserve)
        .postLarge("/api/reservations/edits", Access.OWN_CREDENTIAL, this::noteEdits)
        .postLarge("/api/reservations/release", Access.OWN_CREDENTIAL, this::giveBack)
        .post("/api/reservations/wait", Access.OWN_CREDENTIAL, this::await);
  }

  private CompletionStage<Reply> list(Request request) {
    long since = Inputs.seq(request, "since", 0);
    return callers
        .asReader(request, (tx, caller) -> tx.reservations().since(caller.project().id(), since))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> reserve(Request request) {
    JsonNode json = request.json();
    List<Wanted> wanted = wanted(json);
    long ttlMs = ProjectLimits.requireReservedMs(Json.integer(json, "ttl_ms"));
    long seen = Json.integer(json, "seen");
    return callers.asAgent(
        request,
        (tx, agent) ->
            Reply.json(Map.of("expires", tx.reservations().reserve(agent, wanted, ttlMs, seen))));
  }

  private CompletionStage<Reply> noteEdits(Request request) {
    List<Wanted> edits = wanted(request.json());
    return callers.asAgent(
        request,
        (tx, agent) -> Reply.json(Map.of("expires", tx.reservations().noteEdits(agent, edits))));
  }

  private CompletionStage<Reply> giveBack(Request request) {
    JsonNode named = request.json().path("ids");
    if (!named.isArray() && !named.isMissingNode()) {
      throw ErrorCode.BAD_REQUEST.because("\"ids\" must be an array, or be left out for all.");
    }
    Set<String> ids =
        named.isArray()
            ? named.valueStream().map(JsonNode::asText).collect(Collectors.toSet())
            : null;
    return callers.asAgent(
        request,
        (tx, agent) -> {
          tx.reservations().giveBack(agent, ids);
          return Reply.json(Map.of());
        });
  }

  /** A background process asks this, so it is not being seen. */
  private CompletionStage<Reply> await(Request request) {
    JsonNode json = request.json();
    long since = Json.integer(json, "since");
    long waitMs = Math.min(Limits.DEFAULT_WAIT_MS, Json.integer(json, "wait_ms", 0));
    CompletableFuture<Woken> changed = new CompletableFuture<>();
    if (waitMs > 0) {
      request.waitAtMost(waitMs, () -> changed.complete(Woken.NOT));
    }
    Ledger.Work<ReservationPage> changes =
        tx ->
            tx.reservations()
                .since(tx.leases().holderOf(Callers.handleOf(request)).project(), since);
    return callers
        .asUnseenAgent(
            request,
            (tx, agent) -> {
              if (waitMs <= 0 || tx.reservations().version(agent.project()) != since) {
                changed.complete(Woken.NOT);
              } else {
                List<String> audiences =
                    List.of(
                        Reservations.audienceOf(agent.mailbox()),
                        Reservations.audienceOf(agent.project()));
                waiters.parkPoll(agent, audiences, since, true, changed);
              }
              return changed;
            })
        .thenCompose(parked -> parked)
        .whenComplete((any, failure) -> changed.complete(Woken.NOT))
        .thenCompose(any -> callers.ledger().read(changes))
        .thenApply(Reply::json);
  }

  private static List<Wanted> wanted(JsonNode json) {
    JsonNode array = json.path("reservations");
    ProjectLimits.requireReservedAtOnce(array.isArray() ? array.size() : 0);
    List<Wanted> wanted =
        array
            .valueStream()
            .map(
                one ->
                    new Wanted(
                        Envelope.requireId(Json.text(one, "id")),
                        text(one),
                        one.path("despite")
                            .valueStream()
                            .map(name -> ProjectNames.agent(name.asText()))
                            .distinct()
                            .toList()))
            .toList();
    if (wanted.stream().map(Wanted::id).distinct().count() < wanted.size()) {
      throw ErrorCode.BAD_REQUEST.because("Each reservation needs an id of its own.");
    }
    return wanted;
  }

  private static String text(JsonNode one) {
    String text = Json.text(one, "text");
    if (text.isEmpty()) {
      throw ErrorCode.BAD_REQUEST.because("A reservation needs a text.");
    }
    if (Text.utf8(text).length > ProjectLimits.RESERVATION_BYTES
        && !GroupKey.isSealedWithin(text, ProjectLimits.RESERVATION_BYTES)) {
      throw ErrorCode.TOO_LARGE.because(
          "A reservation's text may have " + ProjectLimits.RESERVATION_BYTES + " bytes.");
    }
    return text;
  }
}
