package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored agent. Times that never came are 0.
 *
 * @param mailbox the session id of its address, which is also its key in the tables
 * @param project the project's id
 * @param serves the member whose swarm its owner is the bot of
 * @param handle the hash of its latest handle
 * @param session the session that got that handle
 * @param device its owner's, on which that session runs
 * @param silent whether the authors of what it holds were told that it is not heard from
 * @param declaredUntil the end of the wait or clean-up that it declared
 * @param prompt what its host is asking a person, as the project stores texts
 * @param toldSeq the event up to which it has been offered requests
 */
public record StoredAgent(
    String mailbox,
    String project,
    String name,
    Pubkey owner,
    String ownerName,
    @Nullable String serves,
    String handle,
    Handle.State handleState,
    String session,
    Pubkey device,
    boolean managed,
    long joinedAt,
    long seenAt,
    Turns turns,
    boolean silent,
    long declaredUntil,
    @Nullable String prompt,
    long toldSeq,
    List<String> caps,
    String card) {

  /**
   * How it has alternated between work and rest under this handle.
   *
   * @param idle whether its host said idle, and it has done no work since
   * @param waitingUntil when its wait ends unless it is renewed; 0 once it has worked again
   * @param count how often it went from rest to work, last at {@code startedAt}
   * @param finishedAt when it last went to rest
   * @param workedAt when it last claimed or completed a request
   */
  public record Turns(
      boolean idle, long waitingUntil, long count, long startedAt, long finishedAt, long workedAt) {
    public boolean isWaiting(long now) {
      return now < waitingUntil;
    }

    /** Whether its next work starts a turn. */
    boolean isResting() {
      return idle || waitingUntil != 0;
    }
  }

  public boolean isOnline() {
    return handleState == Handle.State.ONLINE;
  }

  /** Whether its handle holds, or failed only because its lease ran out. */
  boolean mayResume() {
    return isOnline() || handleState == Handle.State.LAPSED;
  }

  public AgentInfo.State state(long now) {
    if (!isOnline()) {
      return AgentInfo.State.OFFLINE;
    }
    boolean idle = turns.idle() || turns.isWaiting(now) || now - seenAt >= ProjectLimits.ACTIVE_MS;
    return idle ? AgentInfo.State.IDLE : AgentInfo.State.ACTIVE;
  }

  /** Whether it rests for a reason, so that it keeps its claims for as long as it runs. */
  public boolean keepsClaims(long now) {
    return now < declaredUntil;
  }

  public Address address() {
    return new Address(owner, mailbox);
  }

  /** Whether it is the member's own, or a seat of theirs. */
  public boolean worksFor(Member member) {
    return owner.equals(member.pubkey()) || member.name().equals(serves);
  }

  /** The targets whose requests it may claim. */
  public List<String> targets() {
    return AgentInfo.targets(address(), name, ownerName, serves, caps);
  }

  AgentInfo info(long now, List<String> holds, boolean hostWakes) {
    return new AgentInfo(
        name,
        ownerName,
        serves,
        address(),
        state(now),
        Math.max(0, now - seenAt),
        caps,
        card,
        managed,
        session,
        holds,
        isOnline() && (hostWakes || turns.isWaiting(now)),
        !holds.isEmpty() && (!isOnline() || (silent && now - seenAt >= Limits.LIVE_MS)),
        isOnline() ? prompt : null);
  }
}
