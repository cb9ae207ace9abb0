package dev.rollcall.tools.swarm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FindingsTest {
  private final Model swarm = new Model();
  private final Model.Worker ada = swarm.join("ada");

  @ParameterizedTest
  @CsvSource({"3, 90", "2, 30", "6, 270"})
  void idleWithAClaimIsFoundAtItsSettingWhichMovesNothingElse(int ticks, long second) {
    swarm.thresholds = new Thresholds(ticks, 3);
    ada.claim("r1").finishTurn();
    swarm.pass();
    assertThat(swarm.at(second - 0.001).findings()).isEmpty();
    assertThat(swarm.at(second).findings()).containsExactly("IDLE_WITH_CLAIM");
    assertThat(swarm.passes(60, 60, 1500)).containsExactly("120 nudge ada", "1140 retire ada");
  }

  @Test
  void aPromptIsFoundAtThreeTicksAndAnotherRestartsIt() {
    ada.ask("rm?");
    swarm.pass();
    assertThat(swarm.at(89.999).findings()).isEmpty();
    assertThat(swarm.at(90).findings()).containsExactly("WAITING_ON_INPUT");
    assertThat(swarm.passes(180, 180, 3600)).isEmpty();
    assertThat(swarm.status("ada").inputTicks()).isEqualTo(61);

    ada.ask("push?");
    assertThat(swarm.status("ada").inputTicks()).isEqualTo(1);
    assertThat(swarm.findings()).isEmpty();
    ada.startTurn();
    assertThat(swarm.status("ada").inputTicks()).isZero();
  }

  @Test
  void aBacklogCountsPromptsNotPassesOrTime() {
    ada.ask("a").ask("b");
    swarm.passes(0, 60, 600);
    assertThat(swarm.findings()).doesNotContain("PROMPT_BACKLOG");
    ada.ask("c");
    assertThat(swarm.findings()).containsExactly("PROMPT_BACKLOG");
  }

  @Test
  void slowPassesAreAStreakNotATimer() {
    swarm.slow = true;
    swarm.pass();
    assertThat(swarm.at(500).findings()).isEmpty();
    swarm.pass();
    assertThat(swarm.findings()).containsExactly("LEDGER_SLOW");
    swarm.slow = false;
    swarm.pass();
    assertThat(swarm.findings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "3, a a, false", "3, a a a, true", "3, a a b, false", "3, a a - a, false",
    "3, a a a -, false", "1, a, true", "1, -, false", "4, a a a, false"
  })
  void earlyEndsCountPassesInARowOnOneValue(int setting, String passes, boolean found) {
    swarm.thresholds = new Thresholds(3, setting);
    for (String missing : passes.split(" ")) {
      swarm.missing = missing.equals("-") ? null : missing;
      swarm.pass();
    }
    assertThat(swarm.findings()).isEqualTo(found ? List.of("EARLY_ENDS") : List.of());
  }

  @ParameterizedTest
  @CsvSource({"60, 120", "180, 180", "1, 90"})
  void aBottleneckWakesTheDispatcherOnce(long cadence, long second) {
    swarm.dispatcher = "ada";
    swarm.report("review");
    assertThat(swarm.passes(0, cadence, 600)).containsExactly(second + " dispatch ada");
    swarm.report("Review");
    assertThat(swarm.passes(660, cadence, 1200)).isEmpty();
  }

  @Test
  void anotherBottleneckStartsAgain() {
    swarm.dispatcher = "ada";
    swarm.report("review");
    swarm.at(60).report("ci");
    assertThat(swarm.passes(60, 60, 600)).containsExactly("180 dispatch ada");
  }

  @Test
  void aReportCountsForFifteenMinutes() {
    swarm.dispatcher = "ada";
    swarm.report("review");
    assertThat(swarm.at(900).look().actions()).hasSize(1);
    assertThat(swarm.at(900.001).look().actions()).isEmpty();
    swarm.report("review");
    assertThat(swarm.passes(901, 60, 1200)).containsExactly("1021 dispatch ada");
  }

  @Test
  void aDispatchWaitsForItsDispatcher() {
    swarm.dispatcher = "boss";
    swarm.report("review");
    assertThat(swarm.passes(0, 60, 180)).isEmpty();
    assertThat(swarm.findings()).containsExactly("NO_DISPATCHER");
    swarm.join("boss");
    assertThat(swarm.pass()).containsExactly("dispatch boss");
  }
}
