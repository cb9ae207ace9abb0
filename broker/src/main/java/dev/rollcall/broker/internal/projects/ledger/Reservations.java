package dev.rollcall.broker.internal.projects.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ReservationPage;
import dev.rollcall.protocol.projects.ReservationPage.Wanted;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.protocol.projects.Woken;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who has reserved what. The broker reads no pattern: clients find overlaps, and it takes a
 * reservation only if none was taken since its client looked. Each change has a version, so that
 * clients can keep a copy. An ended reservation stays for a while without its text.
 */
public record Reservations(Tx tx) {
  private static final int PAGE = 1000;
  private static final int SETTLED_AT_ONCE = 1000;
  private static final int TOLD_AT_ONCE = 8;
  private static final long ENDED_KEPT_MS = 2 * 60_000;
  // How much longer one lasts each time that its agent is found waiting.
  private static final long WAITING_KEPT_MS = 5 * 60_000;

  /** A stored one, whose text is null if it has ended. {@code agent} is a mailbox. */
  private record Row(
      String project, String id, long version, String agent, boolean edit, @Nullable String text) {
    long bytes() {
      return text == null ? 0 : ProjectLimits.RESERVATION_ROW_BYTES + text.getBytes(UTF_8).length;
    }
  }

  /** The key under which a project's readers wait for a change. */
  public static String audienceOf(String project) {
    return Topics.audienceOf(project, " reservations");
  }

  public ReservationPage since(String project, long version) throws SQLException {
    List<ReservationPage.Change> changes =
        tx.sql.list(
            "SELECT id, version, agent_name, member, by_edit, due, body FROM reservation WHERE project = ? AND version > ? ORDER BY version LIMIT ?",
            row ->
                new ReservationPage.Change(
                    row.getString("id"),
                    row.getLong("version"),
                    row.getString("agent_name"),
                    Pubkey.parse(row.getString("member")),
                    row.getBoolean("by_edit"),
                    row.getLong("due"),
                    Tables.textIn(row, "body")),
            project,
            version,
            PAGE);
    boolean more = changes.size() == PAGE;
    return new ReservationPage(
        changes,
        more ? changes.get(PAGE - 1).version() : version(project),
        tx.sql.number("SELECT reservations_checksum FROM project WHERE id = ?", project),
        more);
  }

  public long version(String project) throws SQLException {
    return tx.sql.number("SELECT reservations_version FROM project WHERE id = ?", project);
  }

  /**
   * Takes or renews all of them, and returns when they end.
   *
   * @param seen the version at which the client found that they overlap nobody's
   */
  public long reserve(StoredAgent agent, List<Wanted> wanted, long ttlMs, long seen)
      throws SQLException {
    String project = agent.project();
    if (seen > version(project)
        || seen < tx.sql.number("SELECT reservations_taken FROM project WHERE id = ?", project)) {
      throw ErrorCode.LIST_MOVED.because("Others keep reserving at the same moment. Try again.");
    }
    if (put(agent, wanted, false, ttlMs)) {
      tx.projects().set(project, "reservations_taken = reservations_version");
    }
    return tx.now() + ttlMs;
  }

  /** Edits refuse nobody, so they need no look at the list. An agent's oldest give way. */
  public long noteEdits(StoredAgent agent, List<Wanted> edits) throws SQLException {
    put(agent, edits, true, ProjectLimits.EDIT_RESERVED_MS);
    end(
        where(
            "agent = ? AND by_edit AND body IS NOT NULL ORDER BY version DESC LIMIT ? OFFSET ?",
            agent.mailbox(),
            edits.size(),
            ProjectLimits.RESERVED_AT_ONCE));
    Map<String, List<String>> overridden = new HashMap<>();
    for (Wanted edit : edits) {
      for (String holder : edit.despite() == null ? List.<String>of() : edit.despite()) {
        overridden.computeIfAbsent(holder, first -> new ArrayList<>()).add(edit.text());
      }
    }
    for (Map.Entry<String, List<String>> each : overridden.entrySet()) {
      StoredAgent holder = tx.agents().withName(agent.project(), each.getKey()).orElse(null);
      if (holder != null && holder.isOnline()) {
        tell(holder, ReservationPage.OVERRIDDEN, agent, each.getValue());
      }
    }
    return tx.now() + ProjectLimits.EDIT_RESERVED_MS;
  }

  /** Ends those of the agent's, or with null all. */
  public void giveBack(StoredAgent agent, @Nullable Set<String> ids) throws SQLException {
    end(heldBy(agent).stream().filter(row -> ids == null || ids.contains(row.id())).toList());
  }

  /** For an agent that goes offline. One whose lease lapsed may come back, and must know. */
  void endAllOf(StoredAgent agent, boolean lapsed) throws SQLException {
    end(heldBy(agent), lapsed);
  }

  /** For a claim that ends. Its holder knows of that, unless it lapsed. */
  void endUnder(StoredRequest request, boolean lapsed) throws SQLException {
    if (request.holder() != null) {
      end(where("project = ? AND claim = ?", request.project(), request.id()), lapsed);
    }
  }

  /** For a readable project that is being sealed, so its agents are told without the texts. */
  void endAllIn(String project) throws SQLException {
    List<Row> all = where("project = ? AND body IS NOT NULL", project);
    end(all);
    for (String mailbox :
        all.stream().filter(row -> !row.edit()).map(Row::agent).distinct().toList()) {
      StoredAgent holder = tx.agents().at(mailbox).orElseThrow();
      tell(holder, ReservationPage.RAN_OUT, holder, List.of());
    }
  }

  /** Settles some of those whose time is up, and returns whether that was all of them. */
  boolean settleOverdue(String project) throws SQLException {
    List<Row> overdue =
        where("project = ? AND due <= ? ORDER BY due LIMIT ?", project, tx.now(), SETTLED_AT_ONCE);
    for (List<Row> ofOne : overdue.stream().collect(Collectors.groupingBy(Row::agent)).values()) {
      updateEach(
          "DELETE FROM reservation WHERE project = ? AND id = ?",
          ofOne.stream()
              .filter(row -> row.text() == null)
              .map(row -> new Object[] {row.project(), row.id()})
              .toList());
      List<Row> standing = ofOne.stream().filter(row -> row.text() != null).toList();
      if (tx.agents().at(ofOne.get(0).agent()).filter(it -> it.keepsClaims(tx.now())).isPresent()) {
        extend(standing);
      } else {
        end(standing, true);
      }
    }
    return overdue.size() < SETTLED_AT_ONCE;
  }

  /** Returns whether it did more than renew. */
  private boolean put(StoredAgent agent, List<Wanted> wanted, boolean edit, long ttlMs)
      throws SQLException {
    StoredProject project = tx.projects().withId(agent.project());
    String claim = latestClaimOf(agent);
    long version = nextVersion(project.id());
    List<Object[]> rows = new ArrayList<>();
    long checksum = 0;
    long bytes = 0;
    int renewed = 0;
    for (Wanted one : wanted) {
      project.requireStorable(one.text());
      for (Row old : where("project = ? AND id = ? AND body IS NOT NULL", project.id(), one.id())) {
        if (!old.agent().equals(agent.mailbox())) {
          throw ErrorCode.NOT_ALLOWED.because(
              "Another agent's reservation has that id. Give each its own.");
        }
        checksum -= old.version();
        bytes -= old.bytes();
        renewed += old.edit() == edit ? 1 : 0;
      }
      byte[] body = one.text().getBytes(UTF_8);
      checksum += version;
      bytes += ProjectLimits.RESERVATION_ROW_BYTES + body.length;
      rows.add(
          new Object[] {
            project.id(),
            one.id(),
            version++,
            agent.mailbox(),
            agent.name(),
            agent.owner(),
            edit,
            claim,
            tx.now() + ttlMs,
            body
          });
    }
    updateEach(
        """
        INSERT INTO reservation (project, id, version, agent, agent_name, member, by_edit, claim, due, body)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (project, id) DO UPDATE SET version = excluded.version, agent = excluded.agent,
          agent_name = excluded.agent_name, member = excluded.member, by_edit = excluded.by_edit,
          claim = excluded.claim, due = excluded.due, body = excluded.body""",
        rows);
    boolean grew = renewed < wanted.size();
    if (grew) {
      requireRoom(project, edit);
    }
    tx.quota().take(project.id(), bytes);
    publish(project.id(), version - 1, checksum);
    return grew;
  }

  private void requireRoom(StoredProject project, boolean edit) throws SQLException {
    Projects.requireRoom(
        tx.sql.number(
                "SELECT count(*) FROM reservation WHERE project = ? AND by_edit = ? AND body IS NOT NULL",
                project.id(),
                edit)
            - 1,
        ProjectLimits.RESERVATIONS,
        "reservations in " + project.name(),
        "Give some back, or reserve their folders.");
  }

  private @Nullable String latestClaimOf(StoredAgent agent) throws SQLException {
    List<StoredRequest> held =
        tx.requests().where("state = 'claimed' AND holder = ? LIMIT 2", agent.mailbox());
    if (held.size() < 2) {
      return held.isEmpty() ? null : held.get(0).id();
    }
    return tx.sql
        .first(
            """
            SELECT request FROM event WHERE project = ? AND type = 'request_claimed'
              AND request IN (SELECT id FROM request WHERE state = 'claimed' AND holder = ?)
            ORDER BY seq DESC LIMIT 1""",
            row -> row.getString("request"),
            agent.project(),
            agent.mailbox())
        .orElse(held.get(0).id());
  }

  private void extend(List<Row> rows) throws SQLException {
    rewrite(
        rows,
        "UPDATE reservation SET version = ?, due = ? WHERE project = ? AND id = ?",
        WAITING_KEPT_MS,
        true);
  }

  private void end(List<Row> rows) throws SQLException {
    if (!rows.isEmpty()) {
      rewrite(
          rows,
          "UPDATE reservation SET version = ?, due = ?, claim = NULL, body = NULL WHERE project = ? AND id = ?",
          ENDED_KEPT_MS,
          false);
      tx.quota().count(rows.get(0).project(), -rows.stream().mapToLong(Row::bytes).sum());
    }
  }

  /** Nobody asked for an edit's reservation, so nobody is told that it ran out. */
  private void end(List<Row> ofOneAgent, boolean ranOut) throws SQLException {
    end(ofOneAgent);
    List<String> texts =
        ofOneAgent.stream()
            .filter(row -> !row.edit())
            .map(row -> String.valueOf(row.text()))
            .toList();
    if (ranOut && !texts.isEmpty()) {
      StoredAgent holder = tx.agents().at(ofOneAgent.get(0).agent()).orElseThrow();
      tell(holder, ReservationPage.RAN_OUT, holder, texts);
    }
  }

  /** Gives each row, all of one project, a new version and a new time. */
  private void rewrite(List<Row> rows, String statement, long dueInMs, boolean stand)
      throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    String project = rows.get(0).project();
    long version = nextVersion(project);
    long checksum = 0;
    List<Object[]> changed = new ArrayList<>();
    for (Row row : rows) {
      checksum += (stand ? version : 0) - row.version();
      changed.add(new Object[] {version++, tx.now() + dueInMs, project, row.id()});
    }
    updateEach(statement, changed);
    publish(project, version - 1, checksum);
  }

  /** No less than the time, so that a broker restored from a backup uses none twice. */
  private long nextVersion(String project) throws SQLException {
    return Math.max(version(project) + 1, tx.now());
  }

  private void publish(String project, long version, long checksumChange) throws SQLException {
    tx.projects()
        .set(
            project,
            "reservations_version = ?, reservations_checksum = reservations_checksum + ?",
            version,
            checksumChange);
    tx.notices().wake(audienceOf(project), new Woken(Wake.MAIL, version), "");
  }

  private void tell(StoredAgent told, String type, StoredAgent about, List<String> texts)
      throws SQLException {
    long seq = tx.log(about.project()).ofAgent(type, about, null);
    ReservationPage.Told detail =
        new ReservationPage.Told(
            about.name(), texts.stream().limit(TOLD_AT_ONCE).toList(), texts.size());
    tx.notices().tell(told, seq, type, Json.string(detail));
  }

  private void updateEach(String statement, List<Object[]> rows) throws SQLException {
    if (!rows.isEmpty()) {
      tx.sql.updateEach(statement, rows);
    }
  }

  private List<Row> heldBy(StoredAgent agent) throws SQLException {
    return where("agent = ? AND body IS NOT NULL", agent.mailbox());
  }

  private List<Row> where(String condition, Object... arguments) throws SQLException {
    return tx.sql.list(
        "SELECT project, id, version, agent, by_edit, body FROM reservation WHERE " + condition,
        row ->
            new Row(
                row.getString("project"),
                row.getString("id"),
                row.getLong("version"),
                row.getString("agent"),
                row.getBoolean("by_edit"),
                Tables.textIn(row, "body")),
        arguments);
  }
}
