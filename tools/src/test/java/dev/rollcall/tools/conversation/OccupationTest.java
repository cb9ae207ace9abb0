package dev.rollcall.tools.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import org.junit.jupiter.api.Test;

class OccupationTest {
  private final Attention attention = new Attention(20, true);
  private Occupation occupation = new Occupation(false);
  private long now = 1000;

  @Test
  void eachChangeIsReportedOnce() {
    assertThat(own(Kind.OPENED)).isEqualTo(Activity.idle());
    assertThat(own(Kind.OPERATOR_PROMPT)).isEqualTo(Activity.operatorPrompt());
    assertThat(own(Kind.TOOL_STARTED)).isNull();
    assertThat(follow(Kind.INPUT_ASKED, false)).isEqualTo(Activity.input("May it use Bash?"));
    assertThat(own(Kind.OTHER)).isNull();
    assertThat(own(Kind.INPUT_GIVEN)).isEqualTo(Activity.turn());
    assertThat(own(Kind.OPENED)).as("a compaction").isNull();
    assertThat(own(Kind.TURN_FINISHED)).isEqualTo(Activity.idle());
    assertThat(own(Kind.TURN_STARTED)).isEqualTo(Activity.turn());
    assertThat(own(Kind.TURN_ABORTED)).isEqualTo(Activity.idle());
  }

  @Test
  void withoutHooksItIsNeitherIdleNorWorking() {
    assertThat(occupation.current()).isNull();
    assertThat(occupation.works() || occupation.isIdle()).isFalse();
  }

  @Test
  void aScriptsPromptShowsNoOperator() {
    occupation = new Occupation(true);
    assertThat(own(Kind.OPERATOR_PROMPT)).isEqualTo(Activity.turn());
  }

  @Test
  void aTurnThatMailContinuesHasNotFinished() {
    own(Kind.TURN_STARTED);
    attention.news(now);
    assertThat(own(Kind.TURN_FINISHED)).isNull();
    assertThat(occupation.works()).isTrue();
  }

  @Test
  void aSubagentCanAskButNeitherStartsNorEndsATurn() {
    own(Kind.TURN_STARTED);
    assertThat(follow(Kind.TURN_FINISHED, true)).isNull();
    assertThat(follow(Kind.OPERATOR_PROMPT, true)).isNull();
    assertThat(follow(Kind.INPUT_ASKED, true)).isEqualTo(Activity.input("May it use Bash?"));
    assertThat(follow(Kind.TOOL_FINISHED, true)).isEqualTo(Activity.turn());
    own(Kind.TURN_FINISHED);
    assertThat(follow(Kind.TOOL_STARTED, true)).isNull();
  }

  @Test
  void backgroundWorkCountsForTwoHoursFromItsLastSign() {
    own(Kind.TURN_STARTED);
    assertThat(own(Kind.TURN_PAUSED)).isNull();
    assertThat(own(Kind.TURN_ABORTED)).as("the host's word that nobody types").isNull();
    now += 60_000;
    follow(Kind.TOOL_FINISHED, true);
    assertThat(occupation.lapse(now + Occupation.BACKGROUND_MS - 1)).isNull();
    assertThat(occupation.lapse(now + Occupation.BACKGROUND_MS)).isEqualTo(Activity.idle());
  }

  @Test
  void aToolCallNeverLapses() {
    own(Kind.TOOL_STARTED);
    assertThat(occupation.lapse(now + 10 * Occupation.BACKGROUND_MS)).isNull();
    assertThat(occupation.works()).isTrue();
  }

  private Activity own(Kind kind) {
    return follow(kind, false);
  }

  private Activity follow(Kind kind, boolean fromSubagent) {
    HostEvent event = new HostEvent(kind, "one", "Bash", fromSubagent);
    attention.follow(event, true, now);
    return occupation.follow(event, attention.turnRuns(), now);
  }
}
