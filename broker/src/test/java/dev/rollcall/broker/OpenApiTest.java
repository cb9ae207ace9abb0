package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.SigningKey;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Holds {@code /openapi.json} to what the broker serves. */
class OpenApiTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final Address API = new Address(ALICE.pubkey(), "api");

  @RegisterExtension final TestBroker broker = new TestBroker();
  private Description api;

  @BeforeEach
  void readTheDescription() {
    api = new Description(broker.connect().get("/openapi.json").expect(200).body());
  }

  @Test
  void namesEveryRouteAndNoOtherWithItsCredentials() {
    Map<String, List<String>> served =
        broker.running().routes().stream()
            .collect(
                Collectors.toMap(
                    route -> route.method() + " " + route.path(), OpenApiTest::credentialsOf));

    assertThat(api.credentials()).containsExactlyInAnyOrderEntriesOf(served);
  }

  @Test
  void everyOperationTakesAndAnswersWhatIsDescribed() {
    Wire alice = broker.connect();
    String login = Json.string(Login.sign(ALICE, "http://localhost", broker.clock.millis()));
    alice.bearer(api.call(alice, "POST /login", login).get("token").asText());

    useTheRelay(alice);
    Stream.of("/healthz", "/metrics", "/openapi.json")
        .forEach(path -> api.call(alice, "GET " + path));

    assertThat(api.untried()).isEmpty();
  }

  @Test
  void aRefusalIsTheDescribedProblem() {
    api.checkProblem(broker.connect().post("/send", "[]").expect(401));
  }

  private void useTheRelay(Wire alice) {
    String session = "{'pubkey':'%s','session_id':'api'}".formatted(ALICE.pubkey());
    api.call(alice, "POST /announce", session);
    assertThat(api.call(alice, "GET /roster?pubkey=" + ALICE.pubkey())).hasSize(1);
    api.call(alice, "POST /unregister", session);

    long expires = broker.clock.millis() + 1000;
    api.call(alice, "POST /send", "{'to':'%s','payload':{'n':1}}", API);
    api.call(alice, "POST /send", "[{'to':'%s','payload':2,'id':'a','expires':%d}]", API, expires);
    JsonNode page = api.call(alice, "POST /recv", "{'me':'%s','max':2,'wait_ms':0}", API);
    assertThat(page.get("messages")).hasSize(2);
    api.call(alice, "POST /ack", "{'me':'%s','ack':%s}", API, page.get("cursor"));
  }

  private static List<String> credentialsOf(Route route) {
    return switch (route.access()) {
      case PUBLIC -> List.of();
      case ACCESS_TOKEN -> List.of("accessToken");
      case ACCESS_TOKEN_OR_LOGIN -> List.of("accessToken", "login");
      case LOGIN -> List.of("login");
      case OWN_CREDENTIAL -> List.of("handle");
    };
  }
}
