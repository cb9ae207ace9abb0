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
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** One token's calls to one code host. What GitHub and GitLab answer alike is read here. */
final class Api {
  private static final int REDIRECTS = 3;
  private static final Duration TIMEOUT = Duration.ofSeconds(7);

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
  private final RelayUrl base;
  private final String token;

  Api(HttpClient http, RelayUrl base, String token) {
    this.http = http;
    this.base = base;
    this.token = token;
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
    HttpRequest request =
        HttpRequest.newBuilder(uri)
            .timeout(TIMEOUT)
            .header("Authorization", "Bearer " + token)
            .header("Accept", "application/json")
            .header("User-Agent", "rollcall")
            .build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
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
      throw outage("is limiting requests");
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

  private static Verdict forbidden(HttpResponse<String> reply) {
    if (reply.headers().firstValue("X-GitHub-SSO").isPresent()) {
      return new Verdict.Denied(
          "The token must be authorised for the organisation's single sign-on.");
    }
    return reply.body().contains("insufficient_scope")
        ? new Verdict.Denied("The token lacks the scope read_api.")
        : new Verdict.Doubt(
            "The code host answered HTTP 403: the account may be locked or blocked, or the token may be an app's.");
  }

  private Refusal outage(String what) {
    return new Refusal(new Verdict.Outage("The code host " + base.host() + " " + what + "."));
  }
}
