package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Event;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who is in a project. A removed member's row stays, so that they can be told why, and return. */
public record Memberships(Tx tx) {

  /** The caller's membership, or the refusal that tells a stranger nothing. */
  public StoredMember admit(String name, Pubkey key) throws SQLException {
    return currentIn(name, tx.projects().named(name), key);
  }

  /** A handle opens its own project alone, whichever others its owner is in. */
  public StoredMember admit(String name, StoredAgent agent) throws SQLException {
    StoredMember owner = ownerOf(agent);
    if (!owner.project().name().equals(name)) {
      throw Projects.unknown(name);
    }
    return owner.requireCurrent();
  }

  /** Looks at the device once the project is locked, so that it cannot be revoked in between. */
  public StoredMember admitDevice(String name, Pubkey device) throws SQLException {
    Optional<StoredProject> project = tx.projects().named(name);
    return currentIn(name, project, tx.identityOf(device));
  }

  private StoredMember currentIn(String name, Optional<StoredProject> project, Pubkey key)
      throws SQLException {
    return withKey(project.orElseThrow(() -> Projects.unknown(name)), key)
        .orElseThrow(() -> Projects.unknown(name))
        .requireCurrent();
  }

  public StoredMember ownerOf(StoredAgent agent) throws SQLException {
    return withKey(tx.projects().withId(agent.project()), agent.owner()).orElseThrow();
  }

  public Optional<StoredMember> withKey(StoredProject project, Pubkey key) throws SQLException {
    return where(project, "pubkey = ?", key).stream().findFirst();
  }

  /** Removed members too, as long as nobody else has been given the name. */
  public Optional<StoredMember> withName(StoredProject project, String name) throws SQLException {
    return where(project, "folded = ?", Naming.fold(name)).stream().findFirst();
  }

  public StoredMember named(StoredProject project, String name) throws SQLException {
    return withName(project, name).orElseThrow(() -> unknown(project, name));
  }

  public List<Member> current(StoredProject project) throws SQLException {
    return where(project, "removed IS NULL ORDER BY folded").stream()
        .map(StoredMember::member)
        .toList();
  }

  /** Lets a key in by an admin's word, or changes a member's role. */
  public void invite(StoredProject project, Member member) throws SQLException {
    // The key must not become a device meanwhile.
    tx.sql.lock(Database.GENERAL);
    StoredMember namesake = withName(project, member.name()).orElse(null);
    StoredMember before =
        withKey(project, member.pubkey()).filter(StoredMember::isCurrent).orElse(null);
    if (before != null && !before.equals(namesake)) {
      throw ErrorCode.NAME_TAKEN.because(
          "That key is already a member of "
              + project.name()
              + ", as "
              + before.quotedName()
              + ". Use that name.");
    }
    if (!DeviceIndex.identityOf(tx.sql, member.pubkey()).equals(member.pubkey())) {
      // It names no key, since an admin must never take one from a broker.
      throw ErrorCode.BAD_KEY.because(
          "That key is one device of an identity. Invite the identity: `rollcall whoami` there shows it as Key.");
    }
    if (namesake != null && !namesake.member().pubkey().equals(member.pubkey())) {
      transferName(namesake, member.pubkey());
    }
    if (before != null && member.role() != Member.Role.ADMIN) {
      requireAnotherAdmin(before);
    }
    for (StoredMember suspended :
        where(project, "pubkey = ? AND suspended_at != 0", member.pubkey())) {
      // The admin's word takes the place of the token that failed.
      set(suspended, "check_at = NULL, token = NULL");
    }
    put(project, member, true);
    if (!member.equals(before == null ? null : before.member())) {
      tx.log(project.id())
          .ofMember(
              before == null ? "member_added" : "member_changed",
              member.name(),
              member.role().toString());
    }
  }

  /**
   * Makes a bot that of an admin's swarm: its agents take their requests, and it goes with them.
   */
  public StoredMember assignToSwarm(Pubkey key, StoredMember admin) throws SQLException {
    int assigned =
        tx.sql.update(
            """
        UPDATE member SET serves = ? WHERE project = ? AND pubkey = ? AND role = 'bot'
          AND removed IS NULL AND coalesce(serves, ?) = ?""",
            admin.member().pubkey(),
            admin.project().id(),
            key,
            admin.member().pubkey(),
            admin.member().pubkey());
    if (assigned == 0) {
      throw ErrorCode.UNKNOWN_MEMBER.because(
          "Seats need a bot of " + admin.project().name() + " that serves no other admin.");
    }
    return withKey(admin.project(), key).orElseThrow();
  }

  /** Lets a key in by its access to the repository. One that returns is who it was. */
  public StoredMember admitByRepository(StoredProject project, Pubkey key, String login)
      throws SQLException {
    StoredMember before = withKey(project, key).orElse(null);
    String name = before == null ? login : before.member().name();
    if (withName(project, name).filter(other -> !other.equals(before)).isPresent()) {
      // The same account on a second machine has a second key.
      name = name + "-" + key.abbreviated().substring(0, 6);
    }
    Member.Role role = before == null ? Member.Role.MEMBER : before.member().role();
    put(project, new Member(name, key, role), before != null && before.invited());
    tx.log(project.id()).ofMember("member_added", name, role.toString());
    return admit(project.name(), key);
  }

  /**
   * Whether an admin removed this key or this account of the code host. Only an invite undoes that.
   */
  public boolean isBarred(StoredProject project, Pubkey key, long account) throws SQLException {
    return tx.sql.number(
            "SELECT count(*) FROM member WHERE project = ? AND barred AND (pubkey = ? OR account = ?)",
            project.id(),
            key,
            account)
        > 0;
  }

  /** Whether the member is out by an admin's word, rather than for want of access. */
  public boolean isBarred(StoredMember member) throws SQLException {
    return !member.isCurrent()
        && isBarred(member.project(), member.member().pubkey(), accountOf(member));
  }

  /** Whether the key was removed for good, rather than suspended. */
  boolean isGone(String project, Pubkey key) throws SQLException {
    return tx.sql.number(
            "SELECT count(*) FROM member WHERE project = ? AND pubkey = ? AND removed IS NOT NULL AND suspended_at = 0",
            project,
            key)
        > 0;
  }

  /** By their own word, or by an admin's, which also ends what their account alone let in. */
  public void remove(StoredMember leaving, StoredMember by) throws SQLException {
    boolean willing = leaving.equals(by);
    if (!willing) {
      by.requireAdmin("remove others");
    }
    requireAnotherAdmin(leaving);
    expel(leaving, by.quotedName(), willing);
  }

  /** Removes a member on someone's word, whose right to give it has been checked. */
  void expel(StoredMember leaving, String by, boolean willing) throws SQLException {
    String verb =
        leaving.member().role() == Member.Role.BOT ? " revoked this bot." : " removed you.";
    String why = (willing ? "You left it." : by + verb) + " An admin can invite you again.";
    revoke(leaving, why);
    tx.tokens()
        .endWithMember(leaving.project().id(), leaving.member().pubkey(), leaving.member().name());
    for (StoredMember other : willing ? List.<StoredMember>of() : uninvitedKeysOf(leaving)) {
      revoke(other, why);
    }
    set(
        leaving,
        "invited = FALSE, role = ?, barred = ?",
        Tables.word(leaving.isAdmin() ? Member.Role.MEMBER : leaving.member().role()),
        !willing);
  }

  /** Shuts a member out for now. Their token and their requests stay, and their claims go back. */
  public void suspend(StoredMember member, String why) throws SQLException {
    if (!member.isCurrent()) {
      return;
    }
    String project = member.project().id();
    for (StoredAgent agent : tx.agents().ownedBy(project, member.member().pubkey())) {
      tx.leases().dismiss(agent, agent.mayResume() ? Handle.State.SUSPENDED : agent.handleState());
    }
    tx.log(project).ofMember(Event.MEMBER_REMOVED, member.member().name(), "suspended");
    tx.projects().restamp(project);
    set(member, "removed = ?, suspended_at = ?", why, tx.now());
  }

  /** Undoes a suspension, if there is one. The handles that it ended hold again. */
  public void reinstate(StoredMember member) throws SQLException {
    if (member.isSuspended()) {
      tx.log(member.project().id())
          .ofMember("member_added", member.member().name(), member.member().role().toString());
      put(member.project(), member.member(), member.invited());
    }
  }

  /**
   * Ends a membership for good, with its token, its requests, and its agents' handles and claims.
   */
  public void revoke(StoredMember leaving, String why) throws SQLException {
    String project = leaving.project().id();
    if (leaving.isCurrent() || leaving.isSuspended()) {
      for (StoredAgent agent : tx.agents().ownedBy(project, leaving.member().pubkey())) {
        tx.leases().dismiss(agent, Handle.State.REVOKED);
      }
      tx.projects().restamp(project);
      tx.pool().withdrawAllOf(project, leaving.member().pubkey());
      tx.log(project).ofMember(Event.MEMBER_REMOVED, leaving.member().name(), null);
    }
    set(leaving, "removed = ?, suspended_at = 0, check_at = NULL, token = NULL", why);
    for (StoredMember bot :
        where(
            leaving.project(),
            "serves = ? AND removed IS NULL AND role = 'bot'",
            leaving.member().pubkey())) {
      revoke(bot, "The admin whose swarm this bot served is no member any more.");
      tx.tokens().endWithMember(project, bot.member().pubkey(), bot.member().name());
    }
  }

  /** One host's tokens must not be shown to another, and its accounts mean nothing there. */
  void forgetCodeHost(StoredProject project, String why) throws SQLException {
    for (StoredMember member : where(project, "token IS NOT NULL")) {
      if (!member.invited() || member.isSuspended()) {
        revoke(member, why);
      }
    }
    tx.sql.send(
        "UPDATE member SET account = NULL, check_at = NULL, token = NULL WHERE project = ?",
        project.id());
  }

  public void set(StoredMember member, String columns, @Nullable Object... values)
      throws SQLException {
    tx.set(
        "member",
        columns,
        values,
        "project = ? AND pubkey = ?",
        member.project().id(),
        member.member().pubkey());
  }

  static RollcallException unknown(StoredProject project, String name) {
    return ErrorCode.UNKNOWN_MEMBER.because(
        project.name()
            + " has no member named "
            + ProjectNames.quoted(name)
            + ". `rollcall project members "
            + project.name()
            + "` lists them.");
  }

  /** The code host's number for the member, or 0 if they never showed a token. */
  private long accountOf(StoredMember member) throws SQLException {
    return tx.sql.number(
        "SELECT account FROM member WHERE project = ? AND pubkey = ?",
        member.project().id(),
        member.member().pubkey());
  }

  private List<StoredMember> uninvitedKeysOf(StoredMember member) throws SQLException {
    return where(
        member.project(),
        "account = ? AND (removed IS NULL OR suspended_at != 0) AND NOT invited",
        accountOf(member));
  }

  /** Gives a removed member's name, and the agents that go with it, to a new key. */
  private void transferName(StoredMember holder, Pubkey next) throws SQLException {
    if (holder.isCurrent()) {
      throw ErrorCode.NAME_TAKEN.because(
          holder.quotedName()
              + " already names another key in "
              + holder.project().name()
              + ". Choose another name, or remove that member first.");
    }
    revoke(holder, Objects.requireNonNull(holder.removed()));
    set(holder, "folded = NULL");
    tx.sql.send(
        "UPDATE agent SET owner = ? WHERE project = ? AND owner = ?",
        next,
        holder.project().id(),
        holder.member().pubkey());
  }

  private void put(StoredProject project, Member member, boolean invited) throws SQLException {
    // A revoked device is looked for in the projects that its identity is in by then.
    tx.sql.lock(Database.GENERAL);
    if (withKey(project, member.pubkey()).isEmpty()) {
      Projects.requireRoom(
          tx.sql.number("SELECT count(*) FROM member WHERE project = ?", project.id()),
          ProjectLimits.MEMBERS,
          "present and former members of " + project.name(),
          "Start another project.");
      tx.quota().requireRowIn("member", project.id());
    }
    tx.sql.send(
        """
        INSERT INTO member (project, pubkey, name, folded, role, invited, barred) VALUES (?, ?, ?, ?, ?, ?, FALSE)
        ON CONFLICT (project, pubkey) DO UPDATE SET name = excluded.name, folded = excluded.folded,
          role = excluded.role, invited = excluded.invited, barred = FALSE, removed = NULL,
          suspended_at = 0""",
        project.id(),
        member.pubkey(),
        member.name(),
        Naming.fold(member.name()),
        Tables.word(member.role()),
        invited);
    tx.projects().restamp(project.id());
    for (StoredAgent agent : tx.agents().ownedBy(project.id(), member.pubkey())) {
      tx.leases().reinstate(agent);
    }
  }

  private void requireAnotherAdmin(StoredMember one) throws SQLException {
    String admins =
        "SELECT count(*) FROM member WHERE project = ? AND role = 'admin' AND removed IS NULL";
    if (one.isCurrent() && one.isAdmin() && tx.sql.number(admins, one.project().id()) == 1) {
      throw ErrorCode.NOT_ALLOWED.because(
          one.quotedName()
              + " is the only admin of "
              + one.project().name()
              + ". Invite another with --admin first, or delete the project.");
    }
  }

  private List<StoredMember> where(StoredProject project, String condition, Object... arguments)
      throws SQLException {
    return tx.sql.list(
        "SELECT name, pubkey, role, invited, removed, suspended_at FROM member WHERE project = ? AND "
            + condition,
        row -> stored(project, row),
        Stream.concat(Stream.of(project.id()), Stream.of(arguments)).toArray());
  }

  private static StoredMember stored(StoredProject project, ResultSet row) throws SQLException {
    Member member =
        new Member(
            row.getString("name"),
            Pubkey.parse(row.getString("pubkey")),
            Tables.constant(Member.Role.class, row.getString("role")));
    return new StoredMember(
        project,
        member,
        row.getBoolean("invited"),
        row.getString("removed"),
        row.getLong("suspended_at"));
  }
}
