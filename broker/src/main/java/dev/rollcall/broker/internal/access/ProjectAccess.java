package dev.rollcall.broker.internal.access;

import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.Pubkey;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What tokens and accounts need of the projects, which stand on them. */
public interface ProjectAccess {
  /** A project, and what it counts against. */
  record Held(String account, String project, long bytes) {}

  /** The project of that name, if the device acts for one of its admins. */
  Token.ForProject forInvite(Sql sql, Pubkey device, String project) throws SQLException;

  /** A token that came with a project is being used for the first time. Throws to refuse it. */
  void admit(Sql sql, Token token, Pubkey device) throws SQLException;

  void endHandles(Sql sql, String token) throws SQLException;

  /**
   * Ends the handles that stand on a former shared token. Both are digests.
   *
   * @param former null for every one but the current
   */
  CompletableFuture<?> followRotation(@Nullable String former, String current);

  /** The names of the projects that the device's identity is a member of. */
  List<String> projectsOf(Sql sql, Pubkey device) throws SQLException;

  List<Held> all(Sql sql) throws SQLException;

  void delete(Sql sql, String project) throws SQLException;
}
