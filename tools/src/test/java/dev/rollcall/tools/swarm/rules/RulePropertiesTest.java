package dev.rollcall.tools.swarm.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Observation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class RulePropertiesTest {
  @Property(tries = 120, seed = "7")
  void atAnySteadyCadenceAnActionComesOnTheFirstPassAtOrAfterItsDeadline(
      @ForAll @IntRange(min = 10, max = 1000) int cadence) {
    Model swarm = new Model();
    swarm.intervalMs = cadence * 1000L;
    swarm.join("idle").finishTurn();
    swarm.join("silent").silentSince = swarm.now;
    swarm.dispatcher = "silent";
    swarm.report("review");
    swarm.quota = 1;
    swarm.open = 1;

    List<String> expected = new ArrayList<>();
    long twoMinutes = firstPass(cadence, 90);
    expected.add(twoMinutes + " nudge idle");
    expected.add(twoMinutes + " launch seat-1");
    expected.add(firstPass(cadence, 570) + " stale_nudge silent");
    expected.add(firstPass(cadence, 1110) + " retire idle");
    if (twoMinutes <= 900) {
      expected.add(twoMinutes + " dispatch silent");
    }
    assertThat(swarm.passes(0, cadence, 1110 + cadence))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  /** Holds of any length come and go second by second, seen by a pass or not. */
  @Property(tries = 120, seed = "11")
  void heldTimeNeverCounts(@ForAll @IntRange(min = 10, max = 400) int cadence, @ForAll long seed) {
    Random random = new Random(seed);
    Model swarm = new Model();
    Model.Worker ada = swarm.join("ada").finishTurn();
    long freeSeconds = 0;
    long ledgerUntil = 0;
    for (long second = 0; !ada.retired; second++) {
      assertThat(second).as("it is retired once the holds are over").isLessThan(6000);
      long now = swarm.at(second).now;
      if (second < 3000 && random.nextInt(200) == 0) {
        long until = now + 1000L * (1 + random.nextInt(300));
        switch (random.nextInt(3)) {
          case 0 -> ada.waitingUntil = until;
          case 1 -> ada.cleanupUntil = until;
          default -> ledgerUntil = until;
        }
      }
      swarm.resumedAt = swarm.held && now >= ledgerUntil ? now : swarm.resumedAt;
      swarm.held = now < ledgerUntil;
      boolean held = swarm.held || now < Math.max(ada.waitingUntil, ada.cleanupUntil);
      if (second % cadence == 0) {
        assertThat(swarm.status("ada").idleTicks()).isLessThanOrEqualTo(ticks(freeSeconds));
        List<String> actions = swarm.pass();
        assertThat(held && !actions.isEmpty()).isFalse();
        assertThat(freeSeconds).isGreaterThanOrEqualTo(ada.retired ? 1110 : 90L * actions.size());
      }
      freeSeconds += held ? 0 : 1;
    }
  }

  @Property(tries = 40, seed = "13")
  void noWorkingAgentIsEndedAndNoLaunchPassesTheQuota(@ForAll long seed) {
    Random random = new Random(seed);
    Model swarm = new Model();
    int launches = 0;
    for (int pass = 0; pass < 150; pass++) {
      swarm.now += 1000L * random.nextInt(400);
      swarm.quota = random.nextInt(8) == 0 ? random.nextInt(6) : Math.max(1, swarm.quota);
      swarm.open = random.nextInt(6);
      swarm.agents.values().forEach(agent -> stir(agent, random));
      Map<String, Observation> before = new HashMap<>();
      swarm.agents.forEach((name, agent) -> before.put(name, agent.observed()));

      for (Decision.Step step : swarm.act().actions()) {
        Observation agent = before.get(step.agent());
        switch (step.action()) {
          case RETIRE, NUDGE -> assertThat(agent.turns().idle()).isTrue();
          case STOP -> assertThat(agent.turns().idle() && agent.claims().isEmpty()).isTrue();
          default -> {
            launches++;
            assertThat(swarm.processes.size()).isLessThanOrEqualTo(swarm.quota);
          }
        }
      }
    }
    assertThat(launches).isPositive();
  }

  private static void stir(Model.Worker agent, Random random) {
    switch (agent.retired ? -1 : random.nextInt(12)) {
      case 0 -> agent.startTurn();
      case 1 -> agent.claim("request");
      case 2 -> agent.ask("may I?");
      case 3, 4 -> agent.finishTurn();
      case 5 -> agent.claims.clear();
      default -> {}
    }
  }

  private static int ticks(long seconds) {
    return (int) (seconds + 30) / 60 + 1;
  }

  private static long firstPass(long cadence, long deadline) {
    return (deadline + cadence - 1) / cadence * cadence;
  }
}
