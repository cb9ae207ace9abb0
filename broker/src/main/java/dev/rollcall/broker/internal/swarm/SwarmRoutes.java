package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.projects.Callers;
import dev.rollcall.broker.internal.projects.ledger.Ledger;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmSettings;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletionStage;

/**
 * Members look at a swarm and report to it. Admins steer it and run its controllers.
 *
 * @param upSince when this broker started
 */
record SwarmRoutes(Callers callers, long upSince) {
  private static final String SWARM = "/api/projects/{project}/swarm";
  private static final String CONTROL = "run a controller for it";

  /** Room for an action on each agent of a full project. */
  private static final int DECISION_BYTES = 16 << 20;

  void addTo(Router router) {
    router
        .post("/api/activity", Access.OWN_CREDENTIAL, this::activity)
        .get(SWARM, Access.LOGIN, this::record)
        .get(SWARM + "/snapshot", Access.LOGIN, this::snapshot)
        .post(SWARM + "/bottleneck", Access.LOGIN, this::bottleneck)
        .post(SWARM + "/settings", Access.LOGIN, this::configure)
        .post(SWARM + "/quota", Access.LOGIN, this::quota)
        .post(SWARM + "/hold", Access.LOGIN, request -> steer(request, SwarmControls::hold))
        .post(SWARM + "/resume", Access.LOGIN, request -> steer(request, SwarmControls::resume))
        .post(SWARM + "/stop", Access.LOGIN, this::stop)
        .post(SWARM + "/stop-seat", Access.LOGIN, this::stopSeat)
        .post(SWARM + "/pass", Access.LOGIN, this::begin)
        .post(SWARM + "/seats", Access.LOGIN, this::joinSeat)
        .post(SWARM + "/release", Access.LOGIN, this::release)
        .post(SWARM + "/decision", Access.LOGIN, DECISION_BYTES, this::commit);
    // A decision may be large, so only an admin gets as far as sending one.
    router.guard(
        route -> route.path().equals(SWARM + "/decision"),
        head -> callers.readAsMember(head, (tx, caller) -> caller.requireAdmin(CONTROL)));
  }

  @FunctionalInterface
  private interface Use<T> {
    Object of(T swarm) throws SQLException;
  }

  private CompletionStage<Reply> activity(Request request) {
    Activity activity = Activity.fromJson(request.json());
    return callers.asAgent(
        request,
        (tx, agent) -> {
          new HostReports(tx).report(agent, activity);
          return Reply.noContent();
        });
  }

  private CompletionStage<Reply> record(Request request) {
    return asMember(request, (tx, caller) -> new SwarmStore(tx, caller.project()).record());
  }

  private CompletionStage<Reply> snapshot(Request request) {
    return asMember(request, (tx, caller) -> new Passes(tx, caller).observe(upSince));
  }

  private CompletionStage<Reply> bottleneck(Request request) {
    String name = Snapshot.Bottleneck.requireName(Json.text(request.json(), "name"));
    return asMember(request, (tx, caller) -> new SwarmControls(tx, caller).report(name));
  }

  private CompletionStage<Reply> configure(Request request) {
    SwarmSettings settings = SwarmSettings.fromJson(request.json());
    return steer(request, swarm -> swarm.configure(settings));
  }

  private CompletionStage<Reply> quota(Request request) {
    int quota = SwarmSettings.requireQuota(Json.integer(request.json(), "quota"));
    return steer(request, swarm -> swarm.setQuota(quota));
  }

  private CompletionStage<Reply> stop(Request request) {
    return steer(request, swarm -> Map.of("ended", swarm.stop()));
  }

  private CompletionStage<Reply> stopSeat(Request request) {
    String name = ProjectNames.agent(Json.text(request.json(), "name"));
    return steer(request, swarm -> Map.of("ended", swarm.stop(name)));
  }

  private CompletionStage<Reply> begin(Request request) {
    PassRequest bid = request.json(PassRequest.class).checked();
    return control(request, passes -> passes.begin(bid, upSince));
  }

  private CompletionStage<Reply> commit(Request request) {
    Decision decision = request.json(Decision.class);
    return control(request, passes -> passes.commit(decision));
  }

  private CompletionStage<Reply> joinSeat(Request request) {
    String name = ProjectNames.agent(Json.text(request.json(), "name"));
    if (!request.json().has("bot")) {
      throw ErrorCode.CLIENT_TOO_OLD.because(
          "A seat now joins as a bot's agent. Upgrade Rollcall on this machine, and restart the controller.");
    }
    Pubkey bot = Pubkey.parse(Json.text(request.json(), "bot"));
    return control(request, passes -> passes.joinSeat(name, bot, request.caller()))
        .thenApply(Reply::uncached);
  }

  private CompletionStage<Reply> release(Request request) {
    String controller = Json.text(request.json(), "controller");
    return control(request, passes -> Map.of("released", passes.release(controller)));
  }

  private CompletionStage<Reply> steer(Request request, Use<SwarmControls> change) {
    return asMember(
        request,
        (tx, caller) -> {
          caller.requireAdmin("set up or steer its swarm");
          return change.of(new SwarmControls(tx, caller));
        });
  }

  private CompletionStage<Reply> control(Request request, Use<Passes> step) {
    return asMember(
        request,
        (tx, caller) -> {
          caller.requireAdmin(CONTROL);
          return step.of(new Passes(tx, caller));
        });
  }

  private CompletionStage<Reply> asMember(Request request, Ledger.MemberWork<Object> work) {
    return callers.asMember(request, work).thenApply(Reply::json);
  }
}
