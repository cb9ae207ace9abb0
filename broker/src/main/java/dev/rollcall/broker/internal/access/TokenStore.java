package dev.rollcall.broker.internal.access;

import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.logs.LogStore;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Line.Purpose;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rows of the tokens, within one transaction.
 *
 * @param file takes each change too, where the database is in memory
 */
public record TokenStore(Sql sql, ProjectAccess projects, @Nullable TokenFile file) {
  public static final String LAYER = "access";

  public static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE token (
            id TEXT PRIMARY KEY, purpose TEXT NOT NULL, name TEXT NOT NULL, parent TEXT,
            account TEXT NOT NULL, shared TEXT, maker TEXT NOT NULL, maker_name TEXT NOT NULL,
            project TEXT, admits BOOLEAN NOT NULL, line_key TEXT NOT NULL, holder TEXT,
            expires BIGINT NOT NULL, state TEXT NOT NULL, version BIGINT NOT NULL);
          CREATE INDEX token_account ON token (account);
          CREATE INDEX token_project ON token (project);
          CREATE INDEX token_holder ON token (holder);
          CREATE INDEX token_maker ON token (maker)
          """);

  /** Its signal is a token as JSON, or the id of one that was deleted. */
  static final String TOPIC = "token";

  /** All are kept in memory. */
  private static final int TOKENS = 50_000;

  private static final int TOKENS_PER_ACCOUNT = 10_000;

  private static final String COLUMNS =
      "id, purpose, name, parent, account, shared, maker, maker_name, project, admits, line_key, holder, expires, state, version";

  /** An identity's keys; it takes the identity twice. */
  private static final String KEYS =
      "(SELECT pubkey FROM device WHERE identity = ? UNION SELECT ?)";

  /**
   * Ends the tokens that came with a member's or a bot's place in a project, and the spare invites
   * under their name, by which they could come back.
   */
  public void endWithMember(String project, Pubkey identity, String name) throws SQLException {
    sql.lock(Database.GENERAL);
    Set<Token> ending =
        new LinkedHashSet<>(
            where(
                "project = ? AND (line_key = ? OR holder IN " + KEYS + ")",
                project,
                identity,
                identity,
                identity));
    where("project = ? AND purpose = 'member'", project).stream()
        .filter(invite -> Naming.fold(invite.name()).equals(Naming.fold(name)))
        .forEach(ending::add);
    end(List.copyOf(ending));
  }

  /** A person keeps their way to the relay. Bots and unused invites have no other purpose. */
  public void endWithProject(String project) throws SQLException {
    sql.lock(Database.GENERAL);
    end(where("project = ? AND (purpose = 'bot' OR holder IS NULL)", project));
  }

  /** Exact, for work that would outlast a revocation which is in the same commit. */
  public void requireLoginHolds(Caller caller) throws SQLException {
    caller.requireLoginHolds();
    String id = caller.admission().token();
    if (id != null && withId(id).filter(token -> token.state() == Token.State.OPEN).isEmpty()) {
      throw Caller.loginEnded();
    }
  }

  /** Follows an identity's log: its revocations, and the lines that it has closed. */
  void follow(DeviceLog log, List<Pubkey> fallen) throws SQLException {
    Pubkey identity = log.identity();
    List<Token> made = madeBy(identity);
    end(
        made.stream()
            .filter(token -> !token.isGrant() && token.holder() == null)
            .filter(token -> log.hasClosed(token.key()))
            .toList());
    if (!fallen.isEmpty()) {
      List<Token> own = new ArrayList<>(made);
      own.addAll(heldBy(identity));
      save(treeAround(own).endWith(fallen, log));
    }
  }

  Optional<Token> withId(String id) throws SQLException {
    return where("id = ?", id).stream().findFirst();
  }

  List<Token> all() throws SQLException {
    return where("TRUE");
  }

  List<Token> heldBy(Pubkey identity) throws SQLException {
    return where("holder IN " + KEYS, identity, identity);
  }

  List<Token> madeBy(Pubkey identity) throws SQLException {
    return where("maker IN " + KEYS, identity, identity);
  }

  /** The whole of the chains of invites that these tokens are in. */
  TokenTree treeAround(Collection<Token> tokens) throws SQLException {
    List<Token> all = new ArrayList<>();
    for (String account :
        tokens.stream().map(each -> each.origin().account()).distinct().toList()) {
      all.addAll(where("account = ?", account));
    }
    return new TokenTree(all);
  }

  /** Tokens that are over are kept to tell their holders why, until their room is needed. */
  void add(Token token, Predicate<Token> isOver) throws SQLException {
    makeRoom(
        TOKENS_PER_ACCOUNT,
        "in one chain of invites",
        isOver,
        "account = ?",
        token.origin().account());
    makeRoom(TOKENS, "on a broker", isOver, "TRUE");
    save(List.of(token));
  }

  /** Stores tokens, and ends the handles of those that are no longer open. */
  void save(List<Token> changed) throws SQLException {
    for (Token token : changed) {
      write(token);
      sql.signal(TOPIC, Json.string(token));
      if (token.state() != Token.State.OPEN) {
        projects.endHandles(sql, token.id());
        if (token.project() != null) {
          // Or the line would still work for whoever has another way to the relay.
          LogStore.withdrawInvite(sql, token.project().id(), token.key());
        }
      }
    }
    if (file != null && !changed.isEmpty()) {
      file.add(changed);
    }
  }

  void write(Token token) throws SQLException {
    Token.Origin origin = token.origin();
    Token.ForProject project = token.project();
    sql.update("DELETE FROM token WHERE id = ?", token.id());
    sql.update(
        "INSERT INTO token (" + COLUMNS + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        token.id(),
        token.purpose().toString(),
        token.name(),
        origin.parent(),
        origin.account(),
        origin.shared(),
        origin.maker(),
        origin.by(),
        project == null ? null : project.id(),
        project != null && project.admits(),
        token.key(),
        token.holder(),
        token.expires(),
        token.state().name(),
        token.version());
  }

  private void end(List<Token> ending) throws SQLException {
    save(treeAround(ending).end(ending, token -> false));
  }

  private void makeRoom(
      int limit, String what, Predicate<Token> isOver, String condition, Object... arguments)
      throws SQLException {
    long count = sql.number("SELECT count(*) FROM token WHERE " + condition, arguments);
    if (count < limit) {
      return;
    }
    List<Token> over = where(condition, arguments).stream().filter(isOver).toList();
    if (count - over.size() >= limit) {
      throw ErrorCode.RATE_LIMITED.because(
          "There are already %d access tokens %s, which is the limit. End some with `rollcall access revoke`."
              .formatted(limit, what));
    }
    for (Token token : over) {
      sql.update("DELETE FROM token WHERE id = ?", token.id());
      sql.signal(TOPIC, token.id());
    }
    if (file != null) {
      file.replace(all());
    }
  }

  private List<Token> where(String condition, Object... arguments) throws SQLException {
    return sql.list(
        "SELECT " + COLUMNS + " FROM token WHERE " + condition, TokenStore::token, arguments);
  }

  private static Token token(ResultSet row) throws SQLException {
    String project = row.getString("project");
    String holder = row.getString("holder");
    return new Token(
        row.getString("id"),
        Purpose.parse(row.getString("purpose")),
        row.getString("name"),
        new Token.Origin(
            row.getString("parent"),
            row.getString("account"),
            row.getString("shared"),
            Pubkey.parse(row.getString("maker")),
            row.getString("maker_name")),
        project == null ? null : new Token.ForProject(project, row.getBoolean("admits")),
        Pubkey.parse(row.getString("line_key")),
        holder == null ? null : Pubkey.parse(holder),
        row.getLong("expires"),
        Token.State.valueOf(row.getString("state")),
        row.getLong("version"));
  }
}
