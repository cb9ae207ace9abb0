package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.PassRequest;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.swarm.rules.ControllerView;
import dev.rollcall.tools.swarm.rules.Rules;
import dev.rollcall.tools.swarm.rules.Thresholds;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Autoscaling and the lease, with seats that are real processes. */
class SeatCommandsTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private Broker broker;
  private Team team;

  @BeforeEach
  void setUp() {
    broker = sandbox.startBroker();
    team = new Team(sandbox);
    team.init(team.admin, "--quota 2");
  }

  @AfterEach
  void endSeats() throws InterruptedException {
    Team.endSeats(team.admin, sandbox.user("bob"));
  }

  @Test
  void lookingStartsNoRaiseAndLaunchesNothing() {
    team.post(3);
    team.admin.as("boss").ok("request", "cap:other", "not for seats");
    team.admin.as("boss").ok("request", "@alice", "for any of her agents");
    assertThat(autoscale().path("reason").asText()).contains("bound by quota", "4 open");
    team.admin.ok("swarm", "tick", "--dry-run");
    team.admin.ok("swarm", "web", "status");
    assertThat(autoscale().path("pending_since").isNull()).isTrue();
    assertThat(team.tickAfter(120)).isEmpty();

    sandbox.clock().advance(Duration.ofSeconds(120));
    assertThat(Team.actions(team.admin.json("swarm", "tick", "--dry-run"))).hasSize(2);
    assertThat(autoscale().path("pending_since").isNumber()).isTrue();
    assertThat(autoscale().path("seats").asInt()).isZero();
    assertThat(team.tickAfter(0)).containsExactly("launch seat-1", "launch seat-2");
  }

  @Test
  void aPassCutsALongLogAndKeepsItsEndAlsoWithTheBrokerDown() throws IOException {
    launchTwo();
    assertThat(team.runs("seat-1")).isTrue();
    Path log = team.admin.home().resolve("swarms/web/logs/seat-1.log");
    Files.write(log, new byte[16 << 20], StandardOpenOption.APPEND);
    Files.writeString(log, "the end", StandardOpenOption.APPEND);
    broker.close();
    team.admin.run("swarm", "tick").exited(1);
    assertThat(log).isEmptyFile();
    assertThat(log.resolveSibling("seat-1.log.1")).hasSize(256 << 10).content().endsWith("the end");
  }

  @Test
  void aDropStopsTheIdleSeatAndSparesTheWorkingOneAndAnyMemberCanSeeIt() {
    List<String> requests = launchTwo();
    team.seat("seat-1").ok("claim", requests.get(0));
    team.seat("seat-2").ok("presence", "idle");
    team.admin.ok("swarm", "web", "quota", "0");
    assertThat(team.tickAfter(120)).containsExactly("stop seat-2");
    team.awaitEnd("seat-2");
    assertThat(team.tickAfter(60)).isEmpty();
    assertThat(team.runs("seat-1")).isTrue();

    User bob = team.invite("bob");
    assertThat(bob.json("swarm", "web", "autoscale")).isEqualTo(autoscale());
    try (Rollcall client = team.open(bob)) {
      SwarmRecord record = Swarms.of(client).named("web").record();
      assertThat(record.history())
          .extracting(sample -> sample.seats() + "/" + sample.target())
          .containsExactly("0/2", "2/2", "1/0");
      assertThat(record.status().agents()).anyMatch(SwarmStatus.Agent::seat);
    }
  }

  @Test
  void aRequestThatHasCostThreeSeatsFails() {
    String request = team.post(1).get(0);
    for (int seat = 0; seat < 3; seat++) {
      assertThat(team.tickAfter(0)).isEmpty();
      assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
      team.seat("seat-1").ok("claim", request);
      team.kill("seat-1");
      team.tickAfter(0);
    }
    assertThat(autoscale().path("target").asInt()).isZero();
    assertThat(team.admin.as("boss").ok("inbox").out())
        .contains("controller gave up your request", "Three seats crashed or hung");
    assertThat(Team.findings(team.admin)).containsExactly("SEAT_CRASHED");
    team.tickAfter(0);
    assertThat(team.admin.json("attention").findValuesAsText("kind")).contains("finding");
  }

  @Test
  void aRequestThatHangsSeatsCannotKeepEvenAQuotaOfOne() {
    team.init(team.admin, "--quota 1");
    String request = team.post(1).get(0);
    for (int seat = 0; seat < 3; seat++) {
      team.tickAfter(0);
      assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
      team.seat("seat-1").ok("claim", request);
      assertThat(team.tickAfter(590)).containsExactly("stale_nudge seat-1");
      assertThat(team.tickAfter(590)).isEmpty();
      assertThat(team.tickAfter(590)).isEmpty();
      assertThat(team.tickAfter(60)).containsExactly("stop seat-1");
      team.awaitEnd("seat-1");
    }
    team.post(1);
    assertThat(team.admin.as("boss").ok("inbox").out())
        .contains("controller gave up your request", "Three seats crashed or hung");
    team.tickAfter(0);
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1");
  }

  @Test
  void seatsThatDieAtLaunchAreReportedUntilTheCommandIsMended() {
    launchTwo();
    team.kill("seat-1");
    team.kill("seat-2");
    team.tickAfter(0);
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(Team.findings(team.admin))
        .containsExactly("SEAT_CRASHED", "SEAT_CRASHED", "SEAT_DYING");
    assertThat(team.admin.ok("swarm", "web", "log", "seat-2").out()).contains("web-seat-2");
    assertThat(team.admin.run("swarm", "web", "log", "seat-9").exited(1).err())
        .contains("No seat called seat-9", "`rollcall swarm web status`");
    team.init(team.admin, "--quota 2");
    assertThat(team.tickAfter(0)).hasSize(2);
  }

  @Test
  void seatsThatCannotBeStartedAreBackedOffToo() throws IOException {
    Files.createFile(team.admin.home().resolve("swarms/web/logs"));
    team.post(2);
    team.tickAfter(0);
    sandbox.clock().advance(Duration.ofSeconds(120));

    assertThat(team.admin.ok("swarm", "tick").err()).contains("was not launched", "logs is a file");

    assertThat(team.admin.ok("swarm", "tick").out()).contains("SEAT_DYING");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void whatADeadSeatLeftRunningIsStopped() {
    team.admin.ok(
        "swarm",
        "web",
        "init",
        "--quota",
        "1",
        "--seat-memory",
        "1MiB",
        "--cap",
        "build",
        "--",
        "sh",
        "-c",
        "sleep 900 & echo $! $ROLLCALL_SESSION");
    team.post(1);
    team.tickAfter(0);
    team.tickAfter(120);
    await().atMost(Running.PATIENCE).until(() -> autoscale().path("seats").asInt() == 0);
    assertThat(team.runs("seat-1")).isTrue();

    team.tickAfter(0);

    team.awaitEnd("seat-1");
  }

  @Test
  void aPassWithoutItsCommandEndsEarly() throws IOException {
    team.post(1);
    Files.delete(team.admin.home().resolve("swarms/web/command.json"));
    assertThat(team.admin.ok("swarm", "tick").err()).contains("ended early, without a command");
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(Team.findings(team.admin)).isEmpty();
    assertThat(Team.findings(team.admin.with(ControllerSettings.EARLY_ENDS, "2")))
        .containsExactly("EARLY_ENDS");
    team.tickAfter(0);
    assertThat(Team.findings(team.admin)).containsExactly("EARLY_ENDS");
    team.init(team.admin, "--quota 2");
    team.tickAfter(0);
    assertThat(Team.findings(team.admin)).isEmpty();
  }

  @Test
  void withTheBrokerDownNoPassStopsAnything() {
    launchTwo();
    team.seat("seat-1").ok("presence", "idle");
    team.admin.ok("swarm", "web", "quota", "0");
    broker.close();
    sandbox.clock().advance(Duration.ofHours(1));
    assertThat(Team.failure(team.admin, "swarm", "tick")).isEqualTo("RELAY_UNREACHABLE");
    Running controller = team.admin.start("controller", "run", "--json").awaitOut("\n");
    assertThat(Team.actions(controller.stop().exited(0).json())).isEmpty();
    assertThat(team.runs("seat-1")).isTrue();
  }

  @Test
  void stopEndsEverySeatAndLaunchesNoMore() {
    List<String> requests = launchTwo();
    team.seat("seat-1").ok("claim", requests.get(0));
    assertThat(Team.failure(team.admin, "swarm", "web", "forget")).isEqualTo("SEATS_RUNNING");
    assertThat(Team.actions(team.admin.json("swarm", "web", "stop"))).hasSize(2);
    team.awaitEnd("seat-1");
    team.awaitEnd("seat-2");
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.tickAfter(120)).isEmpty();
    assertThat(autoscale().path("reason").asText()).contains("2 open", "resume");
    team.admin.ok("swarm", "web", "forget");
    assertThat(team.admin.ok("swarm", "tick").err()).contains("No swarm is set up");
  }

  @Test
  void theRecordAndEveryMembersStatusAreTrueAfterAPassAndAfterStop() {
    User bob = team.invite("bob");
    launchTwo();
    try (Rollcall client = team.open(bob)) {
      Swarm swarm = Swarms.of(client).named("web");
      assertThat(swarm.record().status().capacity().seats()).isEqualTo(2);
      team.kill("seat-1");
      team.tickAfter(0);
      assertThat(swarm.record().status().capacity().seats()).isOne();
      assertThat(Team.findings(bob)).containsExactly("SEAT_CRASHED");

      team.admin.ok("swarm", "web", "stop");
      sandbox.clock().advance(Duration.ofHours(1));
      assertThat(swarm.record().status().capacity().seats()).isZero();
      assertThat(swarm.record().status().findings()).isEmpty();
      assertThat(swarm.record().history()).last().matches(sample -> sample.seats() == 0);
    }
    assertThat(bob.json("swarm", "web", "autoscale").path("seats").asInt()).isZero();
    assertThat(Team.findings(bob)).isEmpty();
  }

  @Test
  void aCrashShowsAtOnceAndAControllerDoesNotWaitForItsNextPass() {
    String request = launchTwo().get(0);
    team.seat("seat-1").ok("claim", request);
    Running controller = team.admin.start("controller", "run", "--json").awaitOut("\n");
    team.kill("seat-1");

    assertThat(team.admin.ok("swarm", "web", "status").out())
        .contains("SEAT_CRASHED", "exit status 137 while it held " + request);
    controller.awaitOut("SEAT_CRASHED").stop().exited(0);
    team.tickAfter(0);
    assertThat(team.admin.ok("attention").out()).contains("held " + request.substring(0, 8) + ";");
    assertThat(team.admin.ok("events", "web").out())
        .containsOnlyOnce("exit status 137")
        .contains("exited")
        .doesNotContain("retired");
  }

  @Test
  void oneSeatIsStoppedAndItsLogIsFollowedUntilThen() throws IOException {
    launchTwo();
    team.seat("seat-1").ok("claim", team.post(1).get(0));
    Running log =
        team.admin.start("swarm", "web", "log", "seat-1", "--follow").awaitOut("web-seat-1");
    Path file = team.admin.home().resolve("swarms/web/logs/seat-1.log");
    Files.writeString(file, "after a cut\n");
    log.awaitOut("after a cut");
    Files.writeString(file, "last words", StandardOpenOption.APPEND);

    assertThat(Team.actions(team.admin.json("swarm", "web", "stop", "seat-1")))
        .containsExactly("stop seat-1");
    assertThat(log.finish().exited(0).out()).endsWith("after a cut\nlast words\n");
    assertThat(Team.actions(team.admin.json("swarm", "web", "stop", "seat-1"))).isEmpty();
    assertThat(Team.failure(team.admin, "swarm", "web", "stop", "boss")).isEqualTo("UNKNOWN_AGENT");
    assertThat(team.runs("seat-2")).isTrue();
    assertThat(autoscale().path("seats").asInt()).isOne();
    assertThat(autoscale().path("reason").asText()).contains("3 open").doesNotContain("resume");
    assertThat(Team.findings(team.admin)).isEmpty();
  }

  @Test
  void aSecondControllerStandsByAndTakesOverWithTheFirstOnesSeats() {
    User bob = team.invite("bob", "--admin");
    team.init(bob, "--quota 2");
    launchTwo();
    assertThat(bob.ok("swarm", "tick").err()).contains("Standing by", "alice");

    team.seat("seat-2").ok("presence", "idle");
    bob.ok("swarm", "web", "quota", "1");
    sandbox.clock().advance(Duration.ofSeconds(186));
    assertThat(Team.tick(bob)).containsExactly("stop seat-2");
    assertThat(team.runs("seat-2")).isTrue();
    assertThat(team.admin.ok("swarm", "tick").err()).contains("Standing by", "bob");
    team.awaitEnd("seat-2");
    assertThat(team.runs("seat-1")).isTrue();
  }

  @Test
  void aControllerThatIsStoppedHandsOverAtOnce() {
    User bob = team.invite("bob", "--admin");
    team.init(bob, "--quota 2");
    team.admin.start("controller", "run", "--json").awaitOut("\n").stop().exited(0);
    assertThat(bob.ok("swarm", "tick").err()).doesNotContain("Standing by");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aControllerKilledAfterItsDecisionLaunchesEachSeatOnce(boolean joined) {
    team.post(2);
    team.tickAfter(0);
    sandbox.clock().advance(Duration.ofSeconds(120));
    try (Rollcall client = team.open(team.admin)) {
      Swarm swarm = Swarms.of(client).named("web");
      Decision decision = decideOnly(swarm);
      swarm.commit(decision);
      if (joined) {
        swarm.joinSeat(decision.memory().seats().get(0), null);
      }
    }
    assertThat(team.tickAfter(0))
        .containsExactlyInAnyOrder("launch seat-2", joined ? "launch seat-3" : "launch seat-1");
    assertThat(Team.findings(team.admin)).isEmpty();
    assertThat(team.tickAfter(60)).isEmpty();
  }

  @Test
  void aControllerKilledAfterEndingAHandleStillStopsTheProcess() {
    launchTwo();
    team.seat("seat-1").ok("presence", "idle");
    team.admin.ok("swarm", "web", "quota", "1");
    sandbox.clock().advance(Duration.ofSeconds(120));
    try (Rollcall client = team.open(team.admin)) {
      Swarm swarm = Swarms.of(client).named("web");
      swarm.commit(decideOnly(swarm));
    }
    assertThat(team.runs("seat-1")).isTrue();
    team.tickAfter(0);
    team.awaitEnd("seat-1");
    assertThat(team.runs("seat-2")).isTrue();
  }

  private Decision decideOnly(Swarm swarm) {
    String controller = new SwarmFolder(Home.at(team.admin.home()), "web").controller();
    Snapshot seen = swarm.beginPass(new PassRequest(controller, 60_000));
    return Rules.decide(seen, ControllerView.lastKnown(seen.memory()), Thresholds.DEFAULT);
  }

  private List<String> launchTwo() {
    List<String> requests = team.post(2);
    assertThat(team.tickAfter(0)).isEmpty();
    assertThat(team.tickAfter(120)).containsExactly("launch seat-1", "launch seat-2");
    return requests;
  }

  private JsonNode autoscale() {
    return team.admin.json("swarm", "web", "autoscale");
  }
}
