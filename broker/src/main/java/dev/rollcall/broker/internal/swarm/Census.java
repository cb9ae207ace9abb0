package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.Agent;
import dev.rollcall.broker.internal.projects.ledger.Membership;
import dev.rollcall.broker.internal.projects.ledger.Standing;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.swarm.Observation;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All of a project's agents at one moment, read in three queries however many they are. */
final class Census {
  private final Map<String, Agent> agents = new LinkedHashMap<>();
  private final Map<String, Reported> reports;
  private final Map<String, List<String>> claims;
  private final Pubkey viewer;
  private final long now;

  Census(Tx tx, Membership caller) throws SQLException {
    String project = caller.project().id();
    tx.agents().all(project).forEach(agent -> agents.put(agent.name(), agent));
    reports = new Activities(tx).in(project);
    claims = new Demand(tx, project).claims();
    viewer = caller.member().pubkey();
    now = tx.now();
  }

  @Nullable Agent named(String name) {
    return agents.get(name);
  }

  List<Observation> observations() {
    return agents.values().stream().map(this::observe).toList();
  }

  Observation observe(Agent agent) {
    Reported reported = reports.getOrDefault(agent.handle(), Reported.NOTHING);
    Agent.Turns turns = agent.turns();
    return new Observation(
        agent.name(),
        agent.state(now).toString(),
        agent.owner().equals(viewer),
        agent.managed(),
        agent.standing() == Standing.RETIRED,
        agent.session(),
        agent.joinedAt(),
        agent.seenAt(),
        new Observation.Turns(
            reported.isIdle(turns, now),
            turns.count(),
            turns.startedAt(),
            turns.finishedAt(),
            turns.workedAt()),
        reported.prompts(),
        reported.declared(),
        claims.getOrDefault(agent.mailbox(), List.of()));
  }
}
