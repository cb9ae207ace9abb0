package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.broker.internal.access.Token;
import dev.rollcall.broker.internal.http.Admission;
import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The names in a project: who has which, and with what card. */
public record Agents(Tx tx) {
  private static final int OLD_HANDLES_KEPT = 32;
  private static final int PAGE = 250;
  private static final String SELECT =
      """
      SELECT mailbox, a.project, a.name, owner, m.name AS owner_name, s.name AS served_name,
        handle, standing, session, coalesce(device, owner) AS device, managed, silent, declared_until, prompt,
        joined_at, seen_at, idle, waiting_until, turns, turn_at, idle_at, worked_at, told_seq, caps, card
      FROM agent a JOIN member m ON m.project = a.project AND m.pubkey = a.owner
        LEFT JOIN member s ON s.project = m.project AND s.pubkey = m.serves
      """;

  public Optional<StoredAgent> withName(String project, String name) throws SQLException {
    return where("a.project = ? AND a.name = ?", project, name).stream().findFirst();
  }

  public StoredAgent named(StoredProject project, String name) throws SQLException {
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

  public Optional<StoredAgent> at(String mailbox) throws SQLException {
    return where("mailbox = ?", mailbox).stream().findFirst();
  }

  public List<StoredAgent> all(String project) throws SQLException {
    return where("a.project = ? ORDER BY a.name", project);
  }

  public AgentInfo.Page page(String project, String after) throws SQLException {
    List<StoredAgent> found =
        where("a.project = ? AND a.name > ? ORDER BY a.name LIMIT ?", project, after, PAGE + 1);
    return new AgentInfo.Page(describe(found.stream().limit(PAGE).toList()), found.size() > PAGE);
  }

  /** With all that members may know of each. */
  public List<AgentInfo> describe(List<StoredAgent> agents) throws SQLException {
    if (agents.isEmpty()) {
      return List.of();
    }
    Map<String, List<String>> holds = new HashMap<>();
    for (StoredRequest request :
        tx.requests()
            .where(
                "state = 'claimed' AND holder IN (?"
                    + ", ?".repeat(agents.size() - 1)
                    + ") ORDER BY seq",
                agents.stream().map(StoredAgent::mailbox).toArray())) {
      holds
          .computeIfAbsent(Objects.requireNonNull(request.holder()), first -> new ArrayList<>())
          .add(request.id());
    }
    return agents.stream()
        .map(
            agent ->
                agent.info(
                    tx.now(), holds.getOrDefault(agent.mailbox(), List.of()), hostWakes(agent)))
        .toList();
  }

  /** Notes that the handle was passed on to another session of the same home. */
  public void moveTo(StoredAgent agent, String session) throws SQLException {
    set(agent, "session = ?", session);
  }

  /** Gives the name's new handle to this session. Any session that had it before is replaced. */
  public StoredAgent join(StoredMember owner, Joining joining, String session, Handle handle)
      throws SQLException {
    StoredProject project = owner.project();
    project.requireStorable(joining.card());
    StoredAgent before = withName(project.id(), joining.name()).orElse(null);
    if (before == null) {
      Projects.requireRoom(
          tx.sql.number("SELECT count(*) FROM agent WHERE project = ?", project.id()),
          ProjectLimits.AGENTS,
          "agents in " + project.name(),
          "Free a name with `rollcall project release`.");
      tx.quota().requireRowIn("agent", project.id());
    } else if (!before.owner().equals(owner.member().pubkey())) {
      throw ErrorCode.NAME_TAKEN.because(
          "%1$s/%2$s belongs to %3$s. Join under another name, or ask them or an admin to run `rollcall project release %1$s %2$s`."
              .formatted(project.name(), before.name(), ProjectNames.quoted(before.ownerName())));
    } else {
      keepOldHandle(before, project.seq());
      if (before.silent()) {
        new SilentHolders(tx).withdrawNoticesOf(before);
      }
    }
    String mailbox = before != null ? before.mailbox() : newMailbox(owner, joining.name());
    List<String> caps =
        Objects.requireNonNullElse(joining.caps(), before == null ? List.of() : before.caps());
    String card = Objects.requireNonNullElse(joining.card(), before == null ? "" : before.card());
    tx.sql.send("DELETE FROM agent WHERE mailbox = ?", mailbox);
    tx.sql.send(
        """
        INSERT INTO agent (mailbox, project, name, owner, handle, standing, session, managed, joined_at,
          seen_at, caps, card, idle, waiting_until, turns, turn_at, idle_at, worked_at, told_seq)
        VALUES (?, ?, ?, ?, ?, 'online', ?, ?, ?, ?, ?, ?, FALSE, 0, 0, 0, 0, 0, 0)""",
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
    StoredAgent agent = at(mailbox).orElseThrow();
    tx.notices().dropThoseForAnEarlierSession(agent);
    if (before == null) {
      tx.broadcastReaders().add(agent, project.seq());
    }
    tx.log(project.id())
        .ofAgent("agent_joined", agent, before != null && before.isOnline() ? "replaced" : null);
    return agent;
  }

  /** Notes which of its owner's devices has the handle, and by what token. It ends with either. */
  public void runOn(StoredAgent agent, Caller caller) throws SQLException {
    Pubkey device = caller.requireKey();
    requireLoginHolds(caller);
    if (!tx.identityOf(device).equals(agent.owner())) {
      throw ErrorCode.WRONG_KEY.because(
          "You are logged in as " + device + ", and cannot act as " + agent.owner() + ".");
    }
    noteAdmission(agent, device, caller.admission());
  }

  /**
   * A controller joins a seat, whose handle ends with its bot's token, or else with the
   * controller's.
   */
  public void runAsSeat(StoredAgent seat, Caller controller) throws SQLException {
    requireLoginHolds(controller);
    Optional<Token> own = tx.ledger.tokens.heldBy(tx.sql, seat.owner());
    noteAdmission(seat, seat.owner(), own.map(Token::admission).orElse(controller.admission()));
  }

  private void requireLoginHolds(Caller caller) throws SQLException {
    // So that a token which ends meanwhile finds this handle, or is found to have ended.
    tx.sql.share(Database.GENERAL);
    tx.tokens().requireLoginHolds(caller);
  }

  private void noteAdmission(StoredAgent agent, Pubkey device, Admission admission)
      throws SQLException {
    set(
        agent,
        "device = ?, access_token = ?, shared_token = ?",
        device,
        admission.token(),
        admission.shared());
  }

  /** Those whose handles a device has. */
  List<StoredAgent> runningOn(Pubkey device) throws SQLException {
    return enterWhere("coalesce(device, owner) = ?", device);
  }

  /** Frees the name. Whoever takes it next is a new agent. */
  public void release(StoredAgent agent) throws SQLException {
    tx.leases().dismiss(agent, Handle.State.LEFT);
    tx.log(agent.project()).ofAgent("agent_released", agent, null);
    tx.sql.send(
        """
        INSERT INTO released_name (project, bucket, times) VALUES (?, ?, 1)
        ON CONFLICT (project, bucket) DO UPDATE SET times = released_name.times + 1""",
        agent.project(),
        bucketOf(agent.name()));
    tx.sql.send("DELETE FROM notice WHERE agent = ?", agent.mailbox());
    tx.sql.send("DELETE FROM old_handle WHERE agent = ?", agent.mailbox());
    tx.broadcastReaders().remove(agent);
    tx.sql.send("DELETE FROM agent WHERE mailbox = ?", agent.mailbox());
  }

  List<StoredAgent> ownedBy(String project, Pubkey owner) throws SQLException {
    return where("a.project = ? AND owner = ?", project, owner);
  }

  void set(StoredAgent agent, String columns, @Nullable Object... values) throws SQLException {
    tx.set("agent", columns, values, "mailbox = ?", agent.mailbox());
  }

  /** For agents whose projects are not known beforehand. */
  List<StoredAgent> enterWhere(String condition, Object... arguments) throws SQLException {
    return tx.findAndEnter(same -> where(condition, arguments), StoredAgent::project);
  }

  List<StoredAgent> where(String condition, Object... arguments) throws SQLException {
    return tx.sql.list(SELECT + "WHERE " + condition, Agents::agent, arguments);
  }

  /**
   * The last part keeps brokers' names apart, and a released name's mail from its next holder. It
   * is not random, so that an agent which a restore forgot finds its mail when it joins again.
   */
  private String newMailbox(StoredMember owner, String name) throws SQLException {
    StoredProject project = owner.project();
    long releases =
        tx.sql.number(
            "SELECT times FROM released_name WHERE project = ? AND bucket = ?",
            project.id(),
            bucketOf(name));
    String seed =
        String.join(
            " ", project.id(), name, owner.member().pubkey().toString(), Long.toString(releases));
    return String.join(".", project.name(), name, Hex.sha256(seed).substring(0, 6));
  }

  private boolean hostWakes(StoredAgent agent) {
    return tx.listingOf(agent).filter(it -> it.isLive(tx.now()) && it.isWakeable()).isPresent();
  }

  /** Names share 4,096 counters of releases, so that their table has a limit. */
  private static String bucketOf(String name) {
    return Hex.sha256(name).substring(0, 3);
  }

  /** Keeps why the handle ended, for its session's late calls. */
  private void keepOldHandle(StoredAgent agent, long seq) throws SQLException {
    // A lapsed one is replaced too, or its waiter would take the name back on waking.
    Handle.State ended = agent.mayResume() ? Handle.State.REPLACED : agent.handleState();
    tx.sql.send(
        "INSERT INTO old_handle (handle, project, agent, standing, seq) VALUES (?, ?, ?, ?, ?)",
        agent.handle(),
        agent.project(),
        agent.mailbox(),
        Tables.word(ended),
        seq);
    tx.sql.send(
        "DELETE FROM old_handle WHERE agent = ? AND seq <= (SELECT seq FROM old_handle WHERE agent = ? ORDER BY seq DESC LIMIT 1 OFFSET ?)",
        agent.mailbox(),
        agent.mailbox(),
        OLD_HANDLES_KEPT);
    tx.endHandleOf(agent);
  }

  private static StoredAgent agent(ResultSet row) throws SQLException {
    String caps = row.getString("caps");

    return new StoredAgent(
        row.getString("mailbox"),
        row.getString("project"),
        row.getString("name"),
        Pubkey.parse(row.getString("owner")),
        row.getString("owner_name"),
        row.getString("served_name"),
        row.getString("handle"),
        Tables.constant(Handle.State.class, row.getString("standing")),
        row.getString("session"),
        Pubkey.parse(row.getString("device")),
        row.getBoolean("managed"),
        row.getLong("joined_at"),
        row.getLong("seen_at"),
        new StoredAgent.Turns(
            row.getBoolean("idle"),
            row.getLong("waiting_until"),
            row.getLong("turns"),
            row.getLong("turn_at"),
            row.getLong("idle_at"),
            row.getLong("worked_at")),
        row.getBoolean("silent"),
        row.getLong("declared_until"),
        Tables.textIn(row, "prompt"),
        row.getLong("told_seq"),
        caps.isEmpty() ? List.of() : List.of(caps.split(" ")),
        new String(row.getBytes("card"), UTF_8));
  }
}
