package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.tools.swarm.rules.ControllerView;
import dev.rollcall.tools.swarm.rules.Rules;
import dev.rollcall.tools.swarm.rules.Thresholds;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Nudges, retirements and findings, from real reports through a real broker. */
class IdleCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private Broker broker;
  private Team team;
  private User ada;

  @BeforeEach
  void setUp() {
    broker = startBroker(0);
    team = new Team(sandbox);
    team.init(team.admin, "--quota 0 --dispatcher ada");
    ada = team.managed("ada");
  }

  @AfterEach
  void timeOutTheWaiters() {
    sandbox.clock().advance(Duration.ofHours(12));
  }

  @Test
  void anIdleAgentIsNudgedAndThenRetiredAndItsClaimReturns() {
    String request = team.post(1).get(0);
    ada.ok("claim", request);
    ada.ok("presence", "idle");
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("nudge ada");
    assertThat(Team.findings(team.admin)).containsExactly("IDLE_WITH_CLAIM");
    assertThat(Team.findings(team.admin.with(ControllerSettings.IDLE_TICKS, "30"))).isEmpty();
    assertThat(team.tickAfter(510)).containsExactly("stale_nudge ada");
    assertThat(team.tickAfter(510)).containsExactly("retire ada");

    assertThat(Team.failure(ada, "presence", "active")).isEqualTo("HANDLE_RETIRED");
    assertThat(team.admin.as("boss").json("requests").findValuesAsText("state"))
        .containsExactly("open");
    assertThat(team.tickAfter(60)).isEmpty();
  }

  @Test
  void aNudgeWakesAWaiterWhoseCountThenGoesOn() {
    ada.ok("presence", "active");
    Running first = waitAfter(0);
    assertThat(team.tickAfter(0)).isEmpty();
    Running second = waitAfter(120);
    assertThat(team.tickAfter(0)).containsExactly("nudge ada");
    // A notice ends one of the session's waits, and either will do.
    await().atMost(Running.PATIENCE).until(() -> !first.isAlive() || !second.isAlive());
    Running waiting = first.isAlive() ? second : first;
    assertThat(waiting.finish().exited(0).json().path("reason").asText()).isEqualTo("mail");
    assertThat(ada.ok("inbox", "--json").out()).contains("\"notice\"", "idle for 2 min");

    ada.ok("presence", "active");
    waitAfter(0);
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.status("ada").path("idle_ticks").asInt()).isGreaterThanOrEqualTo(3);
  }

  @Test
  void aTurnBetweenTwoPassesStartsTheCountAgain() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    ada.ok("presence", "active");
    ada.ok("presence", "idle");
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("nudge ada");
  }

  @Test
  void anAgentInOneLongToolCallIsNeverRetiredThoughAWaiterRunsBesideIt() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    report(Activity.turn());
    for (int minute = 0; minute < 27; minute += 9) {
      waitAfter(9 * 60);
      assertThat(team.tickAfter(0)).isEmpty();
      assertThat(team.status("ada").path("idle_ticks").asInt()).isZero();
    }
  }

  @Test
  void silenceInATurnEarnsOneStaleNudgeAndNoMore() {
    report(Activity.turn());

    List<String> actions = new ArrayList<>();
    for (int minute = 0; minute < 45; minute += 9) {
      actions.addAll(team.tickAfter(9 * 60));
    }

    assertThat(actions).containsExactly("stale_nudge ada");
  }

  @Test
  void anAgentThatStirsDuringThePassIsSpared() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    team.tickAfter(570);
    sandbox.clock().advance(Duration.ofSeconds(570));
    try (Rollcall client = team.open(team.admin)) {
      Swarm swarm = Swarms.of(client).named("web");
      Snapshot seen =
          swarm.beginPass(
              new PassRequest(
                  new SwarmFolder(Home.at(team.admin.home()), "web").controller(), 60_000));
      Decision decision =
          Rules.decide(seen, ControllerView.lastKnown(seen.memory()), Thresholds.DEFAULT);
      assertThat(decision.endings()).hasSize(1);
      ada.ok("presence", "active");
      assertThat(swarm.commit(decision).spared()).containsExactly("ada");
    }
    ada.ok("presence", "idle");
  }

  @Test
  void promptsAreFoundByTimeAndByNumberUntilTheTurnFinishes() {
    ada.ok("presence", "input", "Delete \u001b[2J\u0000 it?");
    team.tickAfter(0);
    ada.ok("presence", "input", "Delete \u001b[2J\u0000 it?");
    team.tickAfter(120);
    assertThat(team.admin.ok("swarm", "web", "status").out())
        .contains("WAITING_ON_INPUT", "Delete \\e[2J")
        .doesNotContain("\u001b", "PROMPT_BACKLOG");

    ada.ok("presence", "input", "Push?");
    assertThat(Team.findings(team.admin)).isEmpty();
    ada.ok("presence", "active");
    assertThat(team.status("ada").path("input_ticks").asInt()).isZero();
    ada.ok("presence", "input", "Push?");
    assertThat(Team.findings(team.admin)).containsExactly("PROMPT_BACKLOG");
    ada.ok("presence", "idle");
    assertThat(Team.findings(team.admin)).isEmpty();
    ada.ok("presence", "input", "Again?");
    assertThat(Team.findings(team.admin)).isEmpty();
  }

  @Test
  void eachHoldIsShownAndStopsTheNudge() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    for (String hold : List.of("waiting", "cleanup")) {
      ada.ok("presence", hold, "1h");
      ada.ok("presence", "idle");
      assertHeld(hold);
      ada.ok("presence", hold, "0");
    }
    team.admin.ok("swarm", "web", "hold");
    assertHeld("ledger");
    team.admin.ok("swarm", "web", "resume");
    report(Activity.operatorPrompt());
    report(Activity.idle());
    assertHeld("operator");
    assertThat(team.tickAfter(200)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("nudge ada");
  }

  @Test
  void countsOutliveTheBrokerAndItsOutageIsHeld() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    team.tickAfter(40);
    JsonNode since = team.status("ada").path("idle_since");
    broker.close();
    assertThat(Team.failure(team.admin, "swarm", "tick")).isEqualTo("RELAY_UNREACHABLE");
    broker = startBroker(broker.url().port());

    assertHeld("outage");
    assertThat(team.status("ada").path("idle_since")).isEqualTo(since);
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(team.tickAfter(60)).containsExactly("nudge ada");
  }

  @Test
  void aTurnThatCouldNotBeReportedHoldsItsAgent() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    broker.close();
    ada.run("presence", "active").exited(1);
    broker = startBroker(broker.url().port());
    team.tickAfter(0);
    team.tickAfter(120);
    assertHeld("outage");
    ada.ok("presence", "idle");
    assertThat(team.status("ada").path("hold").isNull()).isTrue();
  }

  @Test
  void aLastingBottleneckWakesTheDispatcherOnce() {
    User bob = team.invite("bob");
    bob.ok("swarm", "web", "report", "code review");
    Running waiting = waitAfter(120);
    bob.ok("swarm", "web", "report", " Code Review ");
    assertThat(team.tickAfter(0)).containsExactly("dispatch ada");
    waiting.finish().exited(0);
    assertThat(ada.ok("inbox").out()).contains("code review");
    assertThat(team.tickAfter(60)).isEmpty();
  }

  @Test
  void badInputIsRefusedWithItsCause() {
    User admin = team.admin;
    assertThat(
            admin.with(ControllerSettings.TICK_SECONDS, "60").run("swarm", "tick").exited(2).err())
        .contains(ControllerSettings.TICK_SECONDS);
    assertThat(
            admin
                .with(ControllerSettings.TICK_SECONDS, "0")
                .run("controller", "run")
                .exited(2)
                .err())
        .contains("from 1");
    assertThat(admin.with(ControllerSettings.EARLY_ENDS, "x").run("swarm", "tick").exited(2).err())
        .contains(ControllerSettings.EARLY_ENDS);
    assertThat(admin.run("swarm", "status").exited(2).err()).contains("Name the project");
    assertThat(admin.run("swarm", "web", "quota", "1001").exited(1).err()).contains("0 to 1000");
    assertThat(admin.run("swarm", "web", "report", " ").exited(1).err()).contains("bottleneck");
    assertThat(ada.run("presence", "waiting", "25h").exited(1).err()).contains("24 hours");
    assertThat(Team.failure(admin, "swarm", "../web", "status")).isEqualTo("BAD_NAME");

    admin.ok("project", "create", "tick");
    assertThat(Team.failure(admin, "swarm", "tick", "status")).isEqualTo("NO_SWARM");
  }

  private void assertHeld(String hold) {
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(team.status("ada").path("hold").asText()).isEqualTo(hold);
  }

  // A poll that is already parked would not notice that the clock has moved.
  private Running waitAfter(long seconds) {
    sandbox.clock().advance(Duration.ofSeconds(seconds));
    Running waiting = ada.start("wait", "--json");
    await().atMost(Running.PATIENCE).pollInterval(Duration.ofMillis(10)).until(this::isWaiting);
    return waiting;
  }

  private boolean isWaiting() {
    JsonNode listed = team.admin.json("agents", "web").get(0);
    return listed.path("state").asText().equals("idle") && listed.path("age_ms").asLong() < 60_000;
  }

  private void report(Activity activity) {
    try (Rollcall client = team.open(ada)) {
      Swarms.of(client).report(activity);
    }
  }

  private Broker startBroker(int port) {
    Path database = sandbox.folder("broker").resolve("relay.db");
    return sandbox.startBroker(Broker.builder().port(port).database(database));
  }
}
