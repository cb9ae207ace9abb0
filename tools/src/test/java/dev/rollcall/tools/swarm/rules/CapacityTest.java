package dev.rollcall.tools.swarm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.Decision;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CapacityTest {
  private final Model swarm = new Model();

  @BeforeEach
  void workWaits() {
    swarm.quota = 5;
    swarm.open = 9;
  }

  @ParameterizedTest
  @CsvSource({"5, 9, 9, 5, quota", "5, 2, 9, 2, host room", "5, 9, 3, 3, ready demand"})
  void theTargetIsTheLeastLimitAndNamesIt(
      int quota, int spare, int open, int target, String limit) {
    swarm.quota = quota;
    swarm.spare = spare;
    swarm.open = open;
    assertThat(swarm.capacity().target()).isEqualTo(target);
    assertThat(swarm.capacity().reason()).contains("bound by " + limit);
  }

  @Test
  void runningSeatsAndTheirClaimsCount() {
    grow(2);
    swarm.quota = 5;
    swarm.spare = 1;
    assertThat(swarm.capacity().target()).isEqualTo(3);
    swarm.open = 0;
    seat(1).claim("r1");
    seat(2).claim("r2");
    assertThat(swarm.capacity().target()).isEqualTo(2);
    swarm.spent = List.of("r2");
    assertThat(swarm.capacity().target()).isEqualTo(1);
    assertThat(swarm.findings()).containsExactly("REQUEST_COSTLY");
  }

  @ParameterizedTest
  @CsvSource({"60, 120, 180, 240", "180, 180, 360, 540", "1, 90, 91, 92"})
  void aRaiseIsHeldAndThenAddsTwoSeatsAPass(long cadence, long first, long second, long third) {
    assertThat(swarm.passes(0, cadence, 900))
        .containsExactly(
            first + " launch seat-1",
            first + " launch seat-2",
            second + " launch seat-3",
            second + " launch seat-4",
            third + " launch seat-5");
  }

  @Test
  void aChangedTargetKeepsTheStartAndABreakClearsIt() {
    assertThat(swarm.capacity().pendingSince()).isNull();
    swarm.pass();
    swarm.open = 1;
    swarm.at(60).pass();
    assertThat(swarm.capacity().pendingSince()).isEqualTo(Model.EPOCH);
    swarm.open = 0;
    swarm.at(70).pass();
    swarm.open = 1;
    swarm.at(80).pass();
    assertThat(swarm.at(169.999).pass()).isEmpty();
    assertThat(swarm.at(170).pass()).containsExactly("launch seat-1");
  }

  @Test
  void aHoldOnTheLedgerStopsLaunches() {
    swarm.held = true;
    assertThat(swarm.passes(0, 60, 600)).isEmpty();
    swarm.held = false;
    assertThat(swarm.pass()).hasSize(2);
  }

  @Test
  void aPassThatLacksAValueLaunchesNothingButStillNudges() {
    swarm.missing = "its folder";
    swarm.join("ada").finishTurn();
    assertThat(swarm.passes(0, 60, 600)).containsExactly("120 nudge ada");
  }

  @Test
  void aDropStopsOnlyIdleSeatsWithoutAClaimOrHoldAndNeverTheMaster() {
    grow(5);
    swarm.master = "seat-1";
    seat(1).finishTurn();
    seat(2).claim("r1").finishTurn();
    seat(3).startTurn();
    seat(4).finishTurn().waitingUntil = swarm.now + 600_000;
    seat(5).finishTurn();
    swarm.join("managed-but-no-seat").finishTurn();
    swarm.quota = 0;
    assertThat(swarm.at(400).pass()).containsExactly("stop seat-5");
    assertThat(swarm.capacity().reason()).contains("4 seats will go once idle");

    seat(3).finishTurn();
    assertThat(swarm.at(401).pass()).containsExactly("stop seat-3");
  }

  @Test
  void aSeatHasTwoMinutesToStart() {
    grow(1);
    seat(1).finishTurn();
    swarm.open = 0;
    assertThat(swarm.at(179.999).pass()).isEmpty();
    assertThat(swarm.at(180).pass()).containsExactly("stop seat-1");
  }

  @Test
  void aDropStopsNoMoreThanTheSurplusAndTheLongestIdleFirst() {
    grow(3);
    seat(2).finishTurn();
    swarm.at(300).pass();
    seat(1).finishTurn();
    swarm.quota = 2;
    assertThat(swarm.at(360).pass()).containsExactly("stop seat-2");
  }

  @Test
  void aDeadSeatLosesItsHandleAndItsRequestPaysForIt() {
    grow(1);
    seat(1).claim("r1");
    swarm.kill("seat-1");
    assertThat(swarm.at(100).act().endings())
        .containsExactly(new Decision.Ending("seat-1", seat(1).joinedAt, null, List.of("r1")));
    assertThat(swarm.passes(160, 60, 300)).containsExactly("220 launch seat-1");
  }

  @ParameterizedTest
  @CsvSource({
    "60, 120, 2 min 59 s",
    "180, 120, 5 min 59 s",
    "5, 120, 1 min 34 s",
    "5, 20, 19 s",
    "5, 0, 4 s"
  })
  void theCountdownEndsAtThePassThatLaunches(long interval, long raiseAfter, String left) {
    swarm.intervalMs = interval * 1000;
    swarm.raiseAfterMs = raiseAfter * 1000;
    swarm.quota = 1;
    swarm.open = 0;
    swarm.pass();
    swarm.at(1).open = 1;
    String said = swarm.capacity().reason();

    String launch = swarm.passes(interval, interval, 600).get(0);
    assertThat(Elapsed.words((Long.parseLong(launch.split(" ")[0]) - 1) * 1000)).isEqualTo(left);
    assertThat(said).endsWith(raiseAfter == 0 ? "0 s ago" : "applies in " + left);
  }

  @Test
  void claimsAloneLaunchNothing() {
    grow(1);
    swarm.quota = 5;
    swarm.open = 0;
    seat(1).claim("r1").claim("r2").claim("r3");
    assertThat(swarm.passes(180, 60, 900)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true, 270", "false, 1770"})
  void aSeatThatHangsWithAClaimIsFoundAlsoIfItsServerRenews(boolean silent, long after) {
    grow(1);
    swarm.at(200);
    seat(1).claim("r1").silentSince = silent ? swarm.now : 0;
    assertThat(swarm.at(199 + after).findings()).doesNotContain("SEAT_HANGING");
    swarm.passes(260, 60, 199 + after);
    assertThat(swarm.at(200 + after).findings()).contains("SEAT_HANGING");
    seat(1).waitingUntil = swarm.now + 1;
    assertThat(swarm.findings()).doesNotContain("SEAT_HANGING");
  }

  @Test
  void aSeatThatIgnoresOpenWorkUntilItIsRetiredIsChargedToTheOldest() {
    grow(1);
    seat(1).finishTurn();
    swarm.passes(120, 60, 1200);
    assertThat(swarm.at(1260).act().endings().get(0).costs()).containsExactly("oldest");
  }

  @Test
  void seatsThatKeepDyingAreBackedOffAndReported() {
    swarm.quota = 1;
    List<Long> launches = new ArrayList<>();
    for (long minute = 0; minute <= 100; minute++) {
      if (!swarm.at(minute * 60).pass().isEmpty()) {
        launches.add(minute);
        swarm.kill("seat-1");
      }
    }
    assertThat(launches).containsExactly(2L, 5L, 10L, 19L, 36L, 67L, 98L);
    assertThat(swarm.findings()).containsExactly("SEAT_CRASHED", "SEAT_DYING");

    assertThat(swarm.passes(6060, 60, 9000)).hasSize(1);
    assertThat(swarm.findings()).isEmpty();
  }

  @Test
  void aProcessThatWillNotStopIsFoundAfterTwoMinutes() {
    grow(1);
    Seat seat = swarm.processes.get("seat-1");
    seat(1).retired = true;
    swarm.processes.put(
        "seat-1",
        new Seat("seat-1", seat.session(), "here", seat.launchedAt(), true, swarm.now, 0));
    assertThat(swarm.at(179.999).findings()).isEmpty();
    assertThat(swarm.at(180).findings()).containsExactly("RETIREMENT_FAILING");
    assertThat(swarm.passes(180, 60, 600)).isEmpty();
  }

  @Test
  void aSeatIsNotJudgedByTheSessionThatTookItsName() {
    grow(1);
    Model.Worker usurper = swarm.join("seat-1").finishTurn();
    usurper.managed = false;
    swarm.open = 0;
    assertThat(swarm.passes(120, 60, 1500)).isEmpty();
    assertThat(swarm.findings()).containsExactly("SEAT_OFFLINE");
  }

  @Test
  void aSeatThatWorksUnderAnotherNameIsNotJudgedByItsOldOne() {
    grow(1);
    seat(1).finishTurn().offline = true;
    swarm.join("renamed").claim("r1").session = seat(1).session;
    swarm.open = 0;

    assertThat(swarm.passes(120, 60, 1500)).isEmpty();
    assertThat(swarm.findings()).containsExactly("SEAT_OFFLINE");
  }

  @Test
  void aSeatOutsideTheProjectHoldsAPlaceButMeetsNoDemand() {
    grow(1);
    seat(1).startTurn().offline = true;
    swarm.open = 1;
    assertThat(swarm.passes(180, 60, 480)).isEmpty();

    swarm.quota = 5;
    swarm.at(540).pass();
    assertThat(swarm.capacity().pendingSince()).isEqualTo(swarm.now);
    assertThat(swarm.passes(600, 60, 720)).containsExactly("660 launch seat-2");
    seat(2).finishTurn();
    assertThat(swarm.at(780).pass()).isEmpty();

    swarm.open = 0;
    assertThat(swarm.at(781).pass()).containsExactly("stop seat-2");
  }

  @Test
  void aHungSeatIsChargedOnceAndStoppedOnlyWhenItsPlaceIsNeeded() {
    grow(1);
    fallSilentHolding("r1");
    assertThat(hungUntil(1860)).isEmpty();
    lapse();
    assertThat(hungUntil(4000)).containsExactly("r1");
    assertThat(swarm.processes).containsKey("seat-1");

    swarm.open = 1;
    assertThat(swarm.passes(4020, 60, 4200))
        .containsExactly("4020 stop seat-1", "4200 launch seat-1");
  }

  @Test
  void aSeatWhoseMachineSleptHasNotHung() {
    grow(1);
    fallSilentHolding("r1");
    lapse();
    swarm.open = 1;
    swarm.at(30_000);
    assertThat(hungUntil(31_700)).isEmpty();
    assertThat(swarm.processes).containsKey("seat-1");
  }

  @Test
  void aSeatThatWasHeardAfterItsRequestWasGoneHasNotHung() {
    grow(1);
    fallSilentHolding("r1");
    lapse();
    seat(1).silentSince++;
    swarm.open = 1;
    assertThat(hungUntil(4000)).isEmpty();
    assertThat(swarm.processes).containsKey("seat-1");
  }

  private void fallSilentHolding(String request) {
    swarm.at(120).open = 0;
    seat(1).claim(request).silentSince = swarm.now;
    swarm.pass();
  }

  private void lapse() {
    seat(1).claims.clear();
    seat(1).offline = true;
  }

  private List<String> hungUntil(long second) {
    List<String> hung = new ArrayList<>();
    while ((swarm.now += 60_000) <= Model.EPOCH + 1000 * second) {
      hung.addAll(swarm.act().hung());
    }
    return hung;
  }

  @Test
  void seatsTakeNoNameThatIsInUse() {
    swarm.join("seat-1");
    swarm.join("seat-2").offline = true;
    seat(2).mine = false;
    assertThat(swarm.passes(0, 90, 90)).containsExactly("90 launch seat-3", "90 launch seat-4");
  }

  @Test
  void anotherControllersSeatsCountUntilTheyFallSilent() {
    grow(2);
    swarm.controller = "elsewhere";
    seat(1).silentSince = swarm.now;
    seat(1).mine = false;
    assertThat(swarm.passes(120, 60, 900)).endsWith("780 launch seat-3").hasSize(2);

    swarm.controller = "here";
    assertThat(swarm.capacity().seats()).isEqualTo(3);
  }

  private void grow(int seats) {
    swarm.quota = seats;
    for (long second = 0; swarm.processes.size() < seats; second += 90) {
      swarm.at(second).pass();
    }
  }

  private Model.Worker seat(int number) {
    return swarm.agents.get("seat-" + number);
  }
}
