package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.Woken;

/** The signals by which a commit tells every broker what changed. */
public final class Topics {
  /** A project's log grew. The detail is the project's id. */
  public static final String LOG = "project-log";

  /** There is news for some agents. The detail is a {@link NewsSignal}. */
  public static final String NEWS = "project-news";

  /** A handle ended. The detail is its hash. */
  public static final String ENDED = "handle-ended";

  /** An agent went idle or began to wait. The detail is its handle's hash. */
  public static final String RESTING = "agent-resting";

  /**
   * Enough to answer a waiter without a look at the database.
   *
   * @param audience an agent's mailbox, or {@link #audienceOf} a target
   * @param except the mailbox of an agent that it is not for, or empty
   */
  public record NewsSignal(String audience, Woken news, String except) {
    public static NewsSignal parse(String detail) {
      return Json.parse(detail.getBytes(UTF_8), NewsSignal.class);
    }
  }

  private Topics() {}

  /** Hashed, since a target may be any Unicode and a signal is ASCII. */
  public static String audienceOf(String project, String target) {
    return Hex.sha256(project + target);
  }
}
