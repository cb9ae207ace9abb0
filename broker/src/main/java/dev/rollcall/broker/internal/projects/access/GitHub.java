package dev.rollcall.broker.internal.projects.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Repository;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Asks GitHub for the token's own permissions on a repository. */
final class GitHub {
  private static final List<String> FLAGS_FROM_MOST =
      List.of("admin", "maintain", "push", "triage", "pull");

  private GitHub() {}

  /**
   * @param repoId the number to ask by, or 0 for the name
   */
  static CompletableFuture<Verdict> check(
      CodeHostCalls api, CodeHost host, Repository repo, long repoId) {
    // A renamed repository's name redirects to this route by number.
    String route = repoId == 0 ? "/repos/" + host.pathOf(repo) : "/repositories/" + repoId;
    return api.user()
        .thenCompose(
            user -> {
              Verdict.Account account = Verdict.Account.of(user, "login");
              return api.get(route)
                  .thenApply(
                      found ->
                          found
                              .map(json -> known(account, json, host, repo))
                              .orElse(Verdict.unseen(repo)));
            });
  }

  private static Verdict known(
      Verdict.Account account, JsonNode found, CodeHost host, Repository asked) {
    String path = found.path("full_name").asText(host.pathOf(asked));
    return new Verdict.Known(
        account, levelIn(found), Json.integer(found, "id"), host.repository(asked.host(), path));
  }

  private static AccessLevel levelIn(JsonNode repo) {
    JsonNode permissions = repo.required("permissions");
    AccessLevel level =
        FLAGS_FROM_MOST.stream()
            .filter(flag -> permissions.path(flag).booleanValue())
            .findFirst()
            .map(AccessLevel::parse)
            .orElse(AccessLevel.NONE);
    // Everyone may pull from a public repository.
    return level == AccessLevel.READ && !repo.path("private").booleanValue()
        ? AccessLevel.NONE
        : level;
  }
}
