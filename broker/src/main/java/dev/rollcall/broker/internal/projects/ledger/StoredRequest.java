package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.WorkRequest.State;
import org.jspecify.annotations.Nullable;

/**
 * All that the rules know of a request. Its text and result are not among it.
 *
 * @param author the mailbox of the agent that posted it, or as {@link Actor#mailbox}
 * @param member the identity that owns that agent
 * @param signer the device that signed it
 * @param holder the mailbox of the agent that holds or completed it
 * @param openUntil when it expires if it is open
 * @param bytes what it counts against the quota
 */
public record StoredRequest(
    String project,
    String id,
    State state,
    String target,
    String author,
    String authorName,
    Pubkey member,
    Pubkey signer,
    @Nullable String holder,
    @Nullable String holderName,
    long openUntil,
    long due,
    long attempt,
    long bytes) {
  boolean isWith(StoredAgent agent) {
    return agent.mailbox().equals(holder);
  }

  /** Its state, for a refusal. */
  String describe() {
    return switch (state) {
      case BLOCKED -> "It waits for the requests that it comes after.";
      case OPEN -> "It is open.";
      case CLAIMED -> holderName + " holds it.";
      case DONE, FAILED ->
          holderName == null ? "It was given up." : holderName + " has finished it.";
      case CANCELLED -> "It was cancelled.";
      case EXPIRED -> "It has expired.";
    };
  }
}
