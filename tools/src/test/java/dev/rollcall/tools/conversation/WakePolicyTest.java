package dev.rollcall.tools.conversation;

import static dev.rollcall.tools.conversation.WakePolicy.BURST_MS;
import static dev.rollcall.tools.conversation.WakePolicy.QUIET_MS;
import static dev.rollcall.tools.conversation.WakePolicy.UNHEARD_MS;
import static dev.rollcall.tools.hosts.common.HostEvent.Kind.OPERATOR_PROMPT;
import static dev.rollcall.tools.hosts.common.HostEvent.Kind.TOOL_FINISHED;
import static dev.rollcall.tools.hosts.common.HostEvent.Kind.TURN_ABORTED;
import static dev.rollcall.tools.hosts.common.HostEvent.Kind.TURN_FINISHED;
import static dev.rollcall.tools.hosts.common.HostEvent.Kind.TURN_STARTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WakePolicyTest {
  private static final int BUDGET = 3;

  private WakePolicy policy = new WakePolicy(BUDGET, true);

  @Test
  void aBurstMakesOneWakeOnceItPauses() {
    policy.news(0);
    policy.news(100);
    assertThat(policy.wakeIsDue(0, 100 + QUIET_MS - 1)).isFalse();
    assertThat(policy.wakeIsDue(0, 100 + QUIET_MS)).isTrue();

    policy.wake(400);
    policy.news(450);
    assertThat(policy.wakeIsDue(0, 5000)).isFalse();
    follow(TURN_STARTED);
    assertThat(follow(TOOL_FINISHED)).isNull();
    assertThat(follow(TURN_FINISHED)).isNull();
    assertThat(policy.wakeIsDue(0, 5000)).isFalse();
  }

  @Test
  void aBurstThatNeverPausesStillWakes() {
    policy.news(0);
    policy.news(BURST_MS - 1);
    assertThat(policy.wakeIsDue(0, BURST_MS - 1)).isFalse();
    assertThat(policy.wakeIsDue(0, BURST_MS)).isTrue();
  }

  @Test
  void aBusyAgentIsToldAtItsNextHookAndAgainOnlyAfterItLooked() {
    policy.follow(new HostEvent(OPERATOR_PROMPT, "c"), false, 0);
    policy.news(0);
    assertThat(policy.wakeIsDue(0, 5000)).isFalse();
    assertThat(follow(TOOL_FINISHED)).contains("receive_messages");
    policy.news(1);
    assertThat(follow(TOOL_FINISHED)).isNull();
    policy.looking();
    policy.news(2);
    assertThat(follow(TOOL_FINISHED)).isNotNull();
  }

  @Test
  void aNoticeThatTheHostMissedIsGivenAgain() {
    assertThat(follow(OPERATOR_PROMPT)).isNotNull();
    follow(Kind.NOTICE_MISSED);
    assertThat(follow(TOOL_FINISHED)).isNotNull();
  }

  @Test
  void aSubagentIsToldNothing() {
    policy.news(0);
    assertThat(policy.follow(new HostEvent(TOOL_FINISHED, "c", "", true), true, 0)).isNull();
    assertThat(policy.wakeIsDue(0, 5000)).isTrue();
  }

  @Test
  void mailInTheLastStepContinuesTheTurnOrElseWakes() {
    follow(TURN_STARTED);
    policy.news(0);
    assertThat(follow(TURN_FINISHED)).isNotNull();
    assertThat(policy.turnRuns()).isTrue();

    policy = new WakePolicy(BUDGET, false);
    follow(TURN_STARTED);
    policy.news(0);
    assertThat(follow(TURN_FINISHED)).isNull();
    assertThat(policy.wakeIsDue(0, 5000)).isTrue();
  }

  @Test
  void aWakersDelayRunsFromTheNewsOrTheEndOfTheTurn() {
    follow(TURN_STARTED);
    policy.news(0);
    policy.follow(new HostEvent(TURN_ABORTED, "c"), true, 10_000);
    assertThat(policy.wakeIsDue(63_000, 72_999)).isFalse();
    assertThat(policy.wakeIsDue(63_000, 73_000)).isTrue();
  }

  @Test
  void aFailedWakeIsTriedAgainButAnUnheardOneIsNot() {
    policy.news(0);
    policy.wake(1000);
    policy.wakeFailed(1000);
    assertThat(policy.wakeIsDue(0, 999 + UNHEARD_MS)).isFalse();
    assertThat(policy.wakeIsDue(0, 1000 + UNHEARD_MS)).isTrue();

    policy.wake(100_000);
    assertThat(policy.wakeWentUnheard(99_999 + UNHEARD_MS)).isFalse();
    assertThat(policy.wakeWentUnheard(100_000 + UNHEARD_MS)).isTrue();
    assertThat(policy.wakeIsDue(0, 200_000)).isFalse();
    policy.news(200_000);
    assertThat(policy.wakeIsDue(0, 300_000)).isTrue();
  }

  @Test
  void nothingButThePersonsPromptFillsTheBudget() {
    Random random = new Random(5);
    List<Kind> kinds = Arrays.stream(Kind.values()).filter(k -> k != OPERATOR_PROMPT).toList();
    int notices = 0;
    int words = 0;
    for (long now = 0; now < 100_000_000; now += random.nextInt(100_000)) {
      if (policy.wakeIsDue(0, now)) {
        policy.wake(now);
        notices++;
      }
      if (random.nextBoolean()) {
        policy.looking();
      }
      policy.news(now);
      notices += follow(kinds.get(random.nextInt(kinds.size()))) == null ? 0 : 1;
      words += policy.wordForPerson() == null ? 0 : 1;
    }
    assertThat(notices).isEqualTo(BUDGET);
    assertThat(words).isOne();

    assertThat(follow(OPERATOR_PROMPT)).isNotNull();
    assertThat(policy.hasBudget()).isTrue();
  }

  private String follow(Kind kind) {
    return policy.follow(new HostEvent(kind, "c"), true, 0);
  }
}
