package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.projects.Repository;
import java.util.List;
import java.util.stream.Stream;

/**
 * A code host's API, as the operator set it.
 *
 * @param api the base of its routes
 */
public record CodeHost(Kind kind, RelayUrl api) {
  enum Kind {
    GITHUB("github.com", "https://api.github.com", "(gh[opsu]|github_pat)_.*"),
    GITLAB("gitlab.com", "https://gitlab.com", "gl(pat|oas)-.*");

    final String publicSite;
    final String publicApi;

    /** The tokens that say by their prefix that they are for this kind. */
    final String tokens;

    Kind(String publicSite, String publicApi, String tokens) {
      this.tokens = tokens;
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
    // Enterprise Cloud with data residency has a host for its API, where a server has a path.
    if (kind == Kind.GITHUB && given.host().matches("[^.]+\\.ghe\\.com")) {
      return of(kindName, "https://api." + given.host());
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

  boolean mayBeShown(String token) {
    return Stream.of(Kind.values())
        .noneMatch(other -> other != kind && token.matches(other.tokens));
  }

  /** The repository as the API names it: without a GitLab's own path, or a GitHub page's. */
  String pathOf(Repository repo) {
    List<String> parts = List.of(repo.path().split("/"));
    if (kind == Kind.GITHUB) {
      return String.join("/", parts.subList(0, 2));
    }
    String rest = repo.path().startsWith(root()) ? repo.path().substring(root().length()) : "";
    return rest.contains("/") ? rest : repo.path();
  }

  /** The repository at a path of the API's, as a browser names it. */
  Repository repository(String host, String path) {
    return Repository.parse("https://" + host + "/" + root() + path);
  }

  /** Where a GitLab stands on its server, such as {@code gitlab/}. SSH remotes leave it out. */
  private String root() {
    return kind == Kind.GITLAB ? Naming.fold(api.path()).replaceAll("^/|api/v4$", "") : "";
  }
}
