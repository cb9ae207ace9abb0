package dev.rollcall.tools.dashboard;

import static dev.rollcall.tools.testing.Correspondent.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.rollcall.broker.Broker;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the page is told of a project that it cannot reach, or is shut out of. */
class OutOfReachTest {
  private static final Map<String, String> SHOP = Map.of("project", "shop");

  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  @Test
  void aProjectStaysListedWhileOnlyAnotherRelayAnswers() {
    Broker other = sandbox.startBroker();
    Broker its = sandbox.startBroker();
    User alice = Workshop.in(sandbox).alice();
    Dashboard.Visit page =
        Dashboard.of(alice.with("ROLLCALL_URL", other.url() + "," + its.url())).visit();

    its.close();

    assertThat(page.call("projects").findValuesAsText("reachable")).containsExactly("false");
    assertThat(page.attempt("project/info", SHOP).body()).contains("RELAY_UNREACHABLE");
  }

  @Test
  void namesakesOnTwoRelaysAreToldApart() {
    Broker first = sandbox.startBroker();
    User bob = Workshop.in(sandbox).bob();
    bob.ok("agents", "--project", "shop");
    Broker second = sandbox.startBroker();
    User cy = sandbox.user("cy");
    cy.ok("project", "create", "shop");
    cy.ok("project", "invite", "shop", "bob", bob.key().toString());
    Dashboard.Visit page =
        Dashboard.of(bob.with("ROLLCALL_URL", second.url() + "," + first.url())).visit();

    eventually(
        () ->
            assertThat(page.call("projects").valueStream().map(OutOfReachTest::describe))
                .containsExactlyInAnyOrder(first.url() + " opens", second.url() + " is hidden"));
  }

  @Test
  void aMemberWhoLostTheRepositoryIsToldSo() throws IOException {
    AtomicBoolean mayPush = new AtomicBoolean(true);
    HttpServer github = gitHub(mayPush);
    try {
      sandbox.startBroker(
          Broker.builder().codeHost("github", "http://127.0.0.1:" + github.getAddress().getPort()));
      sandbox
          .user("alice")
          .with("ROLLCALL_REPO_TOKEN", "alice")
          .ok("project", "create", "shop", "--repo", "https://github.com/acme/shop");
      User bob = sandbox.user("bob");
      Workshop.join(bob.with("ROLLCALL_REPO_TOKEN", "bob"), "api", "");
      Dashboard.Visit page = Dashboard.of(bob).visit();
      assertThat(page.call("project/info", SHOP).path("member").asText()).isEqualTo("bob");

      mayPush.set(false);

      eventually(
          () -> {
            sandbox.clock().advance(Duration.ofMinutes(5));
            assertThat(page.attempt("project/info", SHOP).body())
                .contains("ACCESS_REVOKED", "the project needs write");
          });
    } finally {
      github.stop(0);
    }
  }

  private static String describe(JsonNode project) {
    return project.path("relay").asText()
        + (project.path("hidden").asBoolean() ? " is hidden" : " opens");
  }

  /** A token is its account's name. Alice is the repository's admin. */
  private static HttpServer gitHub(AtomicBoolean mayPush) throws IOException {
    HttpServer github =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    github.createContext(
        "/",
        call -> {
          String who = call.getRequestHeaders().getFirst("Authorization").split(" ")[1];
          String json =
              call.getRequestURI().getPath().equals("/user")
                  ? "{'id':%d,'login':'%s'}".formatted(who.length(), who)
                  : "{'id':7,'full_name':'acme/shop','private':true,'permissions':{'admin':%b,'push':%b,'pull':true}}"
                      .formatted(who.equals("alice"), mayPush.get());
          byte[] body = json.replace('\'', '"').getBytes(UTF_8);
          try (call) {
            call.sendResponseHeaders(200, body.length);
            call.getResponseBody().write(body);
          }
        });
    github.start();
    return github;
  }
}
