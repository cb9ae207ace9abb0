package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.projects.Repository;

/**
 * A code host's API, as the operator set it.
 *
 * @param api the base of its routes
 */
public record CodeHost(Kind kind, RelayUrl api) {
  enum Kind {
    GITHUB("github.com", "https://api.github.com"),
    GITLAB("gitlab.com", "https://gitlab.com");

    final String publicSite;
    final String publicApi;

    Kind(String publicSite, String publicApi) {
      this.publicSite = publicSite;
      this.publicApi = publicApi;
    }
  }

  /** A server's own URL does as well as that of its API. */
  public static CodeHost of(String kindName, String url) {
    Kind kind =
        switch (Naming.fold(kindName)) {
          case "github" -> Kind.GITHUB;
          case "gitlab" -> Kind.GITLAB;
          default ->
              throw ErrorCode.BAD_URL.because("A code host is given as github=URL or gitlab=URL.");
        };
    RelayUrl given = RelayUrl.parse(url);
    if (!given.tls() && !given.isLoopback()) {
      throw ErrorCode.BAD_URL.because(
          "Members' tokens go to a code host, so its URL must start with https://.");
    }
    if (kind == Kind.GITHUB && given.host().equals(kind.publicSite)) {
      return of(kindName, kind.publicApi);
    }
    String path = given.path();
    if (kind == Kind.GITLAB && !path.endsWith("/api/v4")) {
      path += "/api/v4";
    } else if (kind == Kind.GITHUB
        && path.isEmpty()
        && !given.isLoopback()
        && !given.host().startsWith("api.")) {
      path = "/api/v3";
    }
    return new CodeHost(kind, new RelayUrl(given.tls(), given.host(), given.port(), path));
  }

  /** One on this machine is a proxy, and stands for the public site too. */
  boolean serves(Repository repo) {
    return api.host().equals(repo.host())
        || api.host().equals("api." + repo.host())
        || (api.isLoopback() && repo.host().equals(kind.publicSite));
  }
}
