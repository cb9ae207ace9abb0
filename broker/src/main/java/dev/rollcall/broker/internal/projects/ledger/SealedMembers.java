package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.logs.Append;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Signers;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Makes the ledger follow the signed logs: a sealed project's members are those of its log, and a
 * revoked device loses its handles and requests. Thread-safe.
 */
final class SealedMembers {
  private static final int LOGS_KEPT = 4;

  /** The logs last written, so that a run of entries does not read a long one each time. */
  private final Map<String, MemberLog> recent = new LinkedHashMap<>();

  /** Returns the log's length. */
  long append(Tx tx, Append append) throws SQLException {
    // It rests on the devices' logs, and counts against the cap of all logs.
    tx.sql.lock(Database.GENERAL);
    Pubkey caller = tx.identityOf(append.caller());
    MemberLog log = takeOut(tx, append.log());
    if (log.isEmpty() && append.entries().stream().noneMatch(entry -> entry.seq() == 1)) {
      throw ErrorCode.UNKNOWN_PROJECT.because("This broker has no sealed project with that id.");
    }
    List<Entry> fresh = tx.logs().newIn(append, log);
    if (!isAdmin(log, caller)) {
      requireOpenInvites(tx, log, fresh);
    }
    Set<Pubkey> holders = log.holders().keySet();
    Map<Pubkey, DeviceLog> devices = new HashMap<>();
    for (Pubkey identity : Signers.namedIn(log, fresh)) {
      devices.put(identity, tx.logs().load(new DeviceLog(identity)));
    }
    Signers.apply(log, fresh, identity -> Objects.requireNonNull(devices.get(identity)));
    if (!fresh.isEmpty()) {
      StoredProject project =
          fresh.get(0).seq() == 1
              ? start(tx, log, caller, append.account())
              : tx.projects().withId(log.name());
      requireRoomLeftForAdmins(tx, project, log, fresh);
      matchMembers(tx, project, log, fresh.get(fresh.size() - 1).identity());
      noteKey(tx, log);
    }
    tx.logs().save(append, log, fresh, holders, caller);
    long length = log.length();
    keep(log);
    return length;
  }

  private synchronized void keep(MemberLog log) {
    if (recent.size() == LOGS_KEPT) {
      recent.remove(recent.keySet().iterator().next());
    }
    recent.put(log.name(), log);
  }

  /** An identity's log has grown. */
  static void follow(Tx tx, DeviceLog log, DeviceIndex.Changes changes) throws SQLException {
    List<Pubkey> fallen = changes.fallen();
    // An admin can invite any key, so no membership may stop a revocation, or a log that is here.
    if (fallen.isEmpty()) {
      for (Pubkey device : changes.added()) {
        requireMayBeADevice(tx, log, device);
      }
    }
    // Those that it was removed from too, where its requests may stand.
    tx.projects().enterWhere("id IN (SELECT project FROM member WHERE pubkey = ?)", log.identity());
    for (StoredProject project : tx.projects().of(log.identity())) {
      tx.projects().restamp(project.id());
      if (!fallen.isEmpty()) {
        tx.projects().set(project.id(), "sealing_key = NULL");
      }
    }
    for (Pubkey device : fallen) {
      tx.projects().enterWhere("id IN (SELECT project FROM member WHERE pubkey = ?)", device);
      tx.pool().withdrawAllSignedBy(device);
      for (StoredAgent agent : tx.agents().runningOn(device)) {
        tx.leases().dismiss(agent, Handle.State.REVOKED);
      }
    }
  }

  private static void requireMayBeADevice(Tx tx, DeviceLog log, Pubkey key) throws SQLException {
    String member = "SELECT count(*) FROM member WHERE pubkey = ? AND removed IS NULL";
    // Any holder of a bot's token could otherwise shut the others out.
    if (tx.sql.number(member + " AND role = 'bot'", key) > 0) {
      throw ErrorCode.NOT_ALLOWED.because(
          "This key is a project's bot, and a bot has no devices. Use its token in each home instead. If the key is a person's, leave that project: `rollcall project list` shows it.");
    } else if (!key.equals(log.identity()) && tx.sql.number(member, key) > 0) {
      throw ErrorCode.NOT_ALLOWED.because(
          "This home's key is a member of a project. Make a new home for the device.");
    }
  }

  // It is out of the map while it changes, and a transaction that was undone shows in its head.
  private MemberLog takeOut(Tx tx, String id) throws SQLException {
    MemberLog kept;
    synchronized (this) {
      kept = recent.remove(id);
    }
    return kept != null && tx.logs().head(id).equals(Optional.of(kept.head()))
        ? kept
        : tx.logs().load(new MemberLog(id));
  }

  /** Makes the project, or seals the one that has the log's id. */
  private static StoredProject start(Tx tx, MemberLog log, Pubkey caller, String account)
      throws SQLException {
    StoredProject project = tx.projects().find(log.name()).orElse(null);
    if (project == null) {
      Member founder =
          log.member(log.founder())
              .map(MemberLog.Listed::member)
              .filter(member -> member.pubkey().equals(caller))
              .orElseThrow(() -> Projects.unknown(log.project()));
      tx.projects().create(log.name(), log.project(), founder, account, null, AccessLevel.WRITE);
    } else {
      if (!project.name().equals(log.project())) {
        throw Projects.unknown(log.project());
      }
      tx.members().admit(project.name(), log.founder()).requireAdmin("seal it");
      if (project.repo() != null) {
        throw ErrorCode.NOT_ALLOWED.because(
            project.name()
                + " lets people in by its repository, so it cannot be sealed. Make a new project without one.");
      }
      tx.sql.send("UPDATE notice SET detail = NULL WHERE project = ?", project.id());
      tx.sql.send("UPDATE request SET reason = NULL WHERE project = ?", project.id());
      tx.reservations().endAllIn(project.id());
      tx.ledger.listener.onSealing(tx, project);
      tx.log(project.id()).ofProject("project_sealed", log.founder().toString());
    }
    tx.projects().set(log.name(), "founder = ?", log.founder());
    return tx.projects().withId(log.name());
  }

  /**
   * What an admin uploads or has built on is history that a restore lost, and stands even if its
   * invite has been withdrawn since.
   */
  private static void requireOpenInvites(Tx tx, MemberLog log, List<Entry> fresh)
      throws SQLException {
    for (int i = fresh.size() - 1; i >= 0 && !isAdmin(log, fresh.get(i).identity()); i--) {
      if (fresh.get(i).op().equals("accept")) {
        tx.logs().requireNotWithdrawn(log.name(), fresh.get(i).key("invite"));
      }
    }
  }

  private static boolean isAdmin(MemberLog log, Pubkey identity) {
    return log.member(identity).filter(it -> it.member().role() == Member.Role.ADMIN).isPresent();
  }

  /** Any member may make a key, and must not fill the log by that until nobody can be let in. */
  private static void requireRoomLeftForAdmins(
      Tx tx, StoredProject project, MemberLog log, List<Entry> fresh) throws SQLException {
    List<Entry> rotations =
        fresh.stream()
            .filter(entry -> entry.op().equals("rotate"))
            .filter(
                entry ->
                    log.member(entry.identity()).isPresent() && !isAdmin(log, entry.identity()))
            .toList();
    int needed = project.sealingKey() == null ? 1 : 0;
    if (rotations.size() > needed && tx.logs().isHalfFull(log.name())) {
      throw ErrorCode.RATE_LIMITED.because(
          "The log of "
              + project.name()
              + " is half full, so an admin must make its next key. Ask one to post a request.");
    }
  }

  private static void matchMembers(Tx tx, StoredProject project, MemberLog log, Pubkey actor)
      throws SQLException {
    Set<Member> listed = new LinkedHashSet<>(tx.members().current(project));
    String by =
        log.member(actor).map(one -> ProjectNames.quoted(one.member().name())).orElse("An admin");
    for (Member member : listed) {
      if (log.named(member.name())
          .filter(one -> one.member().pubkey().equals(member.pubkey()))
          .isEmpty()) {
        StoredMember leaving = tx.members().withKey(project, member.pubkey()).orElseThrow();
        tx.members().expel(leaving, by, member.pubkey().equals(actor));
      }
    }
    // Admins first, so that one who steps down is never the last.
    for (Member member :
        log.members().stream()
            .map(MemberLog.Listed::member)
            .filter(member -> !listed.contains(member))
            .sorted(Comparator.comparing(Member::role))
            .toList()) {
      tx.members().invite(project, member);
    }
  }

  /** Texts wait for a new key while someone who has gone may know the current one. */
  private static void noteKey(Tx tx, MemberLog log) throws SQLException {
    Pubkey key = log.isKeyExposed() || reachesRevoked(tx, log) ? null : log.keys().current();
    tx.projects().set(log.name(), "sealing_key = ?", key);
    tx.projects().restamp(log.name());
  }

  /** Whether the key is wrapped to an identity's earlier key, which a revoked device may have. */
  private static boolean reachesRevoked(Tx tx, MemberLog log) throws SQLException {
    return tx.sql
        .list(
            """
            SELECT l.name, l.current_key FROM member m JOIN log l ON l.name = m.pubkey
            WHERE m.project = ? AND EXISTS (SELECT 1 FROM device d WHERE d.identity = m.pubkey AND d.revoked)""",
            row -> {
              Pubkey current = Pubkey.parse(row.getString("current_key"));
              return log.member(Pubkey.parse(row.getString("name")))
                  .filter(member -> !member.wrappedTo().equals(current))
                  .isPresent();
            },
            log.name())
        .contains(true);
  }
}
