package dev.rollcall.broker.internal.projects;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.ledger.Broadcasts;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.broker.internal.projects.ledger.OfferWakes;
import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.Topics;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.projects.PollMode;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Woken;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Waiting for an agent's news, and taking it. */
record NewsRoutes(Ledger ledger, Callers callers, Waiters waiters) {
  // So that each poll renews the lease within 30 seconds.
  private static final long LONGEST_POLL_MS = 30_000;
  // A waiter whose poll timed out is still waiting while it makes the next.
  private static final long BETWEEN_POLLS_MS = 10_000;

  void addTo(Router router) {
    router
        .supports(Feature.NEWS_FACTS)
        .post("/api/wait", Access.OWN_CREDENTIAL, this::await)
        .post("/api/notices", Access.OWN_CREDENTIAL, this::news)
        .post("/api/wake", Access.OWN_CREDENTIAL, this::wake)
        .post(
            "/api/news",
            Access.OWN_CREDENTIAL,
            request -> {
              throw ErrorCode.CLIENT_TOO_OLD.because(
                  "This broker tells offers and results in a newer form. Upgrade Rollcall on this machine; they wait until then.");
            });
  }

  private CompletionStage<Reply> await(Request request) {
    JsonNode json = request.json();
    PollMode mode = Inputs.choice(json, "as", PollMode.class);
    long after = Json.integer(json, "after", 0);
    String session = Json.optionalText(json, "session");
    if (session != null) {
      Address.requireSessionId(session);
    }
    long waitMs =
        Math.max(
            0, Math.min(LONGEST_POLL_MS, Json.integer(json, "wait_ms", Limits.DEFAULT_WAIT_MS)));
    CompletableFuture<Woken> woken = new CompletableFuture<>();
    long began = System.nanoTime();
    if (waitMs > 0) {
      request.waitAtMost(waitMs, () -> woken.complete(Woken.NOT));
    }
    return callers
        .asUnseenAgent(
            request,
            (tx, agent) -> {
              attend(tx, agent, mode, session);
              long since = tx.log(agent.project()).wasUndone(after) ? 0 : after;
              // A quiet broadcast ends no wait, but whoever only listens fetches it now.
              boolean evenIfQuiet = mode != PollMode.WAITING;
              Woken first = tx.notices().first(agent, since, evenIfQuiet);
              if (waitMs == 0 || !first.equals(Woken.NOT)) {
                return CompletableFuture.completedFuture(first);
              }
              waiters.parkPoll(
                  agent, audiencesOf(agent), Math.max(since, agent.toldSeq()), evenIfQuiet, woken);
              if (mode == PollMode.WAITING) {
                long until = tx.now() + waitMs + BETWEEN_POLLS_MS;
                tx.leases().waitUntil(agent, until);
                woken.thenRun(
                    () -> {
                      // One that ends early was woken, or its client has left.
                      if (TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began) < waitMs) {
                        ledger.transactIn(
                            agent.project(), later -> later.leases().stopWaiting(agent, until));
                      }
                    });
              }
              return woken;
            })
        .thenCompose(answer -> answer)
        .whenComplete((answer, failure) -> woken.complete(Woken.NOT))
        .thenApply(Reply::json);
  }

  private static List<String> audiencesOf(StoredAgent agent) {
    List<String> audiences = new ArrayList<>(List.of(agent.mailbox()));
    agent.targets().forEach(target -> audiences.add(Topics.audienceOf(agent.project(), target)));
    audiences.add(Topics.audienceOf(agent.project(), Broadcasts.EVERYONE));
    return audiences;
  }

  private void attend(Tx tx, StoredAgent agent, PollMode mode, @Nullable String session)
      throws SQLException {
    if (session != null && !session.equals(agent.session())) {
      tx.agents().moveTo(agent, session);
    }
    if (mode != PollMode.LISTENING || agent.keepsClaims(tx.now())) {
      ledger.see(tx, agent);
    }
    if (mode == PollMode.WORKING) {
      tx.pool().renewAllOf(agent);
    }
  }

  private CompletionStage<Reply> news(Request request) {
    JsonNode json = request.json();
    long ack = Json.integer(json, "ack", 0);
    List<String> offered = ids(json.path("offered"));
    List<String> awaited = ids(json.path("awaited"));
    List<String> read = ids(json.path("read"));
    return callers
        .asUnseenAgent(
            request, (tx, agent) -> tx.notices().take(agent, ack, offered, awaited, read))
        .thenApply(Reply::json);
  }

  private CompletionStage<Reply> wake(Request request) {
    List<String> offered = ids(request.json().path("offered"));
    return callers
        .asUnseenAgent(request, (tx, agent) -> new OfferWakes(tx).ask(agent, offered))
        .thenApply(Reply::json);
  }

  private static List<String> ids(JsonNode array) {
    return array
        .valueStream()
        .limit(ProjectLimits.OFFERS_CHECKED)
        .map(id -> Envelope.requireId(id.asText()))
        .toList();
  }
}
