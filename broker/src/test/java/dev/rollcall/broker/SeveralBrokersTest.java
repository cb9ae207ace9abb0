package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.broker.testing.postgres.TestPostgres;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SeveralBrokersTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final Address API = new Address(ALICE.pubkey(), "api");
  private static final RelayUrl PROXY = RelayUrl.parse("https://relay.example");

  @RegisterExtension final TestPostgres server = new TestPostgres();
  @RegisterExtension final TestBroker one = new TestBroker();
  @RegisterExtension final TestBroker two = new TestBroker();
  @TempDir Path folder;

  private String twosUser;

  @BeforeEach
  void shareADatabase() {
    twosUser = server.addUser();
    one.settings.database(server.location());
    two.settings.database(server.location(twosUser)).clock(one.clock);
  }

  @Test
  void eachNamesTheSameDatabase() {
    String id = one.connect().get("/roster").headers().get("rollcall-database");

    assertThat(id).isNotEmpty();
    assertThat(two.connect().get("/roster").headers()).containsEntry("rollcall-database", id);
  }

  @Test
  void loginsMailAndCursorsHoldOnEach() {
    String token =
        one.connect()
            .tryLogIn(ALICE, "http://localhost", one.clock.millis())
            .json()
            .get("token")
            .asText();
    Wire waiting = parkedPoll(two).bearer(token);

    send(one, 1);
    Response page = waiting.read();
    one.connect()
        .bearer(token)
        .post("/ack", "{'me':'%s','ack':'%s'}", API, page.cursor())
        .expect(204);

    assertThat(page.payloads()).containsExactly("1");
    assertThat(waiting.post("/recv", "{'me':'%s','wait_ms':0}", API).payloads()).isEmpty();
  }

  @Test
  void aNewBrokerLearnsTheRosterWithItsAges() {
    change(one, "/announce", "early");
    one.clock.advance(5000);

    awaitRoster(two, "early");
    assertThat(two.connect().get("/roster").json().at("/0/age_ms").asLong()).isEqualTo(5000);

    change(two, "/announce", "late");
    change(two, "/unregister", "early");
    awaitRoster(one, "late");
    one.clock.advance(7);
    assertThat(one.connect().get("/roster").headers()).containsEntry("rollcall-uptime-ms", "7");
    assertThat(two.connect().get("/roster").headers()).containsEntry("rollcall-uptime-ms", "7");
  }

  @Test
  void aBrokerThatWasCutOffCatchesUp() {
    change(one, "/announce", "leaves-one");
    change(one, "/announce", "leaves-two");
    awaitRoster(two, "leaves-one", "leaves-two");
    Wire waiting = parkedPoll(two);

    server.cutOff(twosUser);
    assertThat(two.connect().get("/healthz").expect(ErrorCode.STORAGE_FAILED))
        .doesNotContain(twosUser);
    assertThat(two.connect().get("/metrics").body()).contains("rollcall_database_up 0");
    change(one, "/unregister", "leaves-one");
    change(one, "/announce", "joins-one");
    change(two, "/unregister", "leaves-two");
    change(two, "/announce", "joins-two");
    send(one, 1);
    server.letIn(twosUser);

    assertThat(waiting.read().payloads()).containsExactly("1");
    awaitRoster(one, "joins-one", "joins-two");
    awaitRoster(two, "joins-one", "joins-two");
  }

  @Test
  void anInviteFromEitherHomeHoldsOnBoth() {
    BrokerSecrets ones = behindAProxy(one, "one");
    BrokerSecrets twos = behindAProxy(two, "two");
    String first = ones.invite(PROXY).token();
    assertThat(admits(two, first, PROXY)).isTrue();

    RelayUrl other = RelayUrl.parse("https://other.example");
    String second = twos.rotate(other).token();

    eventually().until(() -> admits(one, second, other));
    assertThat(admits(one, first, PROXY)).isFalse();
  }

  @Test
  void aBrokerWithoutAUrlIsNoWayAroundAnInvitesToken() {
    BrokerSecrets ones = behindAProxy(one, "one");
    two.settings.secrets(BrokerSecrets.in(folder.resolve("two")));
    Wire stranger = two.connect();
    stranger.get("/roster").expect(200);

    String token = ones.invite(PROXY).token();

    eventually().until(() -> admits(two, token, PROXY) && stranger.get("/roster").status() == 401);
  }

  @Test
  void aRotationOutlivesAStoppedBrokerAndARestore() {
    behindAProxy(one, "one");
    BrokerSecrets twos = behindAProxy(two, "two");
    Runnable restore = server.dump();
    two.stop();
    String token = twos.rotate(PROXY).token();
    two.running();
    eventually().until(() -> admits(one, token, PROXY));

    one.stop();
    two.stop();
    restore.run();

    assertThat(admits(one, token, PROXY)).isTrue();
  }

  @Test
  void aWrongPasswordIsNamedAndNotRepeated() {
    one.settings.database(DatabaseLocation.postgres(server.url(), Map.of("PGPASSWORD", "hunter2")));

    assertThatThrownBy(one::running)
        .hasMessageContainingAll("password authentication failed", "PGPASSWORD")
        .hasMessageNotContaining("hunter2");
  }

  private BrokerSecrets behindAProxy(TestBroker broker, String home) {
    BrokerSecrets secrets = BrokerSecrets.in(folder.resolve(home));
    broker.settings.url(PROXY).secrets(secrets);
    broker.running();
    return secrets;
  }

  private boolean admits(TestBroker broker, String token, RelayUrl url) {
    return broker.connect().bearer(token).tryLogIn(ALICE, url.origin(), one.clock.millis()).status()
        == 200;
  }

  private Wire logIn(TestBroker broker) {
    return broker.connect().logIn(ALICE, one.clock.millis());
  }

  private void send(TestBroker broker, int payload) {
    logIn(broker).post("/send", "{'to':'%s','payload':%d}", API, payload).expect(202);
  }

  private void change(TestBroker broker, String route, String session) {
    assertThat(
            logIn(broker)
                .post(route, "{'pubkey':'%s','session_id':'%s'}", ALICE.pubkey(), session)
                .status())
        .isIn(202, 204);
  }

  private static void awaitRoster(TestBroker broker, String... sessions) {
    Wire wire = broker.connect();
    eventually()
        .untilAsserted(
            () ->
                assertThat(wire.get("/roster").json().findValuesAsText("session_id"))
                    .containsExactlyInAnyOrder(sessions));
  }

  /** A poll that has had its first look, as its acknowledgement shows, and needs waking. */
  private Wire parkedPoll(TestBroker broker) {
    send(broker, 0);
    Wire other = logIn(broker);
    String cursor = other.post("/recv", "{'me':'%s'}", API).cursor();
    Wire waiting =
        logIn(broker).start("/recv", "{'me':'%s','ack':'%s','wait_ms':60000}", API, cursor);
    eventually()
        .until(() -> other.post("/recv", "{'me':'%s','wait_ms':0}", API).payloads().isEmpty());
    other.post("/ack", "{'me':'%s','ack':'%s'}", API, cursor).expect(204);
    return waiting;
  }

  private static ConditionFactory eventually() {
    return await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(20));
  }
}
