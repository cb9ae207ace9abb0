package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RosterApiTest {
  private static final SigningKey ALICE = SigningKey.generate();

  @RegisterExtension final TestBroker broker = new TestBroker();

  @Test
  void servesWhatWasAnnouncedWithTheTrueAge() {
    announce("api", ",'age\\u005fms':0, 'later' : [1.50]").expect(202);
    broker.clock.advance(1234);

    Response roster = broker.connect().get("/roster").expect(200);

    assertThat(roster.body().replace('"', '\''))
        .isEqualTo(
            "[{'pubkey':'%s','session_id':'api','later' : [1.50],'age_ms':1234}]", ALICE.pubkey());
    assertThat(roster.headers()).containsEntry("rollcall-uptime-ms", "1234");
    assertThat(listed("?pubkey=" + ALICE.pubkey())).containsExactly("api");
    assertThat(listed("?pubkey=" + "0".repeat(64))).isEmpty();
  }

  @Test
  void agesAreNeverNegative() {
    announce("api", "");
    broker.clock.advance(-5000);

    assertThat(broker.connect().get("/roster").json().at("/0/age_ms").asLong(-1)).isZero();
  }

  @Test
  void aFullRosterRefusesNewcomersUntilAnEntryExpires() {
    broker.settings.rosterCap(2);
    announce("old", "");
    announce("kept", "");
    broker.clock.advance(Limits.AWAY_RETAIN_MS - 1);
    assertThat(announce("new", "").expect(ErrorCode.ROSTER_FULL)).contains("--roster-cap");
    announce("kept", "").expect(202);
    assertThat(listed("")).containsExactlyInAnyOrder("old", "kept");
    assertThat(broker.connect().get("/roster").headers())
        .containsEntry("rollcall-roster-free", "0");

    broker.clock.advance(1);
    assertThat(listed("")).containsExactly("kept");
    assertThat(broker.connect().get("/roster").headers())
        .containsEntry("rollcall-roster-free", "1");
    announce("new", "").expect(202);
  }

  @Test
  void oneKeyCannotFillTheRoster() {
    Wire alice = broker.connectAs(ALICE);
    String announcement = "{'pubkey':'%s','session_id':'s%d'}";
    for (int i = 0; i < 2048; i++) {
      alice.post("/announce", announcement, ALICE.pubkey(), i).expect(202);
    }

    assertThat(announce("more", "").expect(ErrorCode.RATE_LIMITED)).contains("2048");
    SigningKey bob = SigningKey.generate();
    broker.connectAs(bob).post("/announce", announcement, bob.pubkey(), 0).expect(202);
  }

  @Test
  void leavingKeepsTheMailbox() {
    announce("api", "");
    Wire alice = broker.connectAs(ALICE);
    alice.post("/send", "{'to':'%s#api','payload':1}", ALICE.pubkey()).expect(202);

    alice.post("/unregister", "{'pubkey':'%s','session_id':'api'}", ALICE.pubkey()).expect(204);

    assertThat(listed("")).isEmpty();
    assertThat(alice.post("/recv", "{'me':'%s#api'}", ALICE.pubkey()).payloads())
        .containsExactly("1");
  }

  @Test
  void refusesWhatCouldSpoilTheRoster() {
    announce("api", ",'pubkey':'" + "0".repeat(64) + "'").expect(ErrorCode.BAD_REQUEST);
    announce("no spaces", "").expect(ErrorCode.BAD_ADDRESS);
    announce("api", ",'x':" + "[".repeat(31) + "]".repeat(31)).expect(ErrorCode.TOO_DEEP);
    assertThat(announce("api", ",'x':'" + "x".repeat(4096) + "'").expect(ErrorCode.TOO_LARGE))
        .contains("4 KiB");
  }

  private Response announce(String session, String more) {
    String json = "{'pubkey':'%s','session_id':'%s'" + more + "}";
    return broker.connectAs(ALICE).post("/announce", json, ALICE.pubkey(), session);
  }

  private List<String> listed(String query) {
    return broker.connect().get("/roster" + query).json().findValuesAsText("session_id");
  }
}
