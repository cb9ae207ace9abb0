package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MailApiTest {
  private static final SigningKey ALICE = SigningKey.generate();
  private static final SigningKey BOB = SigningKey.generate();
  private static final Address TO = new Address(BOB.pubkey(), "api");

  @RegisterExtension final TestBroker broker = new TestBroker();

  @Test
  void mailStaysUntilAcknowledged() {
    Response accepted = send("[{'to':'%s','payload':1},{'payload':2,'to':'%1$s'}]").expect(202);
    assertThat(accepted.body()).isEqualTo("{\"status\":\"bus_accepted\",\"evicted\":0}");

    Wire bob = broker.connectAs(BOB);
    Response first = bob.post("/recv", "{'me':'%s','max':1}", TO);
    assertThat(first.payloads()).containsExactly("1");
    assertThat(first.json().at("/messages/0/received_at").asLong())
        .isEqualTo(broker.clock.millis());
    assertThat(bob.post("/recv", "{'me':'%s'}", TO).payloads()).containsExactly("1", "2");

    Response rest = bob.post("/recv", "{'me':'%s','ack':'%s'}", TO, first.cursor());
    assertThat(rest.payloads()).containsExactly("2");
    bob.post("/ack", "{'me':'%s','ack':'%s'}", TO, rest.cursor()).expect(204);
    assertThat(bob.post("/recv", "{'me':'%s','wait_ms':1}", TO).payloads()).isEmpty();
  }

  @Test
  void aReplyCountsWhatItsMailboxLost() {
    broker.settings.queueCap(1);
    send("[{'to':'%s','payload':1},{'to':'%1$s','payload':2}]").expect(202);
    Wire bob = broker.connectAs(BOB);

    Response page = bob.post("/recv", "{'me':'%s'}", TO);

    assertThat(page.json().get("evicted").intValue()).isEqualTo(1);
    Response next = bob.post("/recv", "{'me':'%s','ack':'%s','wait_ms':1}", TO, page.cursor());
    assertThat(next.payloads()).isEmpty();
    assertThat(next.json().has("evicted")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "1.50e+400", "{ 'a':1, 'a':[] }", "'é😀\\ud800\\u0000'"})
  void payloadsComeBackByteForByte(String payload) {
    send("{'to':'%s','payload': " + payload + " ,'later':{}}").expect(202);

    assertThat(broker.connectAs(BOB).post("/recv", "{'me':'%s'}", TO).body())
        .contains("{\"payload\":" + payload.replace('\'', '"') + ",\"received_at\"");
  }

  @Test
  void everyParkedPollOfAnAddressWakes() {
    Wire one = broker.connectAs(BOB).start("/recv", "{'me':'%s'}", TO);
    Wire other = broker.connectAs(BOB).start("/recv", "{'me':'%s'}", TO);

    send("{'to':'%s','payload':1}").expect(202);

    assertThat(one.read().payloads()).containsExactly("1");
    assertThat(other.read().payloads()).containsExactly("1");
  }

  @Test
  void aCrowdThatThinsOutLeavesNoSendOrPollWaiting() {
    List<Wire> senders = Stream.generate(() -> broker.connectAs(BOB)).limit(16).toList();
    List<Wire> polls = Stream.generate(() -> broker.connectAs(BOB)).limit(16).toList();
    for (int count = 16; count > 0; count--) {
      String to = TO + "-" + count + "-";
      for (int i = 0; i < count; i++) {
        polls.get(i).start("/recv", "{'me':'%s','wait_ms':60000}", to + i);
      }
      for (int i = 0; i < count; i++) {
        senders.get(i).start("/send", "{'to':'%s','payload':%d}", to + i, i);
      }
      for (int i = 0; i < count; i++) {
        senders.get(i).read().expect(202);
        assertThat(polls.get(i).read().payloads()).containsExactly(String.valueOf(i));
      }
    }
  }

  @Test
  void presenceIsServedWhileACommitIsHeldUp(@TempDir Path folder) throws SQLException {
    Path file = folder.resolve("relay.db");
    broker.settings.database(file);
    Wire sender = broker.connectAs(BOB);
    Wire other = broker.connectAs(BOB);
    for (int i = 0; i < 20; i++) {
      sender.post("/send", "{'to':'%s','payload':1}", TO).expect(202);
    }

    // Had these waited for the commit, it would have given up on the lock before its release.
    try (Connection holder = DriverManager.getConnection("jdbc:sqlite:" + file)) {
      holder.createStatement().executeUpdate("BEGIN IMMEDIATE");
      sender.start("/send", "{'to':'%s','payload':2}", TO);
      for (int i = 0; i < 3; i++) {
        other.post("/announce", "{'pubkey':'%s','session_id':'api'}", BOB.pubkey()).expect(202);
        assertThat(other.get("/roster").expect(200).json()).hasSize(1);
      }
    }
    sender.read().expect(202);
  }

  @Test
  void aBatchTellsSimilarAddressesApart() {
    send("[{'to':'%s','payload':1},{'to':'%1$s2','payload':2},{'payload':3,'to':'%1$s'}]")
        .expect(202);

    Wire bob = broker.connectAs(BOB);
    assertThat(bob.post("/recv", "{'me':'%s'}", TO).payloads()).containsExactly("1", "3");
    assertThat(bob.post("/recv", "{'me':'%s2'}", TO).payloads()).containsExactly("2");
  }

  @Test
  void stoppingAnswersAParkedPoll() {
    send("{'to':'%s','payload':1}").expect(202);
    Wire other = broker.connectAs(BOB);
    String cursor = other.post("/recv", "{'me':'%s'}", TO).cursor();
    Wire bob = broker.connectAs(BOB).start("/recv", "{'me':'%s','ack':'%s'}", TO, cursor);
    await().until(() -> other.post("/recv", "{'me':'%s','wait_ms':0}", TO).payloads().isEmpty());

    broker.stop();

    assertThat(bob.read().payloads()).isEmpty();
  }

  @Test
  void mailLoginsAndCursorsOutliveARestart(@TempDir Path folder) {
    broker.settings.database(folder.resolve("odd ?#% name").resolve("relay.db"));
    send("[{'to':'%s','payload':1},{'to':'%1$s','payload':2}]").expect(202);
    Response login = broker.connect().tryLogIn(BOB, "http://localhost", broker.clock.millis());
    String token = login.json().get("token").asText();
    String cursor =
        broker.connect().bearer(token).post("/recv", "{'me':'%s','max':1}", TO).cursor();

    broker.stop();

    Response rest =
        broker.connect().bearer(token).post("/recv", "{'me':'%s','ack':'%s'}", TO, cursor);
    assertThat(rest.payloads()).containsExactly("2");
  }

  @Test
  void evictionsAreCounted() {
    broker.settings.queueCap(1);
    Response reply = send("[{'to':'%s','payload':1},{'to':'%1$s','payload':2}]").expect(202);
    assertThat(reply.json().get("evicted").asInt()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'to':'%1$s'}                              | BAD_REQUEST | "payload" is missing
          {'payload':1}                              | BAD_REQUEST | "to" is missing
          {'to':'bob','payload':1}                   | BAD_ADDRESS | An address is
          {'to':7,'payload':1}                       | BAD_REQUEST | "to" must be a string
          {'to':'%1$s','payload':1,'payload':2}      | BAD_REQUEST | "payload" is given twice
          {'to':'%1$s','payload':1,'id':''}          | BAD_REQUEST | "id" must be
          {'to':'%1$s','payload':1,'expires':1.5}    | BAD_REQUEST | "expires" must be
          {'to':'%1$s','payload':{'a':}}             | BAD_REQUEST | expected a value
          7                                          | BAD_REQUEST | expected an object
          """)
  void oneBadItemRefusesTheBatch(String item, ErrorCode code, String detail) {
    assertThat(send("[{'to':'%s','payload':0}," + item + "]").expect(code)).contains(detail);

    assertThat(broker.connectAs(BOB).post("/recv", "{'me':'%s','wait_ms':0}", TO).payloads())
        .isEmpty();
  }

  @Test
  void limitsHoldExactly() {
    String item = "{'to':'%1$s','payload':1}";
    send("[" + (item + ",").repeat(255) + item + "]").expect(202);
    assertThat(send("[" + (item + ",").repeat(256) + item + "]").expect(ErrorCode.TOO_LARGE))
        .contains("256");

    send("[{'to':'%s','payload':" + "[".repeat(32) + "]".repeat(32) + "}]").expect(202);
    String deep = "{'to':'%s','payload':" + "[".repeat(33) + "]".repeat(33) + "}";
    assertThat(send(deep).expect(ErrorCode.TOO_DEEP)).contains("32");

    send(textOf(Limits.PAYLOAD_BYTES)).expect(202);
    assertThat(send(textOf(Limits.PAYLOAD_BYTES + 1)).expect(ErrorCode.TOO_LARGE))
        .contains("3 MiB");
    assertThat(send(textOf(Limits.BODY_BYTES)).expect(ErrorCode.TOO_LARGE)).contains("4 MiB");
  }

  @Test
  void aReplyStaysWithinItsLimits() {
    String item = "{'to':'%1$s','payload':1}";
    send("[" + (item + ",").repeat(255) + item + "]").expect(202);
    send(textOf(Limits.PAYLOAD_BYTES)).expect(202);
    send(textOf(Limits.PAYLOAD_BYTES)).expect(202);
    Wire bob = broker.connectAs(BOB);

    assertThat(bob.post("/recv", "{'me':'%s'}", TO).payloads()).hasSize(64);
    Response most = bob.post("/recv", "{'me':'%s','max':1000}", TO);
    assertThat(most.payloads()).hasSize(256);
    assertThat(bob.post("/recv", "{'me':'%s','ack':'%s'}", TO, most.cursor()).payloads())
        .hasSize(1);
  }

  private static String textOf(int payloadBytes) {
    return "{'to':'%s','payload':'" + "x".repeat(payloadBytes - 2) + "'}";
  }

  private Response send(String json) {
    return broker.connectAs(ALICE).post("/send", json, TO);
  }
}
