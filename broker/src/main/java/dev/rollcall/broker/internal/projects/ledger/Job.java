package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.projects.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * A stored request: what members see of it, and the keys that the rules need.
 *
 * @param author the mailbox of the agent that posted it
 * @param holder the mailbox of the agent that holds or completed it
 * @param openedSeq the event at which it last opened
 */
public record Job(
    String project, WorkRequest request, String author, @Nullable String holder, long openedSeq) {
  public String id() {
    return request.id();
  }

  public WorkRequest.State state() {
    return request.state();
  }

  boolean isWith(Agent agent) {
    return agent.mailbox().equals(holder);
  }
}
