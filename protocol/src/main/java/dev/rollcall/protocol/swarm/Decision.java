package dev.rollcall.protocol.swarm;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a pass decided. The broker takes all of it in one commit, or none if the fence is old.
 *
 * @param hung the requests that seats were found hung on in this pass, once for each seat
 * @param status how the swarm stands once this is carried out
 */
public record Decision(
    long fence,
    List<Step> actions,
    List<Ending> endings,
    List<String> hung,
    ControllerState memory,
    SwarmStatus status) {
  public Decision {
    actions = List.copyOf(actions);
    endings = List.copyOf(endings);
    hung = hung == null ? List.of() : List.copyOf(hung);
    Objects.requireNonNull(memory, "memory is missing");
    Objects.requireNonNull(status, "status is missing");
  }

  public Decision with(SwarmStatus other) {
    return new Decision(fence, actions, endings, hung, memory, other);
  }

  public enum Kind {
    NUDGE,
    STALE_NUDGE,
    RETIRE,
    DISPATCH,
    LAUNCH,
    STOP
  }

  /** One action on one agent. */
  public record Step(Kind action, String agent, String reason) {
    /** How much of the reason its agent is told. */
    public static final int TOLD_CHARACTERS = 400;

    public Step {
      Objects.requireNonNull(action, "action is missing");
      Objects.requireNonNull(agent, "agent is missing");
      Objects.requireNonNull(reason, "reason is missing");
    }

    /** Its type in the project's log, and that of the notice if its agent is told. */
    public String type() {
      return "swarm_" + action.name().toLowerCase(Locale.ROOT);
    }

    public boolean endsAgent() {
      return action == Kind.RETIRE || action == Kind.STOP;
    }
  }

  /**
   * A handle to end, unless its agent has stirred since it was observed.
   *
   * @param mark the {@link Observation#mark} that must still hold; none if its process is gone
   * @param costs the requests that have hereby cost a seat
   */
  public record Ending(String agent, long joinedAt, @Nullable String mark, List<String> costs) {
    public Ending {
      Objects.requireNonNull(agent, "agent is missing");
      costs = List.copyOf(costs);
    }

    public boolean appliesTo(Observation now) {
      return now.joinedAt() == joinedAt && (mark == null || mark.equals(now.mark()));
    }
  }

  /** The broker's answer: the agents that it did not end after all. */
  public record Outcome(List<String> spared) {}
}
