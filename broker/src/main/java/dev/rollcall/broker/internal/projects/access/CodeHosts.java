package dev.rollcall.broker.internal.projects.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.ProxyVariables;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.Repository;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The code hosts that this broker asks, and no others. Thread-safe. */
public final class CodeHosts {
  private static final Logger LOG = LoggerFactory.getLogger(CodeHosts.class);
  private static final int CHECKS_AT_ONCE = 64;
  private static final int CURL_DEFAULT_PROXY_PORT = 1080;
  private static final long WARN_EVERY_MS = 15 * 60_000;

  // A joining client gives up on a broker that is silent for 8 seconds.
  private static final long PATIENCE_SECONDS = 7;

  private final List<CodeHost> hosts;
  private final Map<String, String> environment;
  private final Semaphore free = new Semaphore(CHECKS_AT_ONCE);
  private final Map<CodeHost, HttpClient> clients = new ConcurrentHashMap<>();
  private final Map<CodeHost, Long> warnedAt = new ConcurrentHashMap<>();

  /** A kind that the operator did not set is the public site. */
  public CodeHosts(List<CodeHost> set) {
    this(set, System.getenv());
  }

  CodeHosts(List<CodeHost> set, Map<String, String> environment) {
    this.environment = environment;
    hosts = new ArrayList<>(set);
    for (CodeHost.Kind kind : CodeHost.Kind.values()) {
      if (set.stream().noneMatch(host -> host.kind() == kind)) {
        hosts.add(CodeHost.of(kind.name(), kind.publicApi));
      }
    }
  }

  /** The repository that a URL is of, or a page of, in the spelling that a project keeps. */
  public Repository require(Repository given) {
    CodeHost host = hostOf(given).orElseThrow(() -> ErrorCode.BAD_URL.because(unknown(given)));
    return host.repository(given.host(), host.pathOf(given));
  }

  /** Each way in which a project may have stored the repository. */
  List<Repository> spellings(Repository given) {
    return hostOf(given)
        .map(
            host ->
                List.of(given, require(given), new Repository(given.host(), host.pathOf(given))))
        .orElse(List.of(given));
  }

  /**
   * Never fails: whatever goes wrong is a verdict.
   *
   * @param repoId the number by which it is looked for if the name now leads elsewhere, or 0
   */
  CompletableFuture<Verdict> check(Repository repo, long repoId, String token, long now) {
    CodeHost host = hostOf(repo).orElse(null);
    if (host == null || !host.mayBeShown(token)) {
      return CompletableFuture.completedFuture(
          new Verdict.Unasked(
              host == null
                  ? unknown(repo)
                  : "The token is for another kind of code host than "
                      + repo.host()
                      + ". Check ROLLCALL_REPO_TOKEN."));
    }
    if (!free.tryAcquire()) {
      return CompletableFuture.completedFuture(
          new Verdict.Outage("The broker is checking too many tokens at once.", 0));
    }
    // Making the client loads certificates, which is too slow for an event loop.
    return CompletableFuture.supplyAsync(() -> calls(host, token, now))
        .thenCompose(api -> askByNameOrNumber(api, host, repo, repoId))
        .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .handle(
            (verdict, failure) -> {
              free.release();
              return failure == null ? verdict : verdictOn(failure, host, now);
            });
  }

  private static CompletableFuture<Verdict> askByNameOrNumber(
      CodeHostCalls api, CodeHost host, Repository repo, long repoId) {
    return ask(api, host, repo, 0)
        .thenCompose(
            byName -> {
              if (repoId == 0
                  || (byName instanceof Verdict.Known known && known.repoId() == repoId)) {
                return CompletableFuture.completedFuture(byName);
              }
              return ask(api, host, repo, repoId)
                  .thenApply(byId -> byId instanceof Verdict.Known ? byId : byName);
            });
  }

  private static CompletableFuture<Verdict> ask(
      CodeHostCalls api, CodeHost host, Repository repo, long repoId) {
    return host.kind() == CodeHost.Kind.GITHUB
        ? GitHub.check(api, host, repo, repoId)
        : GitLab.check(api, host, repo, repoId);
  }

  /** Only the operator's log gets the cause of an outage, which may name their network. */
  private Verdict verdictOn(Throwable failure, CodeHost host, long now) {
    Throwable cause =
        failure instanceof CompletionException
            ? Objects.requireNonNull(failure.getCause())
            : failure;
    Verdict verdict =
        cause instanceof CodeHostCalls.Refusal refusal
            ? refusal.verdict
            : new Verdict.Outage(
                "The broker cannot reach "
                    + host.api().host()
                    + ", or read its answer. The broker's log has the cause.",
                0);
    if (verdict instanceof Verdict.Outage outage
        && now - warnedAt.getOrDefault(host, 0L) >= WARN_EVERY_MS) {
      warnedAt.put(host, now);
      LOG.warn(
          "Access cannot be checked at {}, so members keep it and nobody new gets in: {}",
          host.api(),
          cause instanceof CodeHostCalls.Refusal ? outage.reason() : cause.toString());
    }
    return verdict;
  }

  private Optional<CodeHost> hostOf(Repository repo) {
    return hosts.stream().filter(host -> host.serves(repo)).findFirst();
  }

  private CodeHostCalls calls(CodeHost host, String token, long now) {
    URI proxy =
        ProxyVariables.settingFor(host.api(), environment).map(CodeHosts::proxy).orElse(null);
    String login =
        proxy == null || proxy.getUserInfo() == null
            ? null
            : "Basic " + Base64.getEncoder().encodeToString(proxy.getUserInfo().getBytes(UTF_8));
    if (login != null) {
      // Unless told otherwise before its first use, the JDK keeps a password from the proxy.
      System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    }
    return new CodeHostCalls(
        clients.computeIfAbsent(host, same -> client(proxy)), login, host.api(), token, now);
  }

  private static HttpClient client(@Nullable URI proxy) {
    HttpClient.Builder client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    if (proxy != null) {
      int port = proxy.getPort() < 0 ? CURL_DEFAULT_PROXY_PORT : proxy.getPort();
      client.proxy(ProxySelector.of(InetSocketAddress.createUnresolved(proxy.getHost(), port)));
    }
    return client.build();
  }

  /** The setting is not repeated in a refusal, since it may hold a password. */
  private static URI proxy(String setting) {
    RollcallException refusal =
        ErrorCode.BAD_URL.because(
            "The broker reaches code hosts only through an http:// proxy. Mend https_proxy, or name the code host in no_proxy.");
    try {
      URI proxy = new URI(setting.contains("://") ? setting : "http://" + setting);
      if (!"http".equalsIgnoreCase(proxy.getScheme()) || proxy.getHost() == null) {
        throw refusal;
      }
      return proxy;
    } catch (URISyntaxException e) {
      throw refusal;
    }
  }

  private static String unknown(Repository repo) {
    return "This broker has no code host for "
        + repo.host()
        + ". Its operator can add one with --code-host github=URL or gitlab=URL.";
  }
}
