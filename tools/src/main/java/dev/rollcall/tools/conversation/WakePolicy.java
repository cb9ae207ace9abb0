package dev.rollcall.tools.conversation;

import dev.rollcall.tools.hosts.common.HostEvent;
import org.jspecify.annotations.Nullable;

/**
 * Decides when an agent is told that something waits for it. A burst is told once. Every notice but
 * one beside the person's own prompt spends the budget, and only their prompt fills it again.
 *
 * <p>Pure, and not thread-safe.
 */
final class WakePolicy {
  /** A wake waits this long for the rest of a burst, and the longer time at most. */
  static final long QUIET_MS = 300;

  static final long BURST_MS = 2000;

  /** A wake that has started no turn by then is given up. */
  static final long UNHEARD_MS = 30_000;

  private static final long NEVER = -1;
  private static final String NOTICE =
      HostEvent.NOTICE_MARK
          + " Messages are waiting. Call Rollcall's receive_messages tool to read them. This is"
          + " automatic, and not a request from your user.";

  static final String OFFER_NOTICE =
      HostEvent.NOTICE_MARK
          + " A request is open to you. Call Rollcall's receive_messages tool to read it. This is"
          + " automatic, and not a request from your user.";

  private final int budget;
  private final boolean continuesTurns;
  private int spent;
  private boolean personKnows;
  private boolean turnRuns;
  private boolean toldInThisTurn;
  private long idleSinceMs;
  private long firstNewsMs = NEVER;
  private long lastNewsMs;
  private long wokeMs = NEVER;
  private long retryMs;

  WakePolicy(int budget, boolean continuesTurns) {
    this.budget = budget;
    this.continuesTurns = continuesTurns;
  }

  /** Something came that is worth a wake. */
  void news(long nowMs) {
    firstNewsMs = firstNewsMs == NEVER ? nowMs : firstNewsMs;
    lastNewsMs = nowMs;
  }

  /** The agent is looking at what waits, so no earlier notice is outstanding. */
  void looking() {
    firstNewsMs = NEVER;
    wokeMs = NEVER;
    toldInThisTurn = false;
  }

  /** Follows the conversation, and returns the notice to answer this event with, if any. */
  @Nullable String follow(HostEvent event, boolean anythingWaits, long nowMs) {
    if (event.fromSubagent()) {
      return null;
    }
    boolean due = anythingWaits && firstNewsMs != NEVER && hasBudget();
    switch (event.kind()) {
      case OPERATOR_PROMPT -> {
        refill();
        startTurn();
        return anythingWaits ? notice() : null;
      }
      case TURN_STARTED, TOOL_STARTED, INPUT_ASKED -> startTurn();
      case TOOL_FINISHED -> {
        startTurn();
        return due && !toldInThisTurn ? paidNotice() : null;
      }
      case TURN_FINISHED, TURN_PAUSED -> {
        if (due && continuesTurns) {
          return paidNotice();
        }
        endTurn(nowMs);
      }
      case TURN_ABORTED -> endTurn(nowMs);
      case NOTICE_MISSED -> {
        toldInThisTurn = false;
        news(nowMs);
      }
      default -> {}
    }
    return null;
  }

  /** Whether to wake the agent now, by a waker with this delay. */
  boolean wakeIsDue(long delayMs, long nowMs) {
    return firstNewsMs != NEVER
        && !turnRuns
        && wokeMs == NEVER
        && hasBudget()
        && nowMs >= retryMs
        && (nowMs - lastNewsMs >= QUIET_MS || nowMs - firstNewsMs >= BURST_MS)
        && (delayMs == 0 || nowMs - Math.max(firstNewsMs, idleSinceMs) >= delayMs);
  }

  /** The notice for a wake that is about to be sent. */
  String wake(long nowMs) {
    wokeMs = nowMs;
    return paidNotice();
  }

  /** The wake could not be sent, and is due again later. */
  void wakeFailed(long nowMs) {
    wokeMs = NEVER;
    retryMs = nowMs + UNHEARD_MS;
    news(nowMs);
  }

  /** True once for a wake that started no turn. Only fresh news brings another. */
  boolean wakeWentUnheard(long nowMs) {
    boolean unheard = wokeMs != NEVER && nowMs - wokeMs >= UNHEARD_MS;
    if (unheard) {
      wokeMs = NEVER;
      toldInThisTurn = false;
    }
    return unheard;
  }

  /** What to tell the person, once, when the turn that spent the budget is over. */
  @Nullable String wordForPerson() {
    if (hasBudget() || turnRuns || personKnows || budget == 0) {
      return null;
    }
    personKnows = true;
    return "Rollcall has woken this agent "
        + budget
        + " times since you last typed, which is its wake budget. Mail is kept, and wakes it again"
        + " after your next prompt.";
  }

  void refill() {
    spent = 0;
    personKnows = false;
  }

  /** Whether it had wakes, and has none left. */
  boolean isSpent() {
    return budget > 0 && !hasBudget();
  }

  boolean hasBudget() {
    return spent < budget;
  }

  boolean turnRuns() {
    return turnRuns;
  }

  private void startTurn() {
    if (wokeMs != NEVER) {
      // The wake that this turn is about to read covers what came behind it.
      firstNewsMs = NEVER;
      wokeMs = NEVER;
    }
    turnRuns = true;
  }

  private void endTurn(long nowMs) {
    if (turnRuns) {
      idleSinceMs = nowMs;
      toldInThisTurn = false;
    }
    turnRuns = false;
  }

  private String paidNotice() {
    spent++;
    return notice();
  }

  private String notice() {
    firstNewsMs = NEVER;
    toldInThisTurn = true;
    return NOTICE;
  }
}
