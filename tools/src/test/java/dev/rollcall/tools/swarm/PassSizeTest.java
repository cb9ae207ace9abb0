package dev.rollcall.tools.swarm;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.broker.Broker;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.testing.Sandbox;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts a pass's requests at a proxy. */
class PassSizeTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<String> paths = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @ValueSource(ints = {1, 1000})
  void aPassThatActsOnEveryAgentTakesTheSameRequests(int agents) throws IOException {
    Broker broker = sandbox.startBroker();
    Team team = new Team(sandbox);
    team.init(team.admin, "--quota 0");
    try (Rollcall client = team.open(team.admin)) {
      Throng.join(client, agents);
    }
    team.tickAfter(0);
    HttpServer proxy = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    proxy.createContext("/", exchange -> forward(exchange, broker));
    proxy.start();
    sandbox.useRelay("http://127.0.0.1:" + proxy.getAddress().getPort());

    try {
      for (String action : List.of("nudge", "retire")) {
        paths.clear();
        assertThat(team.tickAfter(555)).filteredOn(it -> it.startsWith(action)).hasSize(agents);
        assertThat(paths)
            .filteredOn(path -> path.startsWith("/api/"))
            .containsExactly(
                "/api/projects/web/swarm/pass",
                "/api/projects/web/heads",
                "/api/projects/web/swarm/decision");
      }
    } finally {
      proxy.stop(0);
    }
  }

  private void forward(HttpExchange exchange, Broker broker) throws IOException {
    try (exchange) {
      paths.add(exchange.getRequestURI().getPath());
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create(broker.url() + exchange.getRequestURI().toString()))
              .method(
                  exchange.getRequestMethod(),
                  HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
      exchange
          .getRequestHeaders()
          .getOrDefault("Authorization", List.of())
          .forEach(it -> request.header("Authorization", it));
      HttpResponse<byte[]> reply =
          http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray()).join();
      reply
          .headers()
          .firstValue("Content-Type")
          .ifPresent(it -> exchange.getResponseHeaders().add("Content-Type", it));
      exchange.sendResponseHeaders(reply.statusCode(), reply.body().length);
      exchange.getResponseBody().write(reply.body());
    }
  }
}
