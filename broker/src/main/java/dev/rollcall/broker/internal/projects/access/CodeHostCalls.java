package dev.rollcall.broker.internal.projects.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One token's calls to one code host. What GitHub and GitLab answer alike is read here. */
final class CodeHostCalls {
  private static final int REDIRECTS = 3;
  private static final Duration TIMEOUT = Duration.ofSeconds(7);

  // GitHub's quotas are by the hour. A longer wait would be a way to put off the next check.
  private static final long LONGEST_RETRY_SECONDS = 3600;

  /** What a 403 means, by words in its body. */
  private static final List<Map.Entry<String, Verdict>> FORBIDDEN =
      List.of(
          denial("insufficient_scope", "The token lacks the scope read_api."),
          denial(
              "insufficient_granular_scope",
              "The fine-grained token may not read the user, the project and its members. Add those permissions, or use a token with the scope read_api."),
          denial(
              "forbids access via",
              "The organisation forbids tokens of this kind or lifetime. Make one that its policy allows, such as a fine-grained token that expires sooner."),
          denial(
              "OAuth App access restrictions",
              "The organisation has not approved the app that made the token. Use a fine-grained token."),
          denial(
              "not accessible by personal access token",
              "The fine-grained token needs this repository, with the permission Metadata."),
          denial(
              "not accessible by integration",
              "The token is an app's or a workflow's, and stands for no person. Use your own, or ask an admin for a bot."),
          Map.entry(
              "IP allow list",
              new Verdict.Doubt(
                  "The organisation's IP allow list lacks the broker's address. An owner of the organisation can add it.",
                  0)));

  /** Ends a check early, with its verdict. */
  static final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;
    final transient Verdict verdict;

    Refusal(Verdict verdict) {
      super(null, null, false, false);
      this.verdict = verdict;
    }
  }

  private final HttpClient http;
  private final @Nullable String proxyLogin;
  private final RelayUrl base;
  private final String token;
  private final long now;

  CodeHostCalls(
      HttpClient http, @Nullable String proxyLogin, RelayUrl base, String token, long now) {
    this.proxyLogin = proxyLogin;
    this.http = http;
    this.base = base;
    this.token = token;
    this.now = now;
  }

  /** The token's own account. A 404 here says nothing of any repository. */
  CompletableFuture<JsonNode> user() {
    return get("/user")
        .thenApply(user -> user.orElseThrow(() -> outage("answered HTTP 404 for /user")));
  }

  /** Empty for a 404. */
  CompletableFuture<Optional<JsonNode>> get(String path) {
    return get(URI.create(base + path), REDIRECTS).thenApply(this::read);
  }

  private CompletableFuture<HttpResponse<String>> get(URI uri, int redirects) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri)
            .timeout(TIMEOUT)
            .header("Authorization", "Bearer " + token)
            .header("Accept", "application/json")
            .header("User-Agent", "rollcall");
    if (proxyLogin != null) {
      request.header("Proxy-Authorization", proxyLogin);
    }
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenCompose(
            reply -> {
              // A renamed repository redirects. The token must not follow to another origin.
              Optional<URI> moved =
                  reply
                      .headers()
                      .firstValue("Location")
                      .filter(location -> reply.statusCode() / 100 == 3 && redirects > 0)
                      .map(uri::resolve)
                      .filter(next -> next.resolve("/").equals(uri.resolve("/")));
              return moved
                  .map(next -> get(next, redirects - 1))
                  .orElse(CompletableFuture.completedFuture(reply));
            });
  }

  private Optional<JsonNode> read(HttpResponse<String> reply) {
    int status = reply.statusCode();
    if (status == 429 || (status == 403 && isRateLimit(reply))) {
      throw new Refusal(limited(reply.headers()));
    }
    return switch (status) {
      case 200 -> Optional.of(Json.parse(reply.body()));
      case 404 -> Optional.empty();
      case 401 ->
          throw new Refusal(
              new Verdict.Denied(
                  "The code host does not accept the token: it is wrong, expired or revoked."));
      case 403 -> throw new Refusal(forbidden(reply));
      default -> throw outage("answered HTTP " + status);
    };
  }

  private static boolean isRateLimit(HttpResponse<String> reply) {
    HttpHeaders headers = reply.headers();
    return headers.firstValue("Retry-After").isPresent()
        || headers.allValues("X-RateLimit-Remaining").contains("0")
        || reply.body().toLowerCase(Locale.ROOT).contains("rate limit");
  }

  /** A spent quota is the member's own, and keeping it spent must not keep them in for ever. */
  private Verdict limited(HttpHeaders headers) {
    long seconds = seconds(headers, "Retry-After");
    boolean spent = headers.allValues("X-RateLimit-Remaining").contains("0");
    if (spent) {
      seconds = Math.max(seconds, seconds(headers, "X-RateLimit-Reset") - now / 1000);
    }
    long retryMs = Math.min(seconds, LONGEST_RETRY_SECONDS) * 1000;
    return spent
        ? new Verdict.Doubt(
            "The token's account has used up its rate limit at "
                + base.host()
                + ", which renews within an hour.",
            retryMs)
        : new Verdict.Outage("The code host " + base.host() + " is limiting requests.", retryMs);
  }

  private static long seconds(HttpHeaders headers, String name) {
    return headers
        .firstValue(name)
        .filter(value -> value.matches("[0-9]{1,12}"))
        .map(Long::parseLong)
        .orElse(0L);
  }

  private static Verdict forbidden(HttpResponse<String> reply) {
    if (reply.headers().firstValue("X-GitHub-SSO").isPresent()) {
      return new Verdict.Denied(
          "The token must be authorised for the organisation's single sign-on.");
    }
    return FORBIDDEN.stream()
        .filter(meaning -> reply.body().contains(meaning.getKey()))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(
            new Verdict.Doubt(
                "The code host answered HTTP 403: the account may be locked or blocked.", 0));
  }

  private static Map.Entry<String, Verdict> denial(String words, String reason) {
    return Map.entry(words, new Verdict.Denied(reason));
  }

  private Refusal outage(String what) {
    return new Refusal(new Verdict.Outage("The code host " + base.host() + " " + what + ".", 0));
  }
}
