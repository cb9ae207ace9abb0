package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.testing.Decisions;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every route under {@code /api}, called by those who must get nothing from it. */
class ProjectIsolationTest {
  private static final Set<String> ABOUT_THE_CALLER =
      Set.of("GET /api/projects", "POST /api/projects");

  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private Shop.Agent lead;
  private String request;

  @BeforeEach
  void aProjectWithWork() {
    lead = shop.create("").join(shop.alice, "lead");
    request = lead.post("cap:work");
    shop.as(shop.alice).post("/api/projects/shop/swarm/settings", "{'quota':1}").expect(200);
  }

  @Test
  void aStrangerCannotTellItFromNoProject() {
    SigningKey eve = SigningKey.generate();
    requireNothingLearnt(() -> broker.connectAs(eve));
    requireNothingLearnt(() -> broker.connect().bearer("rch_" + "0".repeat(48)));
    requireNothingLearnt(broker::connect);
    assertThat(broker.connectAs(eve).get("/api/projects").expect(200).json()).isEmpty();
  }

  @Test
  void norCanAMemberOfAnotherProject() {
    SigningKey eve = SigningKey.generate();
    shop.as(eve).post("/api/projects", "{'name':'other','member':'alice'}").expect(201);
    Shop.Agent spy =
        shop.agentFrom(
            eve,
            shop.as(eve)
                .post(
                    "/api/join",
                    "{'project':'other','session':'s','name':'lead','caps':['work']}"));
    requireNothingLearnt(() -> broker.connectAs(eve));
    requireNothingLearnt(() -> broker.connect().bearer(spy.handle));
    assertThat(spy.news()).isEmpty();
  }

  @Test
  void aHandleOpensNoOtherProjectOfItsOwner() {
    shop.as(shop.alice).post("/api/projects", "{'name':'other','member':'alice'}").expect(201);
    Response joined =
        shop.as(shop.alice).post("/api/join", "{'project':'other','session':'s','name':'lead'}");
    requireNothingLearnt(() -> broker.connect().bearer(shop.agentFrom(shop.alice, joined).handle));
  }

  @ParameterizedTest
  @ValueSource(strings = {"admin", "member", "bot"})
  void whoeverWasRemovedIsRefusedEverywhere(String role) {
    SigningKey key = shop.invite("former", role);
    Shop.Agent agent = shop.join(key, "former");
    shop.remove("former").expect(200);
    JsonNode before = everything();
    for (Route route : routes()) {
      Response byLogin = call(broker.connectAs(key), route, "shop", agent.handle);
      Response byHandle = call(broker.connect().bearer(agent.handle), route, "shop", agent.handle);
      assertThat(List.of(byLogin, byHandle))
          .as(route.path())
          .extracting(reply -> reply.json().path("code").asText())
          .contains("ACCESS_REVOKED")
          .isSubsetOf("ACCESS_REVOKED", "LOGIN_REQUIRED");
    }
    assertThat(everything()).isEqualTo(before);
  }

  private void requireNothingLearnt(Supplier<Wire> caller) {
    JsonNode before = everything();
    for (Route route : routes()) {
      Response real = call(caller.get(), route, "shop", "rch_0");
      Response imagined = call(caller.get(), route, "mall", "rch_0");
      assertThat(real.body()).as(route.path()).isEqualTo(imagined.body().replace("mall", "shop"));
      if (route.path().contains("{")) {
        assertThat(real.status()).as(route.path()).isIn(401, 404);
      }
    }
    assertThat(everything()).isEqualTo(before);
  }

  private List<Route> routes() {
    List<Route> routes =
        broker.running().routes().stream()
            .filter(
                route ->
                    route.path().startsWith("/api/")
                        && !ABOUT_THE_CALLER.contains(route.method() + " " + route.path()))
            .toList();
    assertThat(routes).hasSizeGreaterThan(20);
    return routes;
  }

  /** With one body that is good for every route, so that no refusal is merely for its form. */
  private Response call(Wire caller, Route route, String project, String handle) {
    String path =
        route
            .path()
            .replace("{project}", project)
            .replace("{agent}", "lead")
            .replace("{id}", request);
    ObjectNode body =
        path.equals("/api/requests")
            ? (ObjectNode) Json.parse(lead.signed("a".repeat(32), "cap:work", "Do it."))
            : Json.object()
                .put("project", project)
                .put("session", "s")
                .put("name", "alice")
                .put("role", "admin")
                .put("pubkey", shop.alice.pubkey().toString())
                .put("bot", shop.alice.pubkey().toString())
                .put("handle", handle)
                .put("status", "active")
                .put("as", "waiting")
                .put("wait_ms", 0)
                .put("kind", "idle")
                .put("quota", 2)
                .put("controller", "a".repeat(32))
                .put("interval_ms", 1)
                .put("address", shop.get("/agents/lead").get("address").asText());
    if (path.endsWith("/decision")) {
      body =
          (ObjectNode) Json.parse(new Decisions(shop.get("/swarm/snapshot")).retire("lead").json());
    }
    try (caller) {
      return route.method().equals("GET") ? caller.get(path) : caller.post(path, "%s", body);
    }
  }

  private JsonNode everything() {
    return Json.object()
        .arrayNode()
        .addAll(
            Stream.of("", "/members", "/agents", "/requests", "/log", "/swarm")
                .map(shop::get)
                .toList());
  }
}
