package dev.rollcall.broker.internal.projects.ledger;

import dev.rollcall.broker.internal.access.ProjectAccess;
import dev.rollcall.broker.internal.access.Token;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectNames;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes the ledger follow the access tokens: an invite may add a member, and handles end. */
public record TokenFollower(Ledger ledger) implements ProjectAccess {
  /** Handles that hold, or could again. */
  private static final String ALIVE = "standing IN ('online', 'lapsed', 'suspended')";

  @Override
  public Token.ForProject forInvite(Sql sql, Pubkey device, String project) throws SQLException {
    Tx tx = ledger.begin(sql);
    StoredProject found =
        tx.members()
            .admitDevice(ProjectNames.project(project), device)
            .requireAdmin("let others in")
            .project();
    return new Token.ForProject(found.id(), !found.isSealed());
  }

  @Override
  public void admit(Sql sql, Token token, Pubkey device) throws SQLException {
    Token.ForProject invited = token.project();
    if (invited == null) {
      return;
    }
    Tx tx = ledger.begin(sql);
    tx.enter(invited.id());
    StoredProject project =
        tx.projects().find(invited.id()).orElseThrow(() -> withdrawn("its project is gone"));
    Pubkey identity = tx.identityOf(device);
    StoredMember before =
        tx.members().withKey(project, identity).filter(StoredMember::isCurrent).orElse(null);
    if (before != null) {
      if (!Naming.fold(before.member().name()).equals(Naming.fold(token.name()))) {
        throw ErrorCode.NAME_TAKEN.because(
            "This home is already a member of %s, as %s. The invite is for %s, and still works for them. Pass it on to them."
                .formatted(project.name(), before.quotedName(), ProjectNames.quoted(token.name())));
      }
      return;
    }
    Pubkey inviter = DeviceIndex.identityOf(sql, token.origin().maker());
    if (tx.members()
        .withKey(project, inviter)
        .filter(one -> one.isCurrent() && one.isAdmin())
        .isEmpty()) {
      throw withdrawn("its maker is no longer an admin of " + project.name());
    }
    if (invited.admits()) {
      if (project.isSealed()) {
        throw withdrawn(project.name() + " has been sealed since");
      }
      tx.members().invite(project, new Member(token.name(), identity, Member.Role.MEMBER));
    }
  }

  @Override
  public void endHandles(Sql sql, String token) throws SQLException {
    Tx tx = ledger.begin(sql);
    for (StoredAgent agent : tx.agents().enterWhere("access_token = ? AND " + ALIVE, token)) {
      tx.leases().dismiss(agent, Handle.State.TOKEN_ENDED);
    }
  }

  /** Claims stand, since most of their holders are about to join again with the new token. */
  @Override
  public CompletableFuture<?> followRotation(@Nullable String former, String current) {
    // Until each has been checked again, no heartbeat is answered from memory.
    ledger.heartbeats.forgetAll();
    return ledger.transactUnder(
        Database.GENERAL,
        tx -> {
          // These joined before the broker asked for a token, or before it noted which.
          tx.sql.send("UPDATE agent SET shared_token = ? WHERE shared_token = ''", current);
          for (StoredAgent agent :
              former == null
                  ? tx.agents().enterWhere("shared_token != ? AND " + ALIVE, current)
                  : tx.agents().enterWhere("shared_token = ? AND " + ALIVE, former)) {
            tx.leases().end(agent, Handle.State.TOKEN_ENDED);
          }
          return true;
        });
  }

  @Override
  public List<String> projectsOf(Sql sql, Pubkey device) throws SQLException {
    return ledger.begin(sql).projects().of(DeviceIndex.identityOf(sql, device)).stream()
        .map(StoredProject::name)
        .toList();
  }

  @Override
  public List<Held> all(Sql sql) throws SQLException {
    return sql.list(
        "SELECT account, name, bytes FROM project ORDER BY name",
        row -> new Held(row.getString("account"), row.getString("name"), row.getLong("bytes")));
  }

  @Override
  public void delete(Sql sql, String project) throws SQLException {
    Projects projects = ledger.begin(sql).projects();
    StoredProject found = projects.named(project).orElse(null);
    if (found != null) {
      projects.delete(found);
    }
  }

  private static RollcallException withdrawn(String why) {
    return ErrorCode.INVITE_USED.because(
        "This invite no longer works: " + why + ". Ask for a new one.");
  }
}
