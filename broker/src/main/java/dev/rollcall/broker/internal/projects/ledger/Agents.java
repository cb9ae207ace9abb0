package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The names in a project: who has which, and with what card. */
public record Agents(Tx tx) {
  private static final int OLD_HANDLES_KEPT = 32;
  private static final int PAGE = 250;
  private static final String SELECT =
      """
      SELECT mailbox, a.project, a.name, owner, m.name, handle, standing, session, managed, joined_at, seen_at,
        idle, waiting_until, turns, turn_at, idle_at, worked_at, told_seq, caps, card
      FROM agent a JOIN member m ON m.project = a.project AND m.pubkey = a.owner
      """;

  public Optional<Agent> withName(String project, String name) throws SQLException {
    return where("a.project = ? AND a.name = ?", project, name).stream().findFirst();
  }

  public Agent named(Project project, String name) throws SQLException {
    return withName(project.id(), name)
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_AGENT.because(
                    project.name()
                        + " has no agent named "
                        + name
                        + ". `rollcall agents "
                        + project.name()
                        + "` lists them."));
  }

  public Optional<Agent> at(String mailbox) throws SQLException {
    return where("mailbox = ?", mailbox).stream().findFirst();
  }

  public List<Agent> all(String project) throws SQLException {
    return where("a.project = ? ORDER BY a.name", project);
  }

  public AgentInfo.Page page(String project, String after) throws SQLException {
    List<Agent> found =
        where("a.project = ? AND a.name > ? ORDER BY a.name LIMIT ?", project, after, PAGE + 1);
    return new AgentInfo.Page(
        found.stream().limit(PAGE).map(agent -> agent.info(tx.now())).toList(),
        found.size() > PAGE);
  }

  /** Gives the name's new handle to this session. Any session that had it before is replaced. */
  public Agent join(Membership owner, Joining joining, String session, Handle handle)
      throws SQLException {
    Project project = owner.project();
    Agent before = withName(project.id(), joining.name()).orElse(null);
    if (before == null) {
      Projects.requireRoom(
          tx.sql().number("SELECT count(*) FROM agent WHERE project = ?", project.id()),
          ProjectLimits.AGENTS,
          "agents in " + project.name(),
          "Free a name with `rollcall project release`.");
      tx.room().requireRowIn("agent");
    } else if (!before.owner().equals(owner.member().pubkey())) {
      throw ErrorCode.NAME_TAKEN.because(
          "%1$s/%2$s belongs to %3$s. Join under another name, or ask them or an admin to run `rollcall project release %1$s %2$s`."
              .formatted(project.name(), before.name(), ProjectNames.quoted(before.ownerName())));
    } else {
      shelveHandle(before, project.seq());
    }
    // The random part keeps a released name's mail from its next owner, and brokers' names apart.
    String mailbox =
        before != null
            ? before.mailbox()
            : String.join(".", project.name(), joining.name(), Hex.random(3));
    List<String> caps =
        Objects.requireNonNullElse(joining.caps(), before == null ? List.of() : before.caps());
    String card = Objects.requireNonNullElse(joining.card(), before == null ? "" : before.card());
    tx.sql().update("DELETE FROM agent WHERE mailbox = ?", mailbox);
    tx.sql()
        .update(
            "INSERT INTO agent VALUES (?, ?, ?, ?, ?, 'online', ?, ?, ?, ?, FALSE, 0, 0, 0, 0, 0, 0, ?, ?)",
            mailbox,
            project.id(),
            joining.name(),
            owner.member().pubkey(),
            handle.hash(),
            session,
            joining.managed(),
            tx.now(),
            tx.now(),
            String.join(" ", caps),
            card.getBytes(UTF_8));
    Agent agent = at(mailbox).orElseThrow();
    tx.notices().dropThoseForAnEarlierSession(agent);
    tx.log(project.id())
        .ofAgent("agent_joined", agent, before != null && before.isOnline() ? "replaced" : null);
    return agent;
  }

  /** Frees the name. Whoever takes it next is a new agent. */
  public void release(Agent agent) throws SQLException {
    tx.leases().dismiss(agent, Standing.LEFT);
    tx.log(agent.project()).ofAgent("agent_released", agent, null);
    tx.sql().update("DELETE FROM notice WHERE agent = ?", agent.mailbox());
    tx.sql().update("DELETE FROM old_handle WHERE agent = ?", agent.mailbox());
    tx.sql().update("DELETE FROM agent WHERE mailbox = ?", agent.mailbox());
  }

  List<Agent> ownedBy(String project, Pubkey owner) throws SQLException {
    return where("a.project = ? AND owner = ?", project, owner);
  }

  List<Agent> where(String condition, Object... arguments) throws SQLException {
    return tx.sql().list(SELECT + "WHERE " + condition, Agents::agent, arguments);
  }

  /** Keeps why the handle ended, for its session's late calls. */
  private void shelveHandle(Agent agent, long seq) throws SQLException {
    // A lapsed one is replaced too, or its waiter would take the name back on waking.
    Standing ended = agent.mayResume() ? Standing.REPLACED : agent.standing();
    tx.sql()
        .update(
            "INSERT INTO old_handle VALUES (?, ?, ?, ?, ?)",
            agent.handle(),
            agent.project(),
            agent.mailbox(),
            Tables.word(ended),
            seq);
    tx.sql()
        .update(
            "DELETE FROM old_handle WHERE agent = ? AND seq <= (SELECT seq FROM old_handle WHERE agent = ? ORDER BY seq DESC LIMIT 1 OFFSET ?)",
            agent.mailbox(),
            agent.mailbox(),
            OLD_HANDLES_KEPT);
    tx.endHandleOf(agent);
  }

  private static Agent agent(ResultSet row) throws SQLException {
    String caps = row.getString(19);
    return new Agent(
        row.getString(1),
        row.getString(2),
        row.getString(3),
        Pubkey.parse(row.getString(4)),
        row.getString(5),
        row.getString(6),
        Tables.constant(Standing.class, row.getString(7)),
        row.getString(8),
        row.getBoolean(9),
        row.getLong(10),
        row.getLong(11),
        new Agent.Turns(
            row.getBoolean(12),
            row.getLong(13),
            row.getLong(14),
            row.getLong(15),
            row.getLong(16),
            row.getLong(17)),
        row.getLong(18),
        caps.isEmpty() ? List.of() : List.of(caps.split(" ")),
        new String(row.getBytes(20), UTF_8));
  }
}
