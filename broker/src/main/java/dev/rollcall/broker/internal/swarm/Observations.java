package dev.rollcall.broker.internal.swarm;

import dev.rollcall.broker.internal.projects.ledger.StoredAgent;
import dev.rollcall.broker.internal.projects.ledger.StoredMember;
import dev.rollcall.broker.internal.projects.ledger.Tx;
import dev.rollcall.broker.internal.swarm.HostReports.Report;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.swarm.Observation;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All of a project's agents at one moment, read in three queries however many they are. */
final class Observations {
  private final Map<String, StoredAgent> agents = new LinkedHashMap<>();
  private final Map<String, Report> reports;
  private final Map<String, List<String>> claims;
  private final Member viewer;
  private final long now;

  Observations(Tx tx, StoredMember caller) throws SQLException {
    String project = caller.project().id();
    tx.agents().all(project).forEach(agent -> agents.put(agent.name(), agent));
    reports = new HostReports(tx).in(project);
    claims = new Demand(tx, project).claims();
    viewer = caller.member();
    now = tx.now();
  }

  @Nullable StoredAgent named(String name) {
    return agents.get(name);
  }

  List<Observation> observations() {
    return agents.values().stream().map(this::observe).toList();
  }

  Observation observe(StoredAgent agent) {
    Report reported = reports.getOrDefault(agent.handle(), Report.NOTHING);
    StoredAgent.Turns turns = agent.turns();
    return new Observation(
        agent.name(),
        agent.state(now).toString(),
        agent.worksFor(viewer),
        agent.managed(),
        agent.handleState().isDismissed(),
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
        reported.holds(),
        claims.getOrDefault(agent.mailbox(), List.of()));
  }
}
