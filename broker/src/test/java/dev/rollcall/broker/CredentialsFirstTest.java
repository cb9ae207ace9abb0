package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.internal.http.Access;
import dev.rollcall.broker.internal.http.Route;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Joined;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A broker that wants a body answers 100, so any other status was decided without one. */
class CredentialsFirstTest {
  @RegisterExtension final TestBroker broker = new TestBroker();

  @Test
  void noRouteAsksAStrangerForItsBody() {
    new Shop(broker).create("");
    List<Route> routes =
        broker.running().routes().stream()
            .filter(route -> route.maxBodyBytes() > 0)
            // A broker that serves only its own machine has no access token to ask for.
            .filter(route -> route.access() != Access.ACCESS_TOKEN)
            .toList();

    assertThat(routes).isNotEmpty();
    for (Route route : routes) {
      for (String bearer : List.of("nothing", Joined.HANDLE_PREFIX + "0".repeat(48))) {
        assertThat(offerBody(broker.connect().bearer(bearer), route))
            .as("%s with %s", route.path(), bearer)
            .isIn(401, 410);
      }
    }
  }

  @Test
  void aLoginAloneBuysNoBodyOnAHandlesRouteOrAsADecision() {
    new Shop(broker).create("");
    SigningKey outsider = SigningKey.generate();

    assertThat(broker.running().routes())
        .filteredOn(route -> route.maxBodyBytes() > 0)
        .filteredOn(
            route -> route.access() == Access.OWN_CREDENTIAL || route.path().endsWith("/decision"))
        .isNotEmpty()
        .allSatisfy(
            route -> assertThat(offerBody(broker.connectAs(outsider), route)).isBetween(401, 404));
  }

  private static int offerBody(Wire wire, Route route) {
    String path = route.path().replace("{project}", "shop").replaceAll("\\{\\w+}", "a".repeat(32));
    wire.header("Expect", "100-continue");
    return wire.write(wire.head(route.method(), path, route.maxBodyBytes())).readHead().status();
  }
}
