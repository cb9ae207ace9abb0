package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Hex;
import dev.rollcall.protocol.projects.News;
import dev.rollcall.protocol.projects.ReservationPage;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ReservationsApiTest {
  private static final String ONE = "{'id':'%s','text':'%s'}";

  @RegisterExtension final TestBroker broker = new TestBroker();
  private Shop shop;
  private Shop.Agent api;
  private Shop.Agent web;

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("broker.db"));
  }

  @BeforeEach
  void twoAgents(@TempDir Path folder) {
    broker.settings.database(database(folder));
    shop = new Shop(broker).create("");
    api = shop.join(shop.alice, "api");
    web = shop.join(shop.alice, "web");
  }

  @Test
  void oneIsTakenOnlyIfNoneWasSinceItsClientLooked() {
    String id = Hex.random(16);
    Wire poll =
        broker
            .connect()
            .bearer(web.handle)
            .start("/api/reservations/wait", "{'since':0,'wait_ms':20000}");
    reserve(api, id, "a", 0).expect(200);
    long seen = poll.read().expect(200).json().get("version").asLong();

    reserve(web, Hex.random(16), "b", 0).expect(ErrorCode.LIST_MOVED);
    reserve(web, id, "b", seen).expect(ErrorCode.NOT_ALLOWED);
    reserve(web, Hex.random(16), "b".repeat(9000), seen).expect(ErrorCode.TOO_LARGE);
    // Neither a renewal nor an edit can make an overlap that would refuse it.
    reserve(api, id, "a", seen).expect(200);
    edit(api, 1);
    reserve(web, Hex.random(16), "b", seen).expect(200);
    assertThat(standing()).containsExactly("a", "edited", "b");
  }

  @Test
  void anAgentIsToldOfThoseThatGoWithALapsedClaim() {
    String request = api.post("cap:work");
    web.move("claim", request).expect(200);
    reserve(web, Hex.random(16), "a", 0).expect(200);
    for (int i = 0; i < 2; i++) {
      assertThat(standing()).containsExactly("a");
      broker.clock.advance(16 * 60_000);
      web.heartbeat();
    }
    assertThat(standing()).isEmpty();
    assertThat(web.news()).extracting(News.Notice::type).containsOnlyOnce(ReservationPage.RAN_OUT);
  }

  @Test
  void anAgentThatLostThemWithItsLeaseIsToldWhenItJoinsAgain() {
    reserve(web, Hex.random(16), "a", 0).expect(200);
    shop.pass(31 * 60_000);

    assertThat(shop.join(shop.alice, "web").news())
        .extracting(News.Notice::type)
        .containsExactly(ReservationPage.RAN_OUT);
    assertThat(standing()).isEmpty();
  }

  @Test
  void theOldestEditsGiveWayAndTheChecksumHoldsAcrossPages() {
    edit(api, 600);
    edit(api, 600);
    JsonNode first = shop.get("/reservations");
    JsonNode last = shop.get("/reservations?since=" + first.get("version"));

    assertThat(first.get("more").asBoolean()).isTrue();
    List<Long> versions =
        Stream.of(first, last)
            .flatMap(page -> page.get("changes").valueStream())
            .filter(it -> it.hasNonNull("text"))
            .map(it -> it.get("version").asLong())
            .toList();
    assertThat(versions).hasSize(1000);
    assertThat(versions.stream().mapToLong(it -> it).sum())
        .isEqualTo(last.get("checksum").asLong());
  }

  private List<String> standing() {
    return shop.get("/reservations")
        .get("changes")
        .valueStream()
        .filter(it -> it.hasNonNull("text"))
        .map(it -> it.get("text").asText())
        .toList();
  }

  private static Response reserve(Shop.Agent agent, String id, String text, long seen) {
    return agent
        .wire()
        .post(
            "/api/reservations",
            "{'reservations':[" + ONE + "],'ttl_ms':3600000,'seen':%d}",
            id,
            text,
            seen);
  }

  private static void edit(Shop.Agent agent, int files) {
    String edits =
        Stream.generate(() -> ONE.formatted(Hex.random(16), "edited"))
            .limit(files)
            .collect(Collectors.joining(","));
    agent.wire().post("/api/reservations/edits", "{'reservations':[" + edits + "]}").expect(200);
  }
}
