package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.regex.Pattern;

/**
 * The answer to joining.
 *
 * @param handle a secret: whoever has it acts as the agent
 * @param address the agent's own mailbox
 */
public record Joined(
    String project, String name, String handle, Address address, String projectId) {
  /** The names become paths and file names, so a broker's word for them is checked. */
  public Joined {
    project = ProjectNames.project(project);
    name = ProjectNames.agent(name);
  }

  /** How every handle starts, which tells it from a login. */
  public static final String HANDLE_PREFIX = "rch_";

  /** The member of a {@code HANDLE_EXPIRED} problem which says that the agent did not leave. */
  public static final String LAPSED = "lapsed";

  /** The member of a refused join's problem which says that no code host was shown the token. */
  public static final String TOKEN_UNUSED = "token_unused";

  /**
   * The member of a refused join's problem which says that only the joiner's consent is lacking.
   */
  public static final String NOT_ACCEPTED = "not_accepted";

  /** Whether a handle failed only because its lease ran out, so that it can be resumed. */
  public static boolean hasLapsed(RollcallException failure) {
    return failure.code() == ErrorCode.HANDLE_EXPIRED && failure.extras().containsKey(LAPSED);
  }

  /** Whether a failure says that the handle no longer stands for its agent. */
  public static boolean hasEnded(RollcallException failure) {
    return switch (failure.code()) {
      case HANDLE_EXPIRED, HANDLE_REPLACED, HANDLE_RETIRED, ACCESS_REVOKED -> true;
      default -> false;
    };
  }

  /** Refuses any address but the agent's own: a session's would hand its mail to the agent. */
  public void requireMailboxOf(Pubkey owner) {
    if (!address.pubkey().equals(owner)
        || !address
            .sessionId()
            .matches(Pattern.quote(project + "." + name + ".") + "[0-9a-f]{6,}")) {
      throw ErrorCode.RELAY_REFUSED.because(
          "The broker gave " + this + " a mailbox that is not its own, so it was not joined.");
    }
  }

  @Override
  public String toString() {
    return project + "/" + name;
  }
}
