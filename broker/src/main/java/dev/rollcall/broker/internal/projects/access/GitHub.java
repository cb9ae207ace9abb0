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

  static CompletableFuture<Verdict> check(Api api, Repository repo) {
    return api.user()
        .thenCompose(
            user -> {
              Verdict.Account account = Verdict.Account.of(user, "login");
              return api.get("/repos/" + repo.path())
                  .thenApply(
                      found ->
                          found
                              .<Verdict>map(
                                  json ->
                                      new Verdict.Known(
                                          account, levelIn(json), Json.integer(json, "id")))
                              .orElse(Verdict.unseen(repo)));
            });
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
