package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.WorkRequest.State;
import org.jspecify.annotations.Nullable;

/**
 * All that the rules know of a request. Its text and result are not among it.
 *
 * @param author the mailbox of the agent that posted it
 * @param member the identity that owns that agent
 * @param signer the device that signed it
 * @param holder the mailbox of the agent that holds or completed it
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
    long expires,
    long bytes) {
  boolean isWith(StoredAgent agent) {
    return agent.mailbox().equals(holder);
  }
}
