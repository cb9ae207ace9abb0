package dev.rollcall.tools.swarm;

import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Nudges, retirements and findings, from real reports through a real broker. */
class CareCommandsTest {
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

  @Test
  void anIdleAgentIsNudgedAndThenRetiredAndItsClaimReturns() {
    String request = team.post(1).get(0);
    ada.ok("claim", request);
    ada.ok("presence", "idle");
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("nudge ada");
    assertThat(Team.findings(team.admin)).containsExactly("IDLE_WITH_CLAIM");
    assertThat(Team.findings(team.admin.with(Settings.IDLE_TICKS, "30"))).isEmpty();
    assertThat(team.tickAfter(510)).containsExactly("stale_nudge ada");
    assertThat(team.tickAfter(510)).containsExactly("retire ada");

    assertThat(Team.failure(ada, "presence", "active")).isEqualTo("HANDLE_RETIRED");
    assertThat(team.admin.as("boss").json("requests").findValuesAsText("state")).containsExactly("open");
    assertThat(team.tickAfter(60)).isEmpty();
  }

  @Test
  void aNudgeWakesAWaiterWhoseCountThenGoesOn() {
    ada.ok("presence", "active");
    Running waiting = startWaiting();
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("nudge ada");
    assertThat(waiting.finish().exited(0).json().path("reason").asText()).isEqualTo("mail");
    assertThat(ada.ok("inbox", "--json").out()).contains("\"notice\"", "idle for 2 min");

    ada.ok("presence", "active");
    startWaiting();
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
    ada.start("wait");
    for (int minute = 0; minute < 27; minute += 9) {
      assertThat(team.tickAfter(9 * 60)).isSubsetOf("stale_nudge ada");
    }
    assertThat(team.status("ada").path("idle_ticks").asInt()).isZero();
  }

  @Test
  void anAgentThatStirsDuringThePassIsSpared() {
    ada.ok("presence", "idle");
    team.tickAfter(0);
    team.tickAfter(570);
    sandbox.clock().advance(Duration.ofSeconds(570));
    try (Rollcall client = team.open(team.admin)) {
      Swarm swarm = Swarms.of(client).named("web");
      Snapshot seen = swarm.beginPass(new PassRequest("0".repeat(32), 60_000));
      Decision decision = Rules.decide(seen, dev.rollcall.tools.swarm.rules.Machine.lastKnown(seen.memory()), Thresholds.DEFAULT);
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
    Running waiting = startWaiting();
    sandbox.clock().advance(Duration.ofSeconds(120));
    bob.ok("swarm", "web", "report", " Code Review ");
    assertThat(team.tickAfter(0)).containsExactly("dispatch ada");
    waiting.finish().exited(0);
    assertThat(ada.ok("inbox").out()).contains("code review");
    assertThat(team.tickAfter(60)).isEmpty();
  }

  @Test
  void badInputIsRefusedWithItsCause() {
    User admin = team.admin;
    assertThat(admin.with(Settings.TICK_SECONDS, "60").run("swarm", "tick").exited(2).err())
        .contains(Settings.TICK_SECONDS);
    assertThat(admin.with(Settings.TICK_SECONDS, "0").run("controller", "run").exited(2).err())
        .contains("from 1");
    assertThat(admin.with(Settings.EARLY_ENDS, "x").run("swarm", "tick").exited(2).err())
        .contains(Settings.EARLY_ENDS);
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

  private Running startWaiting() {
    Running waiting = ada.start("wait", "--json");
    await()
        .atMost(Running.PATIENCE)
        .until(() -> team.status("ada").path("next").asText().matches("(nudge|retire) .*"));
    return waiting;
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
