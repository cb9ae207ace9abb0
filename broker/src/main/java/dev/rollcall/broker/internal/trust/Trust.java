package dev.rollcall.broker.internal.trust;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Caller;
import dev.rollcall.broker.internal.http.Gate;
import dev.rollcall.broker.internal.http.Reply;
import dev.rollcall.broker.internal.http.Request;
import dev.rollcall.broker.internal.http.Router;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Feature;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Text;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides who is let in: it serves {@code /login}, and makes a gate for each connection. */
public final class Trust {
  private static final int LOGIN_BYTES = 4096;

  private record LoggedIn(String token, List<String> features, String database) {}

  private final OwnNames names;
  private final Supplier<AccessSettings> latestSettings;
  private final LoginTokens tokens;
  private final boolean open;
  private final InstantSource clock;

  public Trust(
      OwnNames names,
      Supplier<AccessSettings> latestSettings,
      LoginTokens tokens,
      boolean open,
      InstantSource clock) {
    this.names = names;
    this.latestSettings = latestSettings;
    this.tokens = tokens;
    this.open = open;
    this.clock = clock;
  }

  public void addTo(Router router, String databaseId) {
    router.post(
        "/login",
        Access.ACCESS_TOKEN,
        LOGIN_BYTES,
        request -> {
          List<String> features = router.features().stream().map(Feature::wireName).toList();
          Reply reply = Reply.json(new LoggedIn(logIn(request), features, databaseId));
          return completedFuture(reply.withHeader("Cache-Control", "no-store"));
        });
  }

  public Gate newGate() {
    return new ConnectionGate();
  }

  /** Returns the token. */
  private String logIn(Request request) {
    long now = clock.millis();
    AccessSettings settings = latestSettings.get();
    // Again, since the token may have been rotated while the body was on its way.
    requireAccessToken(settings, request.bearer());
    Login login = Login.verify(request.json(), now);
    names.requireDialled(login.broker(), request.isLoopback(), settings);
    return tokens.issue(login.pubkey(), settings, now);
  }

  private static void requireAccessToken(AccessSettings settings, @Nullable String bearer) {
    if (settings.accessToken() != null && !settings.isAccessToken(bearer)) {
      throw ErrorCode.BAD_ACCESS_TOKEN.because(
          "This broker needs its current access token. Get an invite with `rollcall invite` on its machine, and give it to `rollcall init`.");
    }
  }

  /** Checks a connection's headers once, and again only when they or the settings change. */
  private final class ConnectionGate implements Gate {
    private AccessSettings settings = AccessSettings.LOCAL;
    private @Nullable String checkedHost;
    private @Nullable String checkedAuthorization;
    private LoginTokens.@Nullable Claim claim;

    @Override
    public Caller admit(
        Access access,
        @Nullable String host,
        @Nullable String origin,
        @Nullable String authorization) {
      if (access == Access.PUBLIC) {
        return new Caller(null, open, () -> true);
      }
      AccessSettings current = latestSettings.get();
      if (!current.equals(settings)) {
        settings = current;
        checkedHost = null;
        checkedAuthorization = null;
      }
      requireOwnNames(host, origin);
      Pubkey key = loggedInKey(authorization);
      if (access == Access.ACCESS_TOKEN
          || (access == Access.ACCESS_TOKEN_OR_LOGIN && key == null)) {
        requireAccessToken(settings, Gate.bearer(authorization));
      }
      Caller caller =
          new Caller(key, open, () -> key == null || latestSettings.get().hasTokenOf(current));
      if (access == Access.LOGIN && !open) {
        caller.requireKey();
      }
      return caller;
    }

    private void requireOwnNames(@Nullable String host, @Nullable String origin) {
      if (host == null) {
        throw ErrorCode.BAD_REQUEST.because("The Host header is missing.");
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

    private @Nullable Pubkey loggedInKey(@Nullable String authorization) {
      if (authorization == null) {
        return null;
      }
      // In constant time, since a proxy carries many callers over one connection.
      if (checkedAuthorization == null || !Text.sameSecret(authorization, checkedAuthorization)) {
        String bearer = Gate.bearer(authorization);
        claim = bearer == null ? null : tokens.verify(bearer, settings);
        checkedAuthorization = authorization;
      }
      return claim != null && clock.millis() < claim.expires() ? claim.key() : null;
    }
  }
}
