package dev.rollcall.broker.internal.trust;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.broker.internal.access.Token;
import dev.rollcall.broker.internal.access.Tokens;
import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Admission;
import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.http.Gate;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.broker.internal.logs.DeviceIndex;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides who is let in: it serves {@code /login}, and makes a gate for each connection. */
public final class Trust {
  private static final int LOGIN_BYTES = 4096;

  private record LoggedIn(String token, List<String> features, String database) {}

  private final OwnNames names;
  private final Supplier<AccessSettings> latestSettings;
  private final LoginTokens logins;
  private final Tokens tokens;
  private final DeviceIndex devices;
  private final boolean open;
  private final InstantSource clock;
  private volatile AccessSettings followed;

  public Trust(
      OwnNames names,
      Supplier<AccessSettings> latestSettings,
      LoginTokens logins,
      Tokens tokens,
      DeviceIndex devices,
      boolean open,
      InstantSource clock) {
    this.names = names;
    this.latestSettings = latestSettings;
    this.logins = logins;
    this.tokens = tokens;
    this.devices = devices;
    this.open = open;
    this.clock = clock;
    followed = latestSettings.get();
    tokens.followShared(followed.digest());
  }

  public void addTo(Router router, String databaseId) {
    router.post(
        "/login",
        Access.ACCESS_TOKEN,
        LOGIN_BYTES,
        request -> {
          List<String> features = router.features().stream().map(Feature::wireName).toList();
          return logIn(request)
              .thenApply(token -> Reply.json(new LoggedIn(token, features, databaseId)).uncached());
        });
  }

  public Gate newGate() {
    return new ConnectionGate();
  }

  /** The latest. What stood on a former shared token has been told to end before it returns. */
  // The watch keeps one instance until something changes, which spares each request a comparison.
  @SuppressWarnings("ReferenceEquality")
  public AccessSettings settings() {
    if (latestSettings.get() != followed) {
      synchronized (this) {
        AccessSettings latest = latestSettings.get();
        tokens.followShared(latest.digest());
        followed = latest;
      }
    }
    return followed;
  }

  /** Gives the login's token. */
  private CompletionStage<String> logIn(Request request) {
    long now = clock.millis();
    AccessSettings settings = settings();
    String bearer = request.bearer();
    // Again, since the token may have been rotated while the body was on its way.
    requireAnyAccessToken(settings, bearer);
    Login login = Login.verify(request.json(), now);
    names.requireDialled(login.broker(), request.isLoopback(), settings);
    Pubkey key = login.pubkey();
    devices.requireNotRevoked(key);
    if (isOperator(settings, bearer)) {
      return completedFuture(logins.issue(key, LoginTokens.OPERATOR, settings, now));
    } else if (bearer != null && isOwn(settings, bearer)) {
      return tokens.logIn(bearer, key).thenApply(own -> logins.issue(key, own.id(), settings, now));
    }
    return completedFuture(logins.issue(key, null, settings, now));
  }

  private void requireAnyAccessToken(AccessSettings settings, @Nullable String bearer) {
    if (bearer == null || !isOwn(settings, bearer)) {
      requireSharedToken(settings, bearer);
    } else if (!isOperator(settings, bearer)) {
      tokens.requireOwn(bearer);
    }
  }

  private boolean isOperator(AccessSettings settings, @Nullable String bearer) {
    return bearer != null
        && Text.sameSecret(bearer, settings.operatorToken(logins.operatorSecret()));
  }

  private static boolean isOwn(AccessSettings settings, String bearer) {
    return bearer.startsWith(Invite.OWN_TOKEN_PREFIX) && !settings.isAccessToken(bearer);
  }

  private static void requireSharedToken(AccessSettings settings, @Nullable String bearer) {
    if (settings.accessToken() != null && !settings.isAccessToken(bearer)) {
      throw ErrorCode.BAD_ACCESS_TOKEN.because(
          "This broker needs its current access token. Get an invite with `rollcall invite` on its machine, and give it to `rollcall init`.");
    }
  }

  /** Checks a connection's headers once, and again only when they or the settings change. */
  private final class ConnectionGate implements Gate {
    private final Caller stranger = Caller.withoutLogin(open);
    private AccessSettings settings = AccessSettings.LOCAL;
    private @Nullable String checkedHost;
    private @Nullable String checkedAuthorization;
    private LoginTokens.@Nullable Claim claim;
    private String digest = "";

    @Override
    public Caller admit(
        Access access,
        @Nullable String host,
        @Nullable String origin,
        @Nullable String authorization) {
      if (access == Access.PUBLIC) {
        return stranger;
      }
      AccessSettings current = settings();
      if (!current.equals(settings)) {
        settings = current;
        digest = current.digest();
        checkedHost = null;
        checkedAuthorization = null;
      }
      requireOwnNames(host, origin);
      if (access == Access.ACCESS_TOKEN) {
        requireAnyAccessToken(settings, Gate.bearer(authorization));
        return stranger;
      }
      Caller caller = loggedIn(authorization);
      // A token of one's own is good for a login alone, or a used line could still read.
      if (access == Access.ACCESS_TOKEN_OR_LOGIN && caller.key() == null) {
        requireSharedToken(settings, Gate.bearer(authorization));
      } else if (access == Access.LOGIN && !open) {
        caller.requireKey();
      }
      return caller;
    }

    private void requireOwnNames(@Nullable String host, @Nullable String origin) {
      if (host == null) {
        throw ErrorCode.BAD_REQUEST.because("The Host header is missing. Add it.");
      }
      if (!host.equals(checkedHost)) {
        requireOwnName(host, "http://" + host);
        checkedHost = host;
      }
      if (origin != null) {
        requireOwnName(origin, origin);
      }
    }

    private void requireOwnName(String header, String url) {
      String host;
      try {
        host = RelayUrl.parse(url).host();
      } catch (RollcallException e) {
        throw OwnNames.unknown(header);
      }
      if (!names.includesHost(host, settings)) {
        throw OwnNames.unknown(header);
      }
    }

    private Caller loggedIn(@Nullable String authorization) {
      if (authorization == null) {
        return stranger;
      }
      // In constant time, since a proxy carries many callers over one connection.
      if (checkedAuthorization == null || !Text.sameSecret(authorization, checkedAuthorization)) {
        String bearer = Gate.bearer(authorization);
        claim = bearer == null ? null : logins.verify(bearer, settings);
        checkedAuthorization = authorization;
      }
      if (claim == null || clock.millis() >= claim.expires()) {
        return stranger;
      }
      Pubkey key = claim.key();
      devices.requireNotRevoked(key);
      String id = claim.ownToken();
      if (id == null) {
        AccessSettings then = settings;
        return new Caller(
            key,
            open,
            new Admission(key.toString(), null, digest, claim.isOperator()),
            () -> settings().hasTokenOf(then) && !devices.isRevoked(key));
      }
      Token token = tokens.holding(id);
      return token == null
          ? stranger
          : new Caller(key, open, token.admission(), () -> holds(id) && !devices.isRevoked(key));
    }

    private boolean holds(String token) {
      settings();
      return tokens.holding(token) != null;
    }
  }
}
