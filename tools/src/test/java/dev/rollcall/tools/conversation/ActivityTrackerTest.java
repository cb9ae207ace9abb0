package dev.rollcall.tools.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import org.junit.jupiter.api.Test;

class ActivityTrackerTest {
  private final WakePolicy policy = new WakePolicy(20, true);
  private ActivityTracker tracker = new ActivityTracker(false);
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
    assertThat(tracker.current()).isNull();
    assertThat(tracker.works() || tracker.isIdle()).isFalse();
  }

  @Test
  void aScriptsPromptShowsNoOperator() {
    tracker = new ActivityTracker(true);
    assertThat(own(Kind.OPERATOR_PROMPT)).isEqualTo(Activity.turn());
  }

  @Test
  void aTurnThatMailContinuesHasNotFinished() {
    own(Kind.TURN_STARTED);
    policy.news(now);
    assertThat(own(Kind.TURN_FINISHED)).isNull();
    assertThat(tracker.works()).isTrue();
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
    assertThat(tracker.lapse(now + ActivityTracker.BACKGROUND_MS - 1)).isNull();
    assertThat(tracker.lapse(now + ActivityTracker.BACKGROUND_MS)).isEqualTo(Activity.idle());
  }

  @Test
  void aToolCallNeverLapses() {
    own(Kind.TOOL_STARTED);
    assertThat(tracker.lapse(now + 10 * ActivityTracker.BACKGROUND_MS)).isNull();
    assertThat(tracker.works()).isTrue();
  }

  private Activity own(Kind kind) {
    return follow(kind, false);
  }

  private Activity follow(Kind kind, boolean fromSubagent) {
    HostEvent event = new HostEvent(kind, "one", "Bash", fromSubagent);
    policy.follow(event, true, now);
    return tracker.follow(event, policy.turnRuns(), now);
  }
}
