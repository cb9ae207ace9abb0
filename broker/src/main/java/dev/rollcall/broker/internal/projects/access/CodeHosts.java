package dev.rollcall.broker.internal.projects.access;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.projects.Repository;
import java.net.http.HttpClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The code hosts that this broker asks, and no others. Thread-safe. */
public final class CodeHosts {
  private static final int CHECKS_AT_ONCE = 64;
  // A joining client gives up on a broker that is silent for 8 seconds.
  private static final long PATIENCE_SECONDS = 7;

  private final List<CodeHost> hosts;
  private final Semaphore room = new Semaphore(CHECKS_AT_ONCE);
  private @Nullable HttpClient http;

  /** A kind that the operator did not set is the public site. */
  public CodeHosts(List<CodeHost> set) {
    hosts = new ArrayList<>(set);
    for (CodeHost.Kind kind : CodeHost.Kind.values()) {
      if (set.stream().noneMatch(host -> host.kind() == kind)) {
        hosts.add(CodeHost.of(kind.name(), kind.publicApi));
      }
    }
  }

  public void requireHostOf(Repository repo) {
    if (hostOf(repo).isEmpty()) {
      throw ErrorCode.BAD_URL.because(unknown(repo));
    }
  }

  /** Never fails: whatever goes wrong is a verdict. */
  CompletableFuture<Verdict> check(Repository repo, String token) {
    CodeHost host = hostOf(repo).orElse(null);
    if (host == null) {
      return CompletableFuture.completedFuture(new Verdict.Doubt(unknown(repo)));
    }
    if (!room.tryAcquire()) {
      return CompletableFuture.completedFuture(
          new Verdict.Outage("The broker is checking too many tokens at once."));
    }
    // Making the client loads certificates, which is too slow for an event loop.
    return CompletableFuture.supplyAsync(() -> new Api(http(), host.api(), token))
        .thenCompose(
            api ->
                host.kind() == CodeHost.Kind.GITHUB
                    ? GitHub.check(api, repo)
                    : GitLab.check(api, repo))
        .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .exceptionally(
            failure ->
                failure.getCause() instanceof Api.Refusal refusal
                    ? refusal.verdict
                    : new Verdict.Outage(
                        repo.host() + " cannot be reached, or its answer cannot be read."))
        .whenComplete((verdict, failure) -> room.release());
  }

  private Optional<CodeHost> hostOf(Repository repo) {
    return hosts.stream().filter(host -> host.serves(repo)).findFirst();
  }

  private synchronized HttpClient http() {
    if (http == null) {
      http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }
    return http;
  }

  private static String unknown(Repository repo) {
    return "This broker has no code host for "
        + repo.host()
        + ". Its operator can add one with --code-host github=URL or gitlab=URL.";
  }
}
