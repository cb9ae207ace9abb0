package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Joined;

/** The secret that a session shows to act as an agent. Only its hash is stored. */
public record Handle(String secret) {
  /** Whether a handle holds, or else how it ended. */
  public enum State {
    ONLINE,
    LAPSED,
    LEFT,
    REPLACED,
    RETIRED,
    /** It was a seat's, whose process ended by itself. */
    EXITED,
    /** Its member is out for want of access, and the handle holds again if they return. */
    SUSPENDED,
    REVOKED,
    TOKEN_ENDED;

    /** Whether a swarm's controller or admin ended it. */
    public boolean isDismissed() {
      return this == RETIRED || this == EXITED;
    }

    /** What the handle's bearer is told, and what to do next. */
    RollcallException refusal(String project, String agent) {
      String who = project + "/" + agent;
      String join = "`rollcall join " + project + " --name " + agent + "`";
      return switch (this) {
        case ONLINE -> throw new IllegalStateException("The handle holds");
        case LAPSED ->
            ErrorCode.HANDLE_EXPIRED
                .because(
                    who
                        + " was not seen for over 30 minutes, and went offline. Join again with "
                        + join
                        + ": its card and mail are kept.")
                .with(Joined.LAPSED, true);
        case LEFT ->
            ErrorCode.HANDLE_EXPIRED.because(who + " has left. Join again with " + join + ".");
        case TOKEN_ENDED ->
            ErrorCode.HANDLE_EXPIRED.because(
                "This handle of "
                    + who
                    + " ended with the access token that it joined under. Once this home is let in, join again with "
                    + join
                    + ".");
        case REPLACED ->
            ErrorCode.HANDLE_REPLACED.because(
                "Another session has joined as "
                    + who
                    + ", and acts for it now. Stop its work here, or join under another name.");
        case RETIRED ->
            ErrorCode.HANDLE_RETIRED.because(
                "The swarm's controller retired "
                    + who
                    + ", and its claims went back to the pool. Stop its work here.");
        case EXITED ->
            ErrorCode.HANDLE_RETIRED.because(
                "The process of the seat "
                    + who
                    + " has ended, and its claims went back to the pool. Stop its work here.");
        case SUSPENDED, REVOKED ->
            ErrorCode.ACCESS_REVOKED.because(
                "This handle of "
                    + who
                    + " ended when its member was removed, or its device revoked. A member can join again with "
                    + join
                    + ".");
      };
    }
  }

  public static Handle generate() {
    return new Handle(Joined.HANDLE_PREFIX + Hex.random(24));
  }

  public String hash() {
    return Hex.sha256(secret);
  }

  @Override
  public String toString() {
    return "a handle";
  }
}
