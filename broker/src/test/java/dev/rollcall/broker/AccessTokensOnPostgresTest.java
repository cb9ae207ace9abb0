package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The tokens' own tests over again, and a second broker with a home of its own. */
@Tag("slow")
class AccessTokensOnPostgresTest extends AccessTokensTest {
  private static final String ORIGIN = "https://relay.example";

  @RegisterExtension final TestPostgres server = new TestPostgres();
  @RegisterExtension final TestBroker other = new TestBroker();

  @Override
  DatabaseLocation database(Path in) {
    return server.location();
  }

  @Test
  void anotherBrokerTakesTheSameTokensAndEndsThemHere() throws IOException {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    other.settings.database(server.location()).clock(broker.clock).url(RelayUrl.parse(ORIGIN));
    other.settings.secrets(BrokerSecrets.in(folder.resolve("other")));
    other.running();
    Holder bob = alice.invite("bob", "shop");
    atOther(bob)
        .post("/announce", "{'pubkey':'%s','session_id':'a'}", bob.key.pubkey())
        .expect(202);
    new Holder(SigningKey.generate(), bob.token).tryLogIn().expect(ErrorCode.INVITE_USED);
    Busy busy = new Busy(bob);
    assertThat(operator().wire().get("/access/usage").json().findValuesAsText("name"))
        .containsExactly("alice");

    atOther(operator()).post("/access/revoke", "{'name':'bob'}").expect(200);

    busy.requireEnded();
    bob.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  private Wire atOther(Holder holder) {
    Wire wire = other.connect().bearer(holder.token);
    Response login = wire.tryLogIn(holder.key, ORIGIN, broker.clock.millis()).expect(200);
    return wire.bearer(login.json().get("token").asText());
  }
}
