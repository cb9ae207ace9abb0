package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The life of a handle: being seen, working, resting, and going offline. */
public record Leases(Tx tx) {
  private static final int LAPSED_AT_ONCE = 256;
  private static final String START_TURN =
      """
      UPDATE agent SET idle = FALSE, waiting_until = 0, turns = turns + 1, turn_at = ?
      WHERE handle = ? AND (idle OR waiting_until != 0)""";

  /** The agent that a handle stands for, or the refusal that says why it no longer does. */
  public StoredAgent holderOf(Handle handle) throws SQLException {
    StoredAgent agent = holderOrLapsed(handle);
    if (!agent.isOnline()) {
      throw refusal(agent, agent.handleState());
    }
    return agent;
  }

  /** As {@link #holderOf}, but a lease that merely ran out is let through. */
  public StoredAgent holderOrLapsed(Handle handle) throws SQLException {
    String hash = handle.hash();
    for (StoredAgent agent : tx.agents().enterWhere("handle = ?", hash)) {
      if (agent.mayResume()) {
        return agent;
      }
      throw refusal(agent, agent.handleState());
    }
    for (Map.Entry<String, String> old :
        tx.sql.list(
            "SELECT agent, standing FROM old_handle WHERE handle = ?",
            row -> Map.entry(row.getString("agent"), row.getString("standing")),
            hash)) {
      for (StoredAgent agent : tx.agents().enterWhere("mailbox = ?", old.getKey())) {
        throw refusal(agent, Tables.constant(Handle.State.class, old.getValue()));
      }
    }
    throw ErrorCode.HANDLE_EXPIRED.because(
        "This broker does not know the handle: its name was released, its project deleted, or the broker was restored from an older backup or restarted without --db. Join again with `rollcall join`.");
  }

  /** Brings an agent whose lease ran out back under the same handle. */
  public void resume(StoredAgent agent) throws SQLException {
    if (!agent.isOnline()) {
      tx.agents().set(agent, "standing = 'online', seen_at = ?", tx.now());
      tx.log(agent.project()).ofAgent("agent_joined", agent, "resumed");
    }
  }

  /** Gives a suspended handle back. One whose lease has run out meanwhile can be resumed. */
  void reinstate(StoredAgent agent) throws SQLException {
    if (agent.handleState() == Handle.State.SUSPENDED) {
      boolean leased = tx.now() - agent.seenAt() <= ProjectLimits.LEASE_MS;
      if (leased) {
        resume(agent);
      } else {
        end(agent, Handle.State.LAPSED);
      }
    }
  }

  /** Ends any rest. */
  public void work(StoredAgent agent) throws SQLException {
    tx.sql.send(START_TURN, tx.now(), agent.handle());
  }

  /** The host has finished a turn. */
  public void rest(StoredAgent agent) throws SQLException {
    tx.agents().set(agent, "idle = TRUE, idle_at = ?", tx.now());
    tx.sql.signal(Topics.RESTING, agent.handle());
  }

  public void waitUntil(StoredAgent agent, long until) throws SQLException {
    long since = agent.turns().isResting() ? agent.turns().finishedAt() : tx.now();
    tx.agents().set(agent, "waiting_until = ?, idle_at = ?", until, since);
    tx.sql.signal(Topics.RESTING, agent.handle());
  }

  /** Ends the wait that was to last until then, unless a later one has taken its place. */
  public boolean stopWaiting(StoredAgent agent, long until) throws SQLException {
    return tx.sql.update(
            "UPDATE agent SET waiting_until = ? WHERE handle = ? AND waiting_until = ?",
            tx.now(),
            agent.handle(),
            until)
        > 0;
  }

  /** Notes what a host says holds its agent up: an open prompt, or a declared wait. */
  public void noteHoldUp(String handle, @Nullable String prompt, long declaredUntil)
      throws SQLException {
    tx.sql.send(
        "UPDATE agent SET prompt = ?, declared_until = ? WHERE handle = ?",
        Tables.bytes(prompt),
        declaredUntil,
        handle);
    if (tx.now() < declaredUntil) {
      for (StoredAgent agent : tx.agents().where("handle = ?", handle)) {
        tx.pool().renewAllOf(agent);
      }
    }
  }

  /** Takes the agent offline. Its claims stand. */
  public void end(StoredAgent agent, Handle.State how) throws SQLException {
    tx.agents().set(agent, "standing = ?", Tables.word(how));
    tx.endHandleOf(agent);
    tx.reservations().endAllOf(agent, how == Handle.State.LAPSED);
    if (agent.isOnline()) {
      tx.log(agent.project()).ofAgent(Event.AGENT_LEFT, agent, Tables.word(how));
    }
  }

  /** Takes the agent offline, and returns its claims to the pool. */
  public void dismiss(StoredAgent agent, Handle.State how) throws SQLException {
    end(agent, how);
    tx.pool().takeBackFrom(agent);
  }

  void record(Heartbeats.Beat beat) throws SQLException {
    // With 'online' as an argument, PostgreSQL cannot take the index of leases for that of handles.
    String later = "handle = ? AND standing = ? AND seen_at < ?";
    String online = Tables.word(Handle.State.ONLINE);
    if (beat.mayKeepClaims()) {
      tx.sql.send(
          "UPDATE request SET due = ? WHERE state = 'claimed' AND due != ? AND holder = (SELECT mailbox FROM agent WHERE "
              + later
              + " AND declared_until > ?)",
          tx.now() + ProjectLimits.CLAIM_MS,
          Pool.WITHDRAWN,
          beat.handle(),
          online,
          beat.at(),
          tx.now());
    }
    tx.sql.send(
        "UPDATE agent SET seen_at = ? WHERE " + later, beat.at(), beat.handle(), online, beat.at());
    if (beat.activeAt() != 0) {
      // It may have gone to rest through another broker, whose signal had not yet come.
      tx.sql.send(START_TURN + " AND idle_at < ?", beat.activeAt(), beat.handle(), beat.activeAt());
    }
  }

  /** Ends some of the leases whose time is up, and returns whether that was all of them. */
  boolean lapseOverdue(String project) throws SQLException {
    List<StoredAgent> overdue =
        tx.agents()
            .where(
                "a.project = ? AND standing = 'online' AND seen_at < ? ORDER BY seen_at LIMIT ?",
                project,
                tx.now() - ProjectLimits.LEASE_MS,
                LAPSED_AT_ONCE);
    for (StoredAgent agent : overdue) {
      end(agent, Handle.State.LAPSED);
    }
    return overdue.size() < LAPSED_AT_ONCE;
  }

  private RollcallException refusal(StoredAgent agent, Handle.State ended) throws SQLException {
    return ended.refusal(
        tx.members().ownerOf(agent).requireCurrent().project().name(), agent.name());
  }
}
