package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Repository;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds, makes and deletes projects. */
public record Projects(Tx tx) {
  private static final String SELECT =
      "SELECT id, name, repo, repo_id, min_access, seq FROM project ";

  /** The same answer whether or not the project exists. */
  public static RollcallException unknown(String name) {
    return ErrorCode.UNKNOWN_PROJECT.because(
        "No project named "
            + name
            + " is open to you on this broker. `rollcall project list` shows yours, and an admin can invite you to another.");
  }

  public Optional<Project> named(String name) throws SQLException {
    return tx.sql().first(SELECT + "WHERE name = ?", Projects::project, name);
  }

  public Project withId(String id) throws SQLException {
    return tx.sql().first(SELECT + "WHERE id = ?", Projects::project, id).orElseThrow();
  }

  public List<Project> of(Repository repo) throws SQLException {
    return tx.sql()
        .list(SELECT + "WHERE repo = ? ORDER BY name", Projects::project, repo.toString());
  }

  public List<Project> of(Pubkey member) throws SQLException {
    return tx.sql()
        .list(
            SELECT
                + "WHERE id IN (SELECT project FROM member WHERE pubkey = ? AND removed IS NULL) ORDER BY name",
            Projects::project,
            member);
  }

  public Membership create(
      String name, Member creator, @Nullable Repository repo, AccessLevel minAccess)
      throws SQLException {
    if (named(name).isPresent()) {
      throw ErrorCode.NAME_TAKEN.because(
          "The name " + name + " cannot be given to a new project on this broker. Choose another.");
    }
    requireRoom(
        tx.sql().number("SELECT count(*) FROM project WHERE creator = ?", creator.pubkey()),
        ProjectLimits.PROJECTS_PER_KEY,
        "projects of one key",
        "Delete one.");
    requireRoom(
        tx.sql().number("SELECT count(*) FROM project"),
        ProjectLimits.PROJECTS,
        "projects on a broker",
        "Delete one.");
    String id = Hex.random(16);
    tx.sql()
        .update(
            "INSERT INTO project VALUES (?, ?, ?, ?, 0, ?, 0, 0)",
            id,
            name,
            creator.pubkey(),
            Objects.toString(repo, null),
            Tables.word(minAccess));
    tx.members().invite(withId(id), creator);
    return tx.members().admit(name, creator.pubkey());
  }

  /** Remembers which repository the name stood for, so that a namesake opens nothing later. */
  public void bindRepository(Project project, long repoId) throws SQLException {
    tx.sql()
        .update(
            "UPDATE project SET repo_id = ? WHERE id = ? AND repo_id = 0", repoId, project.id());
  }

  /** A higher layer's rows go too, by their foreign keys. */
  public void delete(Project project) throws SQLException {
    for (Agent agent : tx.agents().all(project.id())) {
      tx.endHandleOf(agent);
    }
    for (String table : Tables.OF_A_PROJECT) {
      tx.sql().update("DELETE FROM " + table + " WHERE project = ?", project.id());
    }
    tx.sql().update("DELETE FROM project WHERE id = ?", project.id());
    tx.sql().signal(Topics.LOG, project.id());
  }

  static void requireRoom(long used, long limit, String what, String advice) {
    if (used >= limit) {
      throw ErrorCode.RATE_LIMITED.because(
          "There are already " + limit + " " + what + ", which is the limit. " + advice);
    }
  }

  private static Project project(ResultSet row) throws SQLException {
    String repo = row.getString(3);
    return new Project(
        row.getString(1),
        row.getString(2),
        repo == null ? null : Repository.parse(repo),
        row.getLong(4),
        Tables.constant(AccessLevel.class, row.getString(5)),
        row.getLong(6));
  }
}
