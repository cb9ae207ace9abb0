package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Login;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrustTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final Pubkey BOB = SigningKey.generate().pubkey();
  private static final RelayUrl PROXY = RelayUrl.parse("https://relay.example/mail");

  @RegisterExtension final TestBroker broker = new TestBroker();
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /announce   | {'pubkey':'%s','session_id':'a'}
          /unregister | {'pubkey':'%s','session_id':'a'}
          /recv       | {'me':'%s#a','wait_ms':0}
          /ack        | {'me':'%s#a','ack':''}
          """)
  void onlyItsHolderActsAsAKeyUnlessTheBrokerIsOpen(String path, String body) {
    broker.connect().post(path, body, BOB).expect(ErrorCode.LOGIN_REQUIRED);
    broker.connectAs(ALICE).post(path, body, BOB).expect(ErrorCode.WRONG_KEY);

    broker.stop();
    broker.settings.open(true).url(RelayUrl.parse("http://relay.example"));
    assertThat(broker.connect().bearer("stale").post(path, body, BOB).status()).isBetween(200, 204);
  }

  @Test
  void aTokenHoldsUnalteredForADay() {
    Wire wire = broker.connect();
    String token = logIn(wire, "http://localhost:9").expect(200).json().get("token").asText();
    String altered = (token.charAt(0) == 'A' ? "B" : "A") + token.substring(1);

    send(wire.bearer(token)).expect(202);
    send(wire.bearer(altered)).expect(ErrorCode.LOGIN_REQUIRED);
    broker.clock.advance(Duration.ofDays(1).toMillis() - 1);
    send(wire.bearer(token)).expect(202);
    broker.clock.advance(1);
    send(wire).expect(ErrorCode.LOGIN_REQUIRED);
  }

  @Test
  void loginsMustBeFreshSignedAndMeantForThisBroker() {
    long now = broker.clock.millis();
    Wire wire = broker.connect();

    wire.tryLogIn(ALICE, "http://[::1]:7655", now - 300_000).expect(200);
    wire.tryLogIn(ALICE, "http://localhost", now - 300_001).expect(ErrorCode.CLOCK_SKEW);
    logIn(wire, "https://other.example").expect(ErrorCode.UNKNOWN_HOST);
    ObjectNode forged = Login.sign(ALICE, "http://localhost", now).put("pubkey", BOB.toString());
    wire.post("/login", Json.string(forged)).expect(ErrorCode.BAD_SIGNATURE);
  }

  @ParameterizedTest
  @CsvSource({
    "Host, LOCALHOST:1, 200",
    "Host, [::1]:7655, 200",
    "Host, other.example, 403",
    "Host, localhost.other.example, 403",
    "Host, localhost@other.example, 403",
    "Origin, http://127.0.0.1:3000, 200",
    "Origin, https://other.example, 403",
    "Origin, null, 403"
  })
  void answersOnlyToItsOwnNames(String header, String value, int status) {
    Wire wire = broker.connect();
    wire.get("/roster").expect(200);

    wire.header(header, value).get("/roster").expect(status);
    wire.get("/healthz").expect(200);
  }

  @Test
  void aUrlBringsAnAccessToken() {
    String token = behindProxy().invite(PROXY).token();
    Wire wire = broker.connect().header("Host", "relay.example");

    wire.get("/roster").expect(ErrorCode.BAD_ACCESS_TOKEN);
    logIn(wire, PROXY.origin()).expect(ErrorCode.BAD_ACCESS_TOKEN);
    wire.bearer(token).get("/roster").expect(200);
    send(wire).expect(ErrorCode.LOGIN_REQUIRED);

    wire.bearer(logIn(wire, PROXY.origin()).json().get("token").asText());
    send(wire).expect(202);
    wire.get("/roster").expect(200);
    logIn(wire, PROXY.origin()).expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"http://localhost:7655", "https://relay.example:8443", "http://relay.example"})
  void aLoginForAnotherRelayCannotBeReplayed(String dialled) {
    String token = behindProxy().invite(PROXY).token();

    logIn(broker.connect().bearer(token), dialled).expect(ErrorCode.UNKNOWN_HOST);
  }

  @Test
  void invitesAndRotationReachTheRunningBroker() {
    BrokerSecrets secrets = behindProxy();
    String old = secrets.invite(PROXY).token();
    Wire loggedIn = broker.connect().bearer(old);
    loggedIn.bearer(logIn(loggedIn, PROXY.origin()).json().get("token").asText());
    send(loggedIn).expect(202);

    Invite invite = secrets.rotate(RelayUrl.parse("https://second.example"));

    await().until(() -> send(loggedIn).status() == 401);
    Wire wire = broker.connect().header("Host", "second.example");
    wire.bearer(old).get("/roster").expect(ErrorCode.BAD_ACCESS_TOKEN);
    logIn(wire.bearer(invite.token()), "https://second.example").expect(200);
  }

  @Test
  void rotationEndsThePollsAndStreamsOfEarlierLogins() throws IOException {
    BrokerSecrets secrets = behindProxy();
    String old = secrets.invite(PROXY).token();
    Wire bystander = loggedIn(old);
    bystander.post("/api/projects", "{'name':'shop','member':'alice'}").expect(201);
    Wire stream = loggedIn(old);
    stream.write(stream.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
    Wire poll = loggedIn(old).start("/recv", "{'me':'%s#a'}", ALICE.pubkey());
    await().until(() -> bystander.get("/metrics").body().contains("rollcall_waiting_polls 1"));

    String current = secrets.rotate(PROXY).token();
    await().until(() -> send(bystander).status() == 401);
    Wire invited = loggedIn(current);
    invited.post("/send", "{'to':'%s#a','payload':1}", ALICE.pubkey()).expect(202);
    invited.post("/api/join", "{'project':'shop','session':'s','name':'late'}").expect(200);

    poll.read().expect(ErrorCode.LOGIN_REQUIRED);
    assertThat(stream.readToEnd()).doesNotContain("late");
  }

  @Test
  void anInviteForOtherMachinesBringsTheAccessTokenToo() {
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    broker.settings.secrets(secrets);
    Wire local = broker.connectAs(ALICE);
    secrets.invite(RelayUrl.parse("http://localhost:9"));
    assertThat(secrets.ownInvites()).extracting(Invite::token).containsOnlyNulls();

    String token = secrets.invite(PROXY).token();

    await().until(() -> send(local).status() == 401);
    assertThat(secrets.ownInvites()).extracting(Invite::token).containsOnly(token);
    send(loggedIn(token)).expect(202);
    broker.stop();
    // A proxy may pass a stranger on under a loopback name.
    logIn(broker.connect(), "http://localhost").expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  @Test
  void anEmptiedTokenFileOpensNothing() throws IOException {
    behindProxy();
    broker.stop();
    Files.writeString(folder.resolve("access-token"), "\n");

    assertThatThrownBy(broker::running).hasMessageContaining("access-token must hold one token");
  }

  private BrokerSecrets behindProxy() {
    BrokerSecrets secrets = BrokerSecrets.in(folder);
    broker.settings.url(PROXY).secrets(secrets);
    broker.running();
    return secrets;
  }

  private Wire loggedIn(String accessToken) {
    Wire wire = broker.connect().bearer(accessToken);
    return wire.bearer(logIn(wire, PROXY.origin()).expect(200).json().get("token").asText());
  }

  private Response logIn(Wire wire, String origin) {
    return wire.tryLogIn(ALICE, origin, broker.clock.millis());
  }

  private static Response send(Wire wire) {
    return wire.post("/send", "{'to':'%s#a','payload':1}", BOB);
  }
}
