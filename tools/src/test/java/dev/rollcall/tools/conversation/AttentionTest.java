package dev.rollcall.tools.conversation;

import static dev.rollcall.tools.conversation.Attention.BURST_MS;
import static dev.rollcall.tools.conversation.Attention.QUIET_MS;
import static dev.rollcall.tools.conversation.Attention.UNHEARD_MS;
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

class AttentionTest {
  private static final int BUDGET = 3;

  private Attention attention = new Attention(BUDGET, true);

  @Test
  void aBurstMakesOneWakeOnceItPauses() {
    attention.news(0);
    attention.news(100);
    assertThat(attention.wakeIsDue(0, 100 + QUIET_MS - 1)).isFalse();
    assertThat(attention.wakeIsDue(0, 100 + QUIET_MS)).isTrue();

    attention.wake(400);
    attention.news(450);
    assertThat(attention.wakeIsDue(0, 5000)).isFalse();
    follow(TURN_STARTED);
    assertThat(follow(TOOL_FINISHED)).isNull();
    assertThat(follow(TURN_FINISHED)).isNull();
    assertThat(attention.wakeIsDue(0, 5000)).isFalse();
  }

  @Test
  void aBurstThatNeverPausesStillWakes() {
    attention.news(0);
    attention.news(BURST_MS - 1);
    assertThat(attention.wakeIsDue(0, BURST_MS - 1)).isFalse();
    assertThat(attention.wakeIsDue(0, BURST_MS)).isTrue();
  }

  @Test
  void aBusyAgentIsToldAtItsNextHookAndAgainOnlyAfterItLooked() {
    attention.follow(new HostEvent(OPERATOR_PROMPT, "c"), false, 0);
    attention.news(0);
    assertThat(attention.wakeIsDue(0, 5000)).isFalse();
    assertThat(follow(TOOL_FINISHED)).contains("receive_messages");
    attention.news(1);
    assertThat(follow(TOOL_FINISHED)).isNull();
    attention.looking();
    attention.news(2);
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
    attention.news(0);
    assertThat(attention.follow(new HostEvent(TOOL_FINISHED, "c", "", true), true, 0)).isNull();
    assertThat(attention.wakeIsDue(0, 5000)).isTrue();
  }

  @Test
  void mailInTheLastStepContinuesTheTurnOrElseWakes() {
    follow(TURN_STARTED);
    attention.news(0);
    assertThat(follow(TURN_FINISHED)).isNotNull();
    assertThat(attention.turnRuns()).isTrue();

    attention = new Attention(BUDGET, false);
    follow(TURN_STARTED);
    attention.news(0);
    assertThat(follow(TURN_FINISHED)).isNull();
    assertThat(attention.wakeIsDue(0, 5000)).isTrue();
  }

  @Test
  void aWakersDelayRunsFromTheNewsOrTheEndOfTheTurn() {
    follow(TURN_STARTED);
    attention.news(0);
    attention.follow(new HostEvent(TURN_ABORTED, "c"), true, 10_000);
    assertThat(attention.wakeIsDue(63_000, 72_999)).isFalse();
    assertThat(attention.wakeIsDue(63_000, 73_000)).isTrue();
  }

  @Test
  void aFailedWakeIsTriedAgainButAnUnheardOneIsNot() {
    attention.news(0);
    attention.wake(1000);
    attention.wakeFailed(1000);
    assertThat(attention.wakeIsDue(0, 999 + UNHEARD_MS)).isFalse();
    assertThat(attention.wakeIsDue(0, 1000 + UNHEARD_MS)).isTrue();

    attention.wake(100_000);
    assertThat(attention.wakeWentUnheard(99_999 + UNHEARD_MS)).isFalse();
    assertThat(attention.wakeWentUnheard(100_000 + UNHEARD_MS)).isTrue();
    assertThat(attention.wakeIsDue(0, 200_000)).isFalse();
    attention.news(200_000);
    assertThat(attention.wakeIsDue(0, 300_000)).isTrue();
  }

  @Test
  void nothingButThePersonsPromptFillsTheBudget() {
    Random random = new Random(5);
    List<Kind> kinds = Arrays.stream(Kind.values()).filter(k -> k != OPERATOR_PROMPT).toList();
    int notices = 0;
    int words = 0;
    for (long now = 0; now < 100_000_000; now += random.nextInt(100_000)) {
      if (attention.wakeIsDue(0, now)) {
        attention.wake(now);
        notices++;
      }
      if (random.nextBoolean()) {
        attention.looking();
      }
      attention.news(now);
      notices += follow(kinds.get(random.nextInt(kinds.size()))) == null ? 0 : 1;
      words += attention.wordForPerson() == null ? 0 : 1;
    }
    assertThat(notices).isEqualTo(BUDGET);
    assertThat(words).isOne();

    assertThat(follow(OPERATOR_PROMPT)).isNotNull();
    assertThat(attention.hasBudget()).isTrue();
  }

  private String follow(Kind kind) {
    return attention.follow(new HostEvent(kind, "c"), true, 0);
  }
}
