package dev.rollcall.broker.internal.access;

import dev.rollcall.broker.internal.http.HttpServer;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.broker.internal.logs.LogsLayer;
import dev.rollcall.broker.internal.storage.Database;
import dev.rollcall.broker.internal.storage.Sql;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line.Purpose;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Says whether a token lets a key in. It knows them all from memory, so only a first use waits for
 * the database. Thread-safe.
 */
public final class Tokens {
  private final Database database;
  private final InstantSource clock;
  private final TokenSecrets secrets;
  private final boolean durable;

  /** Where tokens outlive a database that is in memory. A durable one takes them over. */
  private final @Nullable TokenFile kept;

  /** Where {@code access revoke} outlasts a restore of a durable database. */
  private final @Nullable TokenFile revocations;

  private final HttpServer server;
  private final Map<String, Token> known = new ConcurrentHashMap<>();
  private @Nullable ProjectAccess projects;

  /** The digest of the shared token; null until the broker has read it. */
  private volatile @Nullable String shared;

  /**
   * @param folder that of the broker's secrets, if it has one
   */
  public Tokens(
      Database database,
      boolean durable,
      @Nullable Path folder,
      TokenSecrets secrets,
      HttpServer server,
      InstantSource clock) {
    this.database = database;
    this.clock = clock;
    this.secrets = secrets;
    this.server = server;
    this.durable = durable;
    kept = folder == null ? null : new TokenFile(folder, "tokens-1.jsonl");
    revocations = folder == null || !durable ? null : new TokenFile(folder, "revocations-1.jsonl");
    database.migrate(TokenStore.LAYER, TokenStore.SCHEMA);
  }

  /** Reads the stored tokens, and follows the logs of devices from now on. */
  public void start(ProjectAccess higherLayer, LogsLayer logs) {
    projects = higherLayer;
    logs.onDevicesChanged((sql, log, changes) -> store(sql).follow(log, changes.fallen()));
    logs.devices().onRevocation(server::recheckCallers);
    database.listen(TokenStore.TOPIC, this::hear, () -> database.read(this::load));
    takeOverFile();
    repeatRevocations();
    database.transactNow(this::load);
  }

  public TokenStore store(Sql sql) {
    return new TokenStore(sql, projects(), durable ? null : kept);
  }

  /** Null unless the token is good for its holder now. */
  public @Nullable Token holding(String id) {
    Token token = known.get(id);
    return token != null && token.holds(shared()) ? token : null;
  }

  /** A token of its own with which a key can log in now. */
  public Optional<Token> heldBy(Sql sql, Pubkey key) throws SQLException {
    return store(sql).heldBy(key).stream().filter(token -> token.holds(shared())).findFirst();
  }

  /** Before a login's body is read: refuses a secret that this broker never made. */
  public void requireOwn(String secret) {
    if (!known.containsKey(Token.idOf(secret)) && !wasMadeHere(secret)) {
      throw unknown();
    }
  }

  /** The token under which a key that shows this secret is logged in. */
  public CompletableFuture<Token> logIn(String secret, Pubkey key) {
    Token token = holding(Token.idOf(secret));
    if (token != null && key.equals(token.holder())) {
      return CompletableFuture.completedFuture(token);
    }
    return database.transact(sql -> use(store(sql), secret, key)).thenApply(this::note);
  }

  /** Takes the digest of the shared token, as the broker starts and whenever it changes. */
  public synchronized void followShared(String current) {
    String former = shared;
    if (!current.equals(former)) {
      shared = current;
      if (!current.isEmpty()) {
        endHandlesUnder(former, current);
      }
      server.recheckCallers();
    }
  }

  ProjectAccess projects() {
    return Objects.requireNonNull(projects);
  }

  String shared() {
    return Objects.requireNonNullElse(shared, "");
  }

  TokenSecrets secrets() {
    return secrets;
  }

  boolean isOver(Token token) {
    return token.isOver(shared(), clock.millis());
  }

  /** This broker knows before it replies. Others hear with the commit's signals. */
  Token note(Token token) {
    known.merge(token.id(), token, (old, next) -> next.version() < old.version() ? old : next);
    if (token.state() != Token.State.OPEN) {
      server.recheckCallers();
    }
    return token;
  }

  void noteRevocation(List<Token> changed) {
    changed.forEach(this::note);
    if (revocations != null) {
      revocations.add(changed);
    }
  }

  private Token use(TokenStore store, String secret, Pubkey key) throws SQLException {
    Pubkey identity = DeviceIndex.actsFor(store.sql(), key);
    Token token = store.withId(Token.idOf(secret)).orElse(null);
    if (token != null && token.holds(shared()) && !token.hasExpired(clock.millis())) {
      if (token.holder() == null && token.isOpenTo(key)) {
        if (token.purpose() == Purpose.MEMBER) {
          projects().admit(store.sql(), token, key);
        }
        token = token.heldBy(key);
        store.save(List.of(token));
      }
      if (key.equals(token.holder())) {
        return token;
      }
    }
    // A restore may have lost a device's token, or only its use.
    boolean lost =
        (token == null || (token.holder() == null && token.state() == Token.State.OPEN))
            && !identity.equals(key)
            && secrets.isFor(secret, identity)
            && wasMadeHere(secret);
    Token other = null;
    if (lost || (token != null && key.equals(token.holder()))) {
      other = otherWayIn(store, secret, key, lost && secrets.wasMadeUnder(secret, shared()));
    }
    if (other == null) {
      throw refusal(token, key);
    }
    return other;
  }

  /** A device whose own token is gone is let in for as long as its identity is. */
  private @Nullable Token otherWayIn(TokenStore store, String secret, Pubkey key, boolean byShared)
      throws SQLException {
    Pubkey identity = DeviceIndex.identityOf(store.sql(), key);
    Token.Origin origin = null;
    for (Token other : store.heldBy(identity)) {
      if (other.holds(shared())) {
        if (key.equals(other.holder())) {
          return other;
        }
        Token.Origin above = other.origin();
        origin = new Token.Origin(other.grant(), above.account(), above.shared(), key, above.by());
      }
    }
    if (origin == null && byShared && !shared().isEmpty()) {
      origin = new Token.Origin(null, identity.toString(), shared(), key, key.abbreviated());
    }
    if (origin == null) {
      return null;
    }
    String id = Token.idOf(secret);
    Token before = known.get(id);
    long version = before == null ? 1 : before.version() + 1;
    Token renewed =
        new Token(id, Purpose.DEVICE, "", origin, null, key, key, 0, Token.State.OPEN, version);
    store.save(List.of(renewed));
    return renewed;
  }

  private boolean wasMadeHere(String secret) {
    return secrets.wasMadeUnder(secret, "") || secrets.wasMadeUnder(secret, shared());
  }

  private RollcallException refusal(@Nullable Token token, Pubkey key) {
    if (token == null) {
      return unknown();
    } else if (key.equals(token.holder()) || key.equals(token.key())) {
      if (token.purpose() == Purpose.BOT) {
        return ErrorCode.BAD_ACCESS_TOKEN
            .because(
                "This bot's access was revoked, or ended with its maker's. An admin makes a new bot token with `rollcall bot create`.")
            .with(Invite.OWN_TOKEN, true);
      }
      return ended(
          token.wasRotatedAway(shared())
              ? "This home's access ended when the broker's shared token was replaced."
              : "This home's access was revoked, or ended with its place in a project.");
    } else if (!token.isOpenTo(key)) {
      return ErrorCode.INVITE_USED.because(
          "This invite was already used in another home, and works only once. Ask for a new one.");
    }
    return token.holds(shared())
        ? ErrorCode.INVITE_EXPIRED.because("This invite has expired. Ask for a new one.")
        : ErrorCode.INVITE_USED.because("This invite was withdrawn. Ask for a new one.");
  }

  private static RollcallException unknown() {
    return ended(
        "The broker does not know this access token: it has another database, or an older backup.");
  }

  private static RollcallException ended(String why) {
    return ErrorCode.BAD_ACCESS_TOKEN
        .because(
            why
                + " Ask for an invite from `rollcall invite --for`, and give it to `rollcall init`.")
        .with(Invite.OWN_TOKEN, true);
  }

  private void endHandlesUnder(@Nullable String former, String current) {
    projects()
        .followRotation(former, current)
        .exceptionally(
            failure -> {
              // The database has logged why.
              server
                  .timers()
                  .schedule(() -> endHandlesUnder(former, shared()), 1, TimeUnit.SECONDS);
              return null;
            });
  }

  private void takeOverFile() {
    if (kept == null || !kept.exists()) {
      return;
    }
    List<Token> tokens = kept.read();
    database.transactNow(
        sql -> {
          for (Token token : tokens) {
            if (store(sql).withId(token.id()).isEmpty()) {
              store(sql).write(token);
              sql.signal(TokenStore.TOPIC, Json.string(token));
            }
          }
          return true;
        });
    if (durable) {
      // Left behind, it would undo later revocations at a start without the database.
      kept.delete();
    } else {
      kept.replace(tokens);
    }
  }

  private void repeatRevocations() {
    if (revocations == null || !revocations.exists()) {
      return;
    }
    List<Token> changed = revocations.read();
    database.transactNow(
        sql -> {
          for (Token token : changed) {
            Token stored = store(sql).withId(token.id()).orElse(token);
            if (stored.state() != Token.State.ENDED && stored.version() < token.version()) {
              store(sql).save(List.of(token));
            }
          }
          return true;
        });
    // Without a last line that a crash cut short.
    revocations.replace(changed);
  }

  private boolean load(Sql sql) throws SQLException {
    store(sql).all().forEach(this::note);
    return true;
  }

  private void hear(String signal) {
    if (signal.startsWith("{")) {
      note(Json.parse(signal.getBytes(StandardCharsets.UTF_8), Token.class));
    } else {
      known.remove(signal);
    }
  }
}
