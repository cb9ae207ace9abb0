package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.storage.Database;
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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds, makes and deletes projects. */
public record Projects(Tx tx) {
  private static final String SELECT =
      "SELECT id, name, creator, repo, repo_id, repo_proved, min_access, seq, founder, sealing_key, stamp FROM project ";

  /** The same answer whether or not the project exists. */
  public static RollcallException unknown(String name) {
    return ErrorCode.UNKNOWN_PROJECT.because(
        "No project named "
            + name
            + " is open to you on this broker. `rollcall project list` shows yours, and an admin can invite you to another.");
  }

  public Optional<StoredProject> named(String name) throws SQLException {
    return enterWhere("name = ?", name).stream().findFirst();
  }

  public StoredProject withId(String id) throws SQLException {
    return find(id).orElseThrow();
  }

  Optional<StoredProject> find(String id) throws SQLException {
    return tx.sql.first(SELECT + "WHERE id = ?", Projects::project, id);
  }

  /** Tells clients that what they know of its members is out of date. */
  void restamp(String id) throws SQLException {
    set(id, "stamp = ?", Hex.random(16));
  }

  /**
   * Those that a checkout of a repository leads to. Anyone can name a repository and invite any
   * key, so until an admin has proved access, only its creator finds a project this way.
   *
   * @param repoId the code host's number for it, or 0
   */
  public List<StoredProject> foundBy(List<Repository> spellings, long repoId, Pubkey seeker)
      throws SQLException {
    return tx.findAndEnter(same -> search(spellings, repoId, seeker), StoredProject::id);
  }

  private List<StoredProject> search(List<Repository> spellings, long repoId, Pubkey seeker)
      throws SQLException {
    List<StoredProject> current = new ArrayList<>();
    List<StoredProject> former = new ArrayList<>();
    for (Repository url : spellings) {
      current.addAll(where("repo = ?", url.toString()));
      former.addAll(where("former_repo = ?", url.toString()));
    }
    if (repoId != 0) {
      current.addAll(
          where(
              "repo_id = ? AND repo LIKE ?", repoId, "https://" + spellings.get(0).host() + "/%"));
    }
    List<StoredProject> found = shownTo(seeker, current);
    // Once the host has said which repository has the name, a former holder of it is no match.
    return found.isEmpty() && repoId == 0 ? shownTo(seeker, former) : found;
  }

  public List<StoredProject> of(Pubkey member) throws SQLException {
    return tx.sql.list(
        SELECT
            + "WHERE id IN (SELECT project FROM member WHERE pubkey = ? AND removed IS NULL) ORDER BY name",
        Projects::project,
        member);
  }

  public StoredMember create(
      String id,
      String name,
      Member creator,
      String account,
      StoredProject.@Nullable Repo repo,
      AccessLevel minAccess)
      throws SQLException {
    tx.sql.lock(Database.GENERAL);
    if (!where("name = ?", name).isEmpty()) {
      throw ErrorCode.NAME_TAKEN.because(
          "The name " + name + " cannot be given to a new project on this broker. Choose another.");
    }
    requireRoom(
        tx.sql.number("SELECT count(*) FROM project WHERE account = ?", account),
        ProjectLimits.PROJECTS_PER_ACCOUNT,
        "projects of one account",
        "Delete one.");
    requireRoom(
        tx.sql.number("SELECT count(*) FROM project"),
        ProjectLimits.PROJECTS,
        "projects on a broker",
        "Delete one, or have its operator run `rollcall access usage`.");
    tx.sql.send(
        "INSERT INTO project (id, name, creator, account, repo_id, min_access, seq, bytes) VALUES (?, ?, ?, ?, 0, ?, 0, 0)",
        id,
        name,
        creator.pubkey(),
        account,
        Tables.word(minAccess));
    if (repo != null) {
      putRepository(id, repo, minAccess);
    }
    tx.members().invite(withId(id), creator);
    return tx.members().admit(name, creator.pubkey());
  }

  /**
   * Names another repository or level, or proves the same. Members are checked against it at once.
   */
  public void setRepository(StoredMember admin, StoredProject.Repo repo, AccessLevel minAccess)
      throws SQLException {
    StoredProject project = admin.project();
    project.requireReadable();
    StoredProject.Repo before = project.repo();
    boolean same = before != null && before.url().equals(repo.url());
    putRepository(
        project.id(), same && !repo.proved() ? Objects.requireNonNull(before) : repo, minAccess);
    if (!same) {
      set(project.id(), "former_repo = NULL");
    }
    if (before != null && !before.url().host().equals(repo.url().host())) {
      tx.members()
          .forgetCodeHost(
              project,
              "The project has moved to "
                  + repo.url()
                  + ". Join again with a token for it: your agents and mail are kept.");
    }
    tx.sql.send(
        "UPDATE member SET check_at = ? WHERE project = ? AND check_at IS NOT NULL",
        tx.now(),
        project.id());
    if (!same || minAccess != project.minAccess()) {
      tx.log(project.id())
          .ofMember("repository_changed", admin.member().name(), repo.url().toString());
    }
  }

  /**
   * Keeps the repository's number, so that a namesake opens nothing later, and follows a rename.
   */
  public void follow(StoredProject project, Repository url, long repoId) throws SQLException {
    tx.sql.send(
        "UPDATE project SET repo_id = ? WHERE id = ? AND repo_id = 0", repoId, project.id());
    if (tx.sql.update(
            "UPDATE project SET former_repo = repo, repo = ? WHERE id = ? AND repo != ?",
            url.toString(),
            project.id(),
            url.toString())
        > 0) {
      tx.log(project.id()).ofProject("repository_changed", url.toString());
    }
  }

  public void noteProof(StoredProject project) throws SQLException {
    set(project.id(), "repo_proved = TRUE");
  }

  /** A higher layer's rows go too, by their foreign keys. */
  public void delete(StoredProject project) throws SQLException {
    tx.sql.lock(Database.GENERAL);
    for (StoredAgent agent : tx.agents().all(project.id())) {
      tx.endHandleOf(agent);
    }
    for (String table : Tables.OF_A_PROJECT) {
      tx.sql.send("DELETE FROM " + table + " WHERE project = ?", project.id());
    }
    tx.attachments().releaseAll(project.id());
    tx.logs().delete(project.id());
    tx.tokens().endWithProject(project.id());
    tx.sql.send("DELETE FROM project WHERE id = ?", project.id());
    tx.sql.signal(Topics.LOG, project.id());
  }

  static void requireRoom(long used, long limit, String what, String advice) {
    if (used >= limit) {
      throw ErrorCode.RATE_LIMITED.because(
          "There are already " + limit + " " + what + ", which is the limit. " + advice);
    }
  }

  private void putRepository(String project, StoredProject.Repo repo, AccessLevel minAccess)
      throws SQLException {
    set(
        project,
        "repo = ?, repo_id = ?, repo_proved = ?, min_access = ?",
        repo.url().toString(),
        repo.id(),
        repo.proved(),
        Tables.word(minAccess));
  }

  private static List<StoredProject> shownTo(Pubkey seeker, List<StoredProject> projects) {
    return projects.stream()
        .filter(
            project ->
                Objects.requireNonNull(project.repo()).proved() || project.creator().equals(seeker))
        .distinct()
        .sorted(Comparator.comparing(StoredProject::name))
        .toList();
  }

  void set(String id, String columns, @Nullable Object... values) throws SQLException {
    tx.set("project", columns, values, "id = ?", id);
  }

  List<StoredProject> enterWhere(String condition, Object... arguments) throws SQLException {
    return tx.findAndEnter(same -> where(condition, arguments), StoredProject::id);
  }

  private List<StoredProject> where(String condition, Object... arguments) throws SQLException {
    return tx.sql.list(SELECT + "WHERE " + condition, Projects::project, arguments);
  }

  private static StoredProject project(ResultSet row) throws SQLException {
    String repo = row.getString("repo");
    return new StoredProject(
        row.getString("id"),
        row.getString("name"),
        Pubkey.parse(row.getString("creator")),
        repo == null
            ? null
            : new StoredProject.Repo(
                Repository.parse(repo), row.getLong("repo_id"), row.getBoolean("repo_proved")),
        Tables.constant(AccessLevel.class, row.getString("min_access")),
        row.getLong("seq"),
        Tables.keyIn(row, "founder"),
        Tables.keyIn(row, "sealing_key"),
        row.getString("stamp"));
  }
}
