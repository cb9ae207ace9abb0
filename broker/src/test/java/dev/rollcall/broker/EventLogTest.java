package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The bounded log and its stream. */
class EventLogTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);

  @Test
  void aReaderThatStallsHoldsNobodyUpAndOneThatFellBehindIsTold() throws IOException {
    Shop.Agent agent = shop.create("").join(shop.alice, "agent");
    String id = agent.post("cap:work");
    Socket narrow = new Socket();
    narrow.setReceiveBufferSize(1024);
    narrow.connect(
        new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.running().port()));
    try (Wire stalled = new Wire(narrow).bearer(agent.handle)) {
      stalled.write(stalled.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
      for (int i = 0; i < ProjectLimits.LOG_EVENTS / 2 + 1; i++) {
        agent.move("claim", id).expect(200);
        agent.move("release", id).expect(200);
      }
      long latest = shop.get("").get("seq").asLong();
      assertThat(latest).isEqualTo(ProjectLimits.LOG_EVENTS + 5);
      assertThat(shop.get("/log").get("events").get(0).get("seq").asLong()).isEqualTo(6);
      requireUnbrokenUpTo(latest, stalled, 0);

      Wire resumed = broker.connect().bearer(agent.handle).header("Last-Event-ID", "2");
      resumed.write(resumed.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
      assertThat(next(resumed).get("detail").asText())
          .isEqualTo("Events 3 to 5 are no longer kept.");
      requireUnbrokenUpTo(latest, resumed, 5);
    }
  }

  @Test
  void streamsThatShareReadsMissNothingAndEndOneByOne() throws IOException {
    Shop.Agent agent = shop.create("").join(shop.alice, "agent");
    SigningKey bob = shop.invite("bob", "member");
    Shop.Agent lapsing = shop.join(shop.alice, "lapsing");
    List<Wire> staying =
        Stream.generate(() -> follow(broker.connectAs(shop.alice))).limit(20).toList();
    Wire ofBob = follow(broker.connectAs(bob));
    Wire ofLapsing = follow(broker.connect().bearer(lapsing.handle));
    String id = agent.post("cap:work");
    for (int i = 0; i < 50; i++) {
      agent.move("claim", id).expect(200);
      agent.move("release", id).expect(200);
    }
    long latest = shop.get("").get("seq").asLong();
    requireUnbrokenUpTo(latest, ofBob, 0);
    staying.forEach(stream -> requireUnbrokenUpTo(latest, stream, 0));

    shop.remove("bob").expect(200);
    assertThat(ofBob.readToEnd()).contains("ACCESS_REVOKED").doesNotContain("member_removed");
    shop.pass(ProjectLimits.LEASE_MS + 1);
    requireUnbrokenUpTo(shop.get("").get("seq").asLong(), ofLapsing, 0);
    lapsing.presence("offline").expect(204);
    assertThat(ofLapsing.readToEnd()).contains("HANDLE_EXPIRED");
    shop.as(shop.alice).post("/api/projects/shop/delete", "{}").expect(204);
    assertThat(staying.get(0).readToEnd()).contains("UNKNOWN_PROJECT");
  }

  @Test
  void aNumberBeyondTheLogIsAGapToo() {
    shop.create("");
    assertThat(shop.get("/log?since=99").get("events"))
        .singleElement()
        .asString()
        .contains("\"seq\":1,\"type\":\"gap\"");
    shop.as(shop.alice).get("/api/projects/shop/log?since=soon").expect(ErrorCode.BAD_REQUEST);
  }

  private static Wire follow(Wire wire) {
    wire.write(wire.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
    return wire;
  }

  private static void requireUnbrokenUpTo(long latest, Wire stream, long after) {
    for (long seq = after; seq < latest; ) {
      JsonNode event = next(stream);
      assertThat(event.get("seq").asLong() == seq + 1 || event.get("type").asText().equals("gap"))
          .as("%s", event)
          .isTrue();
      seq = event.get("seq").asLong();
    }
  }

  private static JsonNode next(Wire stream) {
    return Json.parse(
        Stream.generate(stream::readLine)
            .filter(line -> line.startsWith("data: "))
            .findFirst()
            .orElseThrow()
            .substring(6));
  }
}
