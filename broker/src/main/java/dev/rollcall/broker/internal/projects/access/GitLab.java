package dev.rollcall.broker.internal.projects.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Repository;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Asks GitLab for the account's membership of a project, inherited ones included. */
final class GitLab {
  // Minimal access and guests, at 5 and 10, cannot read a private project's code.
  private static final NavigableMap<Long, AccessLevel> LEVELS =
      new TreeMap<>(
          Map.of(
              Long.MIN_VALUE,
              AccessLevel.NONE,
              15L,
              AccessLevel.READ,
              20L,
              AccessLevel.TRIAGE,
              30L,
              AccessLevel.WRITE,
              40L,
              AccessLevel.MAINTAIN,
              50L,
              AccessLevel.ADMIN));

  private GitLab() {}

  /**
   * @param repoId the number to ask by, or 0 for the name
   */
  static CompletableFuture<Verdict> check(
      CodeHostCalls api, CodeHost host, Repository repo, long repoId) {
    String project = "/projects/" + (repoId == 0 ? host.pathOf(repo).replace("/", "%2F") : repoId);
    return api.user()
        .thenCompose(
            user -> {
              Verdict.Account account = Verdict.Account.of(user, "username");
              return api.get(project + "/members/all/" + account.id())
                  .thenCompose(
                      member ->
                          member.isEmpty()
                              ? CompletableFuture.completedFuture(Verdict.unseen(repo))
                              : api.get(project)
                                  .thenApply(found -> found.orElseGet(Json::object))
                                  .thenApply(
                                      found -> known(account, member.get(), found, host, repo)));
            });
  }

  private static Verdict known(
      Verdict.Account account, JsonNode member, JsonNode project, CodeHost host, Repository asked) {
    String path = project.path("path_with_namespace").asText(host.pathOf(asked));
    return new Verdict.Known(
        account,
        levelIn(member),
        Json.integer(project, "id", 0),
        host.repository(asked.host(), path));
  }

  private static AccessLevel levelIn(JsonNode member) {
    return Objects.requireNonNull(LEVELS.floorEntry(Json.integer(member, "access_level")))
        .getValue();
  }
}
