package dev.rollcall.broker.internal.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.roster.Roster;
import dev.rollcall.broker.internal.roster.RosterWriter;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.Line.Purpose;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Making, listing and revoking access tokens. */
public record TokenRoutes(
    Database database,
    Tokens tokens,
    Roster roster,
    RosterWriter rosterWriter,
    InstantSource clock) {
  private static final int BODY_BYTES = 64 * 1024;
  private static final long PERSON_MS = 7 * 24 * 3_600_000L;

  /**
   * @param gone the keys that can no longer log in
   */
  private record Revocation(List<Token> changed, List<Grant> ended, List<Pubkey> gone) {}

  public void addTo(Router router) {
    router
        .supports(Feature.ACCESS)
        .post("/access/invite", Access.LOGIN, BODY_BYTES, this::invite)
        .get("/access", Access.LOGIN, this::list)
        .post("/access/revoke", Access.LOGIN, BODY_BYTES, this::revoke);
  }

  private CompletionStage<Reply> invite(Request request) {
    Caller caller = request.caller();
    Pubkey maker = caller.requireKey();
    JsonNode json = request.json();
    Purpose purpose = Purpose.parse(Json.text(json, "purpose"));
    if (purpose != Purpose.MEMBER
        && caller.admission().token() == null
        && tokens.shared().isEmpty()) {
      return CompletableFuture.completedFuture(Reply.json(Map.of()));
    }
    String name = name(json, "name");
    if (purpose == Purpose.MEMBER && Naming.fold(name).equals(Grant.OPERATOR)) {
      throw ErrorCode.BAD_NAME.because("That name stands for the broker's home. Choose another.");
    }
    Pubkey key = Pubkey.parse(Json.text(json, "key"));
    String project = Json.optionalText(json, "project");
    return database
        .transact(
            sql -> {
              TokenStore store = tokens.store(sql);
              Pubkey identity = DeviceIndex.actsFor(sql, maker);
              boolean grant = Token.isGrant(purpose);
              Token.Origin origin = origin(store, caller, grant, name(json, "by"));
              String shared = !grant && origin.parent() == null ? tokens.shared() : "";
              String secret = tokens.secrets().make(grant ? null : identity, shared);
              String id = Token.idOf(secret);
              Token.ForProject place =
                  grant && project != null
                      ? tokens.projects().forInvite(sql, maker, project)
                      : null;
              origin = origin.account().isEmpty() ? origin.countingFor(id) : origin;
              Token token =
                  new Token(
                      id,
                      purpose,
                      name,
                      origin,
                      place,
                      key,
                      null,
                      expiry(purpose),
                      Token.State.OPEN,
                      1);
              store.add(token, tokens::isOver);
              return Map.entry(secret, token);
            })
        .thenApply(
            made -> {
              tokens.note(made.getValue());
              return Reply.json(Map.of("token", made.getKey())).uncached();
            });
  }

  /** A grant that the operator makes is an account of its own, which is left empty here. */
  private Token.Origin origin(TokenStore store, Caller caller, boolean grant, String callsItself)
      throws SQLException {
    Pubkey maker = caller.requireKey();
    Token own = ownToken(store, caller);
    if (own == null) {
      return grant && caller.admission().operator()
          ? new Token.Origin(null, "", null, maker, Grant.OPERATOR)
          : new Token.Origin(
              null, caller.account(), caller.admission().shared(), maker, callsItself);
    }
    String parent = own.grant();
    String by = parent == null ? callsItself : store.withId(parent).orElse(own).name();
    return new Token.Origin(parent, own.origin().account(), own.origin().shared(), maker, by);
  }

  private static @Nullable Token ownToken(TokenStore store, Caller caller) throws SQLException {
    store.requireLoginHolds(caller);
    String id = caller.admission().token();
    if (id == null) {
      return null;
    }
    Token own = store.withId(id).orElseThrow();
    if (own.purpose() == Purpose.BOT) {
      throw ErrorCode.NOT_ALLOWED.because(
          "A bot lets nobody in or out. Run this in a person's home.");
    }
    return own;
  }

  private long expiry(Purpose purpose) {
    return switch (purpose) {
      case MEMBER -> clock.millis() + PERSON_MS;
      case DEVICE -> clock.millis() + DeviceLog.INVITE_MS;
      case RECOVERY, BOT -> Long.MAX_VALUE;
    };
  }

  private CompletionStage<Reply> list(Request request) {
    return database.read(
        sql ->
            Reply.json(
                grantsAmong(inReach(tokens.store(sql), request.caller())).stream()
                    .map(grant -> grant.asGrant(List.of()))
                    .toList()));
  }

  /** The operator's reach is every token. Anyone else's is what they made, and what that made. */
  private List<Token> inReach(TokenStore store, Caller caller) throws SQLException {
    Token own = ownToken(store, caller);
    if (caller.admission().operator()) {
      return store.all();
    }
    Set<Token> made =
        new HashSet<>(store.madeBy(DeviceIndex.actsFor(store.sql(), caller.requireKey())));
    made.removeIf(token -> token.origin().shared() == null && token.origin().parent() == null);
    List<Token> around = new ArrayList<>(made);
    String grant = own == null ? null : own.grant();
    if (own != null) {
      around.add(own);
    }
    return store
        .treeAround(around)
        .from(
            token ->
                made.contains(token) || (grant != null && grant.equals(token.origin().parent())));
  }

  private List<Token> grantsAmong(List<Token> some) {
    return some.stream()
        .filter(token -> token.isGrant() && !tokens.isOver(token))
        .sorted(
            Comparator.comparing((Token token) -> Naming.fold(token.name()))
                .thenComparing(Token::id))
        .toList();
  }

  private CompletionStage<Reply> revoke(Request request) {
    JsonNode json = request.json();
    String name = Json.text(json, "name");
    List<String> keep = json.path("keep").valueStream().map(JsonNode::asText).toList();
    return database
        .transact(sql -> revoke(tokens.store(sql), request.caller(), name, keep))
        .thenApply(
            done -> {
              tokens.noteRevocation(done.changed());
              // They can no longer unregister, and would count against their inviter for days.
              for (Pubkey key : done.gone()) {
                roster
                    .list(key, clock.millis())
                    .forEach(each -> rosterWriter.unregister(each.address()));
              }
              return Reply.json(done.ended());
            });
  }

  private Revocation revoke(TokenStore store, Caller caller, String name, List<String> keep)
      throws SQLException {
    List<Token> reach = inReach(store, caller);
    TokenTree tree = new TokenTree(reach);
    String where = caller.admission().operator() ? "at this broker" : "among those whom you let in";
    List<Token> ending = named(name, grantsAmong(reach), where);
    List<Token> below = new ArrayList<>(grantsAmong(tree.from(ending::contains)));
    below.removeAll(ending);
    Set<Token> kept = new HashSet<>();
    for (String each : keep) {
      kept.addAll(named(each, below, "among those whom " + name + " let in"));
    }
    List<Token> changed = tree.end(ending, kept::contains);
    store.save(changed);

    Set<String> listed = new HashSet<>();
    grantsAmong(reach).forEach(grant -> listed.add(grant.id()));
    List<Grant> ended = new ArrayList<>();
    List<Pubkey> gone = new ArrayList<>();
    for (Token token :
        changed.stream().filter(each -> each.state() == Token.State.ENDED).toList()) {
      Pubkey holder = token.holder();
      if (listed.contains(token.id())) {
        ended.add(
            token.asGrant(
                holder == null ? List.of() : tokens.projects().projectsOf(store.sql(), holder)));
      }
      if (holder != null) {
        gone.add(holder);
      }
    }
    return new Revocation(changed, ended, gone);
  }

  /** Namesakes that one inviter let in are one person, invited again or to a second project. */
  private static List<Token> named(String name, List<Token> grants, String where) {
    String wanted = Naming.fold(name);
    List<Token> found =
        wanted.length() < Grant.SHORT_ID
            ? List.of()
            : grants.stream().filter(grant -> grant.id().startsWith(wanted)).toList();
    if (found.isEmpty()) {
      found = grants.stream().filter(grant -> Naming.fold(grant.name()).equals(wanted)).toList();
    }
    if (found.isEmpty()) {
      throw ErrorCode.UNKNOWN_TOKEN.because(
          "Nobody is named " + name + " " + where + ". `rollcall access list` shows who is.");
    }
    if (found.stream().map(TokenRoutes::inviterAndUse).distinct().count() > 1) {
      List<String> choices =
          found.stream()
              .map(each -> each.id().substring(0, Grant.SHORT_ID) + " by " + each.origin().by())
              .toList();
      throw ErrorCode.AMBIGUOUS_TOKEN.because(
          "Several are named "
              + name
              + ": "
              + String.join(", ", choices)
              + ". Give an id instead.");
    }
    return found;
  }

  /** Two bots of one name are two bots. */
  private static String inviterAndUse(Token grant) {
    Token.Origin origin = grant.origin();
    String inviter = origin.shared() == null ? origin.by() : origin.account();
    return Objects.requireNonNullElse(origin.parent(), inviter)
        + (grant.purpose() == Purpose.BOT ? " " + grant.key() : "");
  }

  private static String name(JsonNode json, String field) {
    String name = Naming.strip(Json.text(json, field));
    if (!Naming.VALID.matcher(name).matches()) {
      throw ErrorCode.BAD_NAME.because(
          "A name has 1 to 63 characters, no # or /, and does not start with - or @.");
    }
    return name;
  }
}
