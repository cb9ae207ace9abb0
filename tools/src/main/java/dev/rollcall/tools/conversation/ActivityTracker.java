package dev.rollcall.tools.conversation;

import dev.rollcall.protocol.swarm.Activity;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whether an agent works, as its project should hear it. In doubt it is not idle, since an idle
 * agent may be retired.
 *
 * <p>Pure, and not thread-safe.
 */
final class ActivityTracker {
  /** A background task may be a long build, or a server that nobody waits for. */
  static final long BACKGROUND_MS = 2 * 3_600_000;

  /** Someone who sits at the host has answered a prompt by then. */
  static final long UNANSWERED_MS = 60_000;

  private enum State {
    /** No hook has spoken, and perhaps none ever will. */
    UNKNOWN,
    TURN,
    ASKING,
    BACKGROUND,
    IDLE
  }

  private final boolean scripted;
  private State state = State.UNKNOWN;
  private String subject = "";
  private long backgroundSinceMs;
  private long askedMs;

  /** A scripted host's prompts show no operator. */
  ActivityTracker(boolean scripted) {
    this.scripted = scripted;
  }

  /**
   * Follows the conversation, and returns what to report if the event changed anything.
   *
   * @param turnRuns whether the agent's own turn runs after this event
   */
  @Nullable Activity follow(HostEvent event, boolean turnRuns, long nowMs) {
    Kind kind = event.kind();
    if (kind == Kind.OPERATOR_PROMPT && !event.fromSubagent() && !scripted) {
      state = State.TURN;
      return Activity.operatorPrompt();
    }
    Activity before = current();
    if (kind == Kind.INPUT_ASKED) {
      askedMs = state == State.ASKING ? askedMs : nowMs;
      state = State.ASKING;
      subject = event.detail();
    } else if (event.fromSubagent()) {
      followSubagent(turnRuns, nowMs);
    } else if (kind == Kind.OPENED) {
      state = state == State.UNKNOWN ? State.IDLE : state;
    } else if (kind != Kind.OTHER && kind != Kind.NOTICE_MISSED) {
      followTurn(kind, turnRuns, nowMs);
    }
    return Objects.equals(before, current()) ? null : current();
  }

  /** Returns what to report if time alone has changed anything. */
  @Nullable Activity lapse(long nowMs) {
    if (state != State.BACKGROUND || nowMs - backgroundSinceMs < BACKGROUND_MS) {
      return null;
    }
    state = State.IDLE;
    return current();
  }

  @Nullable Activity current() {
    return switch (state) {
      case UNKNOWN -> null;
      case TURN, BACKGROUND -> Activity.turn();
      // Members can read it, so it names the tool and not what the tool was given.
      case ASKING ->
          Activity.input(subject.isBlank() ? "A question" : "May it use " + subject + "?");
      case IDLE -> Activity.idle();
    };
  }

  /** What the host has been asking for so long that nobody seems to be there. */
  @Nullable String unanswered(long nowMs) {
    Activity asking = state == State.ASKING && nowMs - askedMs >= UNANSWERED_MS ? current() : null;
    return asking == null ? null : asking.prompt();
  }

  boolean works() {
    return state != State.UNKNOWN && state != State.IDLE;
  }

  boolean isIdle() {
    return state == State.IDLE;
  }

  private void followTurn(Kind kind, boolean turnRuns, long nowMs) {
    if (turnRuns) {
      state = State.TURN;
    } else if (kind == Kind.TURN_PAUSED || (state == State.ASKING && !kind.endsTurn())) {
      workInBackground(nowMs);
    } else if (kind == Kind.TURN_FINISHED || (kind.endsTurn() && state != State.BACKGROUND)) {
      state = State.IDLE;
    }
  }

  private void followSubagent(boolean turnRuns, long nowMs) {
    if (turnRuns) {
      state = State.TURN;
    } else if (works()) {
      workInBackground(nowMs);
    }
  }

  private void workInBackground(long nowMs) {
    state = State.BACKGROUND;
    backgroundSinceMs = nowMs;
  }
}
