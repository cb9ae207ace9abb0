package dev.rollcall.tools.swarm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.SwarmStatus.Hold;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class IdleRulesTest {
  private final Model swarm = new Model();
  private final Model.Worker ada = swarm.join("ada").finishTurn();

  @ParameterizedTest
  @CsvSource({"60, 120, 1140", "180, 180, 1260", "1, 90, 1110", "600, 600, 1200"})
  void nudgesOnceAndThenRetires(long cadence, long nudge, long retire) {
    assertThat(swarm.passes(0, cadence, 1500))
        .containsExactly(nudge + " nudge ada", retire + " retire ada");
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "29.999, 1", "30, 2", "89.999, 2", "90, 3", "180, 4", "570, 11"})
  void ticksAreTheMinutesThatTheTimeSpans(double seconds, int ticks) {
    swarm.pass();
    assertThat(swarm.at(seconds).status("ada").idleTicks()).isEqualTo(ticks);
  }

  @Test
  void twoMinutesAreReachedAtNinetySeconds() {
    swarm.pass();
    assertThat(swarm.at(89.999).pass()).isEmpty();
    assertThat(swarm.at(90).pass()).containsExactly("nudge ada");
    swarm.at(600).pass();
    assertThat(swarm.at(1109.999).pass()).isEmpty();
    assertThat(swarm.at(1110).pass()).containsExactly("retire ada");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "100 | idle for 1 min 40 s; the limit is 2 min, less 30 s of slack",
        "180 | idle for 3 min; the limit is 2 min"
      })
  void aReasonGivesTheTimeAndTheLimit(long second, String reason) {
    Model explained = new Model();
    explained.join("ada").finishTurn();
    explained.pass();
    assertThat(explained.status("ada").next()).isEqualTo("nudge in 2 min");

    assertThat(explained.at(second).act().actions().get(0).reason()).isEqualTo(reason);
  }

  @Test
  void eachOfTwoHoldsIsExplainedWithItsOwnTime() {
    Model held = new Model();
    Model.Worker twice = held.join("ada").finishTurn();
    twice.cleanupUntil = held.now + 10 * 60_000;
    twice.waitingUntil = held.now + 45 * 60_000;

    assertThat(held.status("ada").next()).endsWith("clean-up, 10 min more");
    assertThat(held.at(600).status("ada").next()).endsWith("declared, 35 min more");
    twice.managed = false;
    assertThat(held.status("ada").next()).as("a hold delays nothing here").endsWith("--managed");
  }

  @Test
  void theStretchStartsAtTheFirstObservationNotTheReport() {
    assertThat(swarm.passes(500, 60, 700)).containsExactly("620 nudge ada");
  }

  @Test
  void theMasterIsNudgedButNeverRetired() {
    swarm.master = "ada";
    assertThat(swarm.passes(0, 60, 7200)).containsExactly("120 nudge ada");
  }

  @Test
  void anUnmanagedAgentIsOnlyReported() {
    ada.managed = false;
    ada.claim("r1").finishTurn().silentSince = swarm.now;
    assertThat(swarm.passes(0, 60, 1500)).isEmpty();
    assertThat(swarm.findings()).containsExactly("IDLE_WITH_CLAIM");
  }

  @Test
  void oneLongToolCallEarnsOnlyOneStaleNudge() {
    ada.startTurn().silentSince = swarm.now;
    assertThat(swarm.passes(0, 60, 1740)).containsExactly("600 stale_nudge ada");
    ada.silentSince = swarm.now;
    assertThat(swarm.at(1740 + 569.999).pass()).isEmpty();
    assertThat(swarm.at(1740 + 570).pass()).containsExactly("stale_nudge ada");
  }

  @Test
  void anAgentDueForRetirementGetsNoStaleNudge() {
    swarm.passes(0, 60, 540);
    ada.silentSince = swarm.now;
    assertThat(swarm.passes(600, 60, 1200)).containsExactly("1140 retire ada");
  }

  @Test
  void aTurnBetweenTwoPassesEndsTheStretch() {
    swarm.passes(0, 60, 60);
    swarm.at(70);
    ada.startTurn().finishTurn();
    assertThat(swarm.passes(120, 60, 300)).containsExactly("240 nudge ada");
  }

  @Test
  void joiningAgainEndsTheStretch() {
    swarm.passes(0, 60, 60);
    swarm.at(70).join("ada").finishTurn();
    assertThat(swarm.passes(120, 60, 300)).containsExactly("240 nudge ada");
  }

  @Test
  void aShortAnswerToTheNudgeDelaysNothing() {
    swarm.passes(0, 60, 120);
    swarm.at(121);
    ada.startTurn();
    swarm.at(130);
    ada.finishTurn();
    assertThat(swarm.passes(180, 60, 1500)).containsExactly("1140 retire ada");
  }

  @Test
  void theNudgesTurnHoldsTheCountHoweverLongItRuns() {
    swarm.passes(0, 60, 120);
    ada.startTurn();
    assertThat(swarm.passes(180, 60, 3600)).isEmpty();
    assertThat(swarm.status("ada").idleTicks()).isEqualTo(3);
    ada.finishTurn();
    assertThat(swarm.passes(3660, 60, 6000)).containsExactly("4680 retire ada");
  }

  @ParameterizedTest
  @ValueSource(strings = {"claims", "second turn", "late turn", "operator"})
  void realWorkAfterTheNudgeEndsTheStretch(String work) {
    swarm.passes(0, 60, work.equals("late turn") ? 480 : 120);
    swarm.now += 1000;
    ada.startTurn();
    switch (work) {
      case "claims" -> ada.claim("r1");
      case "second turn" -> ada.finishTurn().startTurn();
      case "operator" -> ada.operatorAt = swarm.now;
      default -> assertThat(work).isEqualTo("late turn");
    }
    ada.finishTurn();
    assertThat(swarm.passes(540, 60, 720)).containsExactly("660 nudge ada");
  }

  @ParameterizedTest
  @EnumSource(names = {"WAITING", "CLEANUP", "LEDGER", "OUTAGE"})
  void aHoldKeepsTheCountAndAddsNothing(Hold hold) {
    swarm.passes(0, 60, 60);
    ada.silentSince = swarm.now;
    ada.waitingUntil = hold == Hold.WAITING ? Model.EPOCH + 3_000_000 : 0;
    ada.cleanupUntil = hold == Hold.CLEANUP ? Model.EPOCH + 3_000_000 : 0;
    swarm.held = hold == Hold.LEDGER;
    swarm.unheard.add(hold == Hold.OUTAGE ? "ada" : "another");
    assertThat(swarm.passes(120, 60, 2940)).isEmpty();
    assertThat(swarm.status("ada").hold()).isEqualTo(hold);
    assertThat(swarm.status("ada").idleTicks()).isEqualTo(2);

    swarm.held = false;
    swarm.unheard.clear();
    ada.silentSince = 0;
    assertThat(swarm.passes(3000, 60, 3120)).containsExactly("3060 nudge ada");
  }

  @Test
  void anOperatorsPromptHoldsForFiveMinutes() {
    ada.operatorAt = swarm.now;
    assertThat(swarm.at(299.999).status("ada").hold()).isEqualTo(Hold.OPERATOR);
    assertThat(swarm.at(300).status("ada").hold()).isNull();
    assertThat(swarm.passes(0, 60, 600)).containsExactly("420 nudge ada");
  }

  @ParameterizedTest
  @CsvSource({"60, 600, false", "60, 600.001, true", "300, 900, false", "300, 900.001, true"})
  void aGapPastTenMinutesAndThreeIntervalsIsAnOutage(long interval, double gap, boolean outage) {
    swarm.intervalMs = interval * 1000;
    swarm.pass();
    assertThat(swarm.at(gap).findings().contains("NO_RECENT_PASS")).isEqualTo(outage);
    assertThat(swarm.pass()).isEqualTo(outage ? List.of() : List.of("nudge ada"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"unreachable", "restarted"})
  void anOutageHoldsForTwoMinutesOfRecovery(String outage) {
    swarm.passes(0, 60, 60);
    swarm.cutOff = outage.equals("unreachable");
    swarm.upSince = outage.equals("restarted") ? swarm.now + 1 : 0;
    assertThat(swarm.at(300).pass()).isEmpty();
    assertThat(swarm.at(389.999).status("ada").hold()).isEqualTo(Hold.OUTAGE);
    assertThat(swarm.passes(390, 30, 600)).containsExactly("420 nudge ada");
  }

  @Test
  void aStartExpiresAfterADayAndTheCountAnchorsANewOne() {
    ControllerState.Count count =
        Elapsed.advance(Elapsed.begin(Model.EPOCH), 0, Model.EPOCH + 40_000);
    long dayLater = count.observedAt() + 86_400_000;

    assertThat(Elapsed.of(Elapsed.hold(count, dayLater - 1))).isEqualTo(40_000);
    assertThat(Elapsed.hold(count, dayLater).startedAt()).isZero();
    assertThat(Elapsed.advance(count, 0, dayLater))
        .isEqualTo(new ControllerState.Count(2, dayLater - 60_000, dayLater, false));
  }

  @Test
  void aClockSetBackTakesNothingFromTheCount() {
    swarm.passes(0, 60, 60);
    assertThat(swarm.at(-500).pass()).isEmpty();
    assertThat(swarm.status("ada").idleTicks()).isEqualTo(2);
  }
}
