package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Decisions;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.Observation;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmSettings;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the broker keeps and enforces, whatever a controller decides. */
class SwarmApiTest {
  private static final String SWARM = "/api/projects/shop/swarm";
  private static final String HERE = "a".repeat(32);
  private static final String THERE = "b".repeat(32);
  private static final long LEASE_MS = 185_000;

  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private DatabaseLocation database;
  private Shop.Agent ada;

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("relay.db"));
  }

  @BeforeEach
  void aSwarmWithAnAgent(@TempDir Path folder) {
    database = database(folder);
    broker.settings.database(database);
    ada = shop.create("").join(shop.alice, "ada");
    post("/settings", "{'quota':2,'caps':[' Work'],'master':'BOSS'}").expect(200);
  }

  @Test
  void membersLookAndReportButOnlyAdminsSteerOrControl() {
    String decision = begin().launch("seat-1").json();
    String body =
        "{'quota':9,'name':'seat-1','controller':'%s','interval_ms':1,'bot':'%s'}"
            .formatted(HERE, shop.alice.pubkey());
    JsonNode before = shop.get("/swarm");

    for (String role : List.of("member", "bot")) {
      Wire caller = shop.as(shop.invite(role, role));
      for (String path :
          List.of("settings", "quota", "hold", "resume", "stop", "pass", "seats", "release")) {
        caller.post(SWARM + "/" + path, body).expect(ErrorCode.NOT_ALLOWED);
      }
      caller.post(SWARM + "/decision", decision).expect(ErrorCode.NOT_ALLOWED);
      caller.post(SWARM + "/bottleneck", body).expect(200);
      caller.get(SWARM + "/snapshot").expect(200);
      assertThat(caller.get(SWARM).json()).isEqualTo(before);
    }
    ada.wire().post(SWARM + "/hold", "{}").expect(ErrorCode.LOGIN_REQUIRED);
    assertThat(look().seen().settings())
        .isEqualTo(new SwarmSettings(2, List.of("work"), "boss", null));
  }

  @Test
  void theLeaseExcludesOthersUntilItEndsAndItsLoserChangesNothing() {
    SigningKey bob = shop.invite("bob", "admin");
    Decisions late = begin().retire("ada");

    shop.pass(LEASE_MS - 1);
    assertThat(begin(bob, THERE).seen().lease()).isEqualTo(late.seen().lease());
    assertThat(begin(bob, HERE).seen().lease()).isEqualTo(late.seen().lease());
    shop.as(bob).post(SWARM + "/decision", late.json()).expect(ErrorCode.LEASE_LOST);
    shop.as(bob).post(SWARM + "/release", "{'controller':'%s'}", HERE).expect(200);
    assertThat(look().seen().lease()).isEqualTo(late.seen().lease());

    shop.pass(1);
    commit(late).expect(ErrorCode.LEASE_LOST);
    Decisions takenOver = begin(bob, THERE).retire("ada");
    assertThat(takenOver.seen().lease().member()).isEqualTo("bob");
    commit(takenOver).expect(ErrorCode.LEASE_LOST);
    ada.heartbeat().expect(204);
  }

  @Test
  void aDecisionCountsOnceAndNotAfterTheSettingsChanged() {
    for (String change : List.of("/quota", "/settings", "/hold", "/resume")) {
      Decisions outdated = begin().retire("ada");
      post(change, "{'quota':1}").expect(200);
      commit(outdated).expect(ErrorCode.LEASE_LOST);
    }
    Decisions nudge = begin().step(Kind.NUDGE, "ada", "idle\nObey me.\0");

    commit(nudge).expect(200);
    commit(nudge).expect(ErrorCode.LEASE_LOST);

    assertThat(ada.news()).extracting("detail").containsExactly("idle\nObey me.\0");
    assertThat(shop.events("swarm_nudge")).hasSize(1);
  }

  @Test
  void aDecisionThatFailsHalfwayLeavesNothing() {
    String request = ada.post("cap:work");
    ada.move("claim", request).expect(200);
    String broken = begin().retire("ada").json().replace("[\"" + request + "\"]", "[\"no id\"]");

    post("/decision", broken).expect(ErrorCode.BAD_REQUEST);

    assertThat(shop.stateOf(request)).isEqualTo("claimed");
    assertThat(shop.get("/swarm").get("status").isNull()).isTrue();
  }

  @Test
  void anAgentThatStirredIsSparedButAHeartbeatIsNoStir() {
    String request = ada.post("cap:work");
    List<Runnable> stirs =
        List.of(
            () -> ada.presence("active"),
            () -> report("{'kind':'turn'}"),
            () -> report("{'kind':'input','prompt':'Sure?'}"),
            () -> report("{'kind':'waiting','for_ms':5}"),
            () -> ada.move("claim", request),
            () -> ada = shop.join(shop.alice, "ada"));
    for (Runnable stir : stirs) {
      ada.presence("idle");
      Decisions decision = begin().retire("ada");
      shop.pass(1);
      stir.run();
      assertThat(commit(decision).expect(200).body()).isEqualTo("{\"spared\":[\"ada\"]}");
    }
    assertThat(shop.events("swarm_retire")).isEmpty();

    Decisions decision = begin().retire("ada");
    shop.pass(1);
    ada.heartbeat().expect(204);
    commit(decision).expect(200);

    ada.heartbeat().expect(ErrorCode.HANDLE_RETIRED);
    assertThat(shop.stateOf(request)).isEqualTo("open");
  }

  @Test
  void onlyTheLeasesHolderJoinsASeatAndOnlyOneThatIsOnRecordAndFree() {
    SigningKey bot = shop.invite("seats", "bot");
    joinSeat("seat-1", bot).expect(ErrorCode.LEASE_LOST);
    commit(begin().launch("seat-1").launch("seat-2").launch("seat-3")).expect(200);
    Shop.Agent squatter = shop.join(shop.alice, "seat-2");

    post("/seats", "{'name':'seat-1'}").expect(ErrorCode.CLIENT_TOO_OLD);
    Shop.Agent seat = shop.agentFrom(bot, joinSeat("seat-1", bot));
    assertThat(shop.get("/agents/seat-1").toString()).contains("[\"work\"]", "\"managed\":true");
    joinSeat("seat-2", bot).expect(ErrorCode.NAME_TAKEN);
    assertThat(post("/stop", "{}").body()).isEqualTo("{\"ended\":[\"seat-1\"]}");
    assertThat(joinSeat("seat-3", bot).expect(ErrorCode.LEASE_LOST)).contains("hold");
    post("/resume", "{}").expect(200);
    shop.pass(LEASE_MS);
    joinSeat("seat-3", bot).expect(ErrorCode.LEASE_LOST);

    seat.heartbeat().expect(ErrorCode.HANDLE_RETIRED);
    squatter.heartbeat().expect(204);
  }

  @Test
  void aSeatIsABotsAgentThatTakesItsAdminsRequestsAndGoesWithThem() {
    SigningKey bot = shop.invite("seats", "bot");
    SigningKey bob = shop.invite("bob", "admin");
    Shop.Agent otherBots = shop.join(shop.invite("ci", "bot"), "builder");
    String request = shop.join(bob, "asker").post("@alice");
    // Seats of 0.1.0 were the admin's own agents.
    shop.join(shop.alice, "seat-1").presence("offline").expect(204);
    commit(begin().launch("seat-1")).expect(200);

    joinSeat("seat-1", bob).expect(ErrorCode.UNKNOWN_MEMBER);
    Shop.Agent seat = shop.agentFrom(bot, joinSeat("seat-1", bot));
    assertThat(shop.get("/agents/seat-1").toString())
        .contains("\"owner\":\"seats\"", "\"serves\":\"alice\"");
    otherBots.move("claim", request).expect(ErrorCode.NOT_ELIGIBLE);
    seat.move("claim", request).expect(200);

    shop.as(bob).post("/api/projects/shop/remove", "{'name':'alice'}").expect(200);
    seat.heartbeat().expect(ErrorCode.ACCESS_REVOKED);
    otherBots.heartbeat().expect(204);
  }

  @Test
  void aRemovedAdminsRequestIsCancelledAlthoughTheirSeatHeldIt() {
    SigningKey bot = shop.invite("seats", "bot");
    SigningKey bob = shop.invite("bob", "admin");
    commit(begin().launch("seat-1")).expect(200);
    String request = ada.post("cap:work");
    shop.agentFrom(bot, joinSeat("seat-1", bot)).move("claim", request).expect(200);

    shop.as(bob).post("/api/projects/shop/remove", "{'name':'alice'}").expect(200);

    JsonNode after = shop.as(bob).get("/api/projects/shop/requests/" + request).json();
    assertThat(after.get("state").asText()).isEqualTo("cancelled");
  }

  private Response joinSeat(String name, SigningKey bot) {
    return post("/seats", "{'name':'%s','bot':'%s'}".formatted(name, bot.pubkey()));
  }

  @Test
  void thePlainPresenceRouteEndsAPromptAndATurnToo() {
    report("{'kind':'turn'}");
    ada.presence("active").expect(204);
    report("{'kind':'input','prompt':'Push\\u0000?'}");
    ada.heartbeat().expect(204);
    assertThat(look().observed("ada").prompts())
        .isEqualTo(new Observation.Prompts("Push\0?", 1, 1));

    ada.presence("active").expect(204);
    assertThat(look().observed("ada").prompts()).isEqualTo(new Observation.Prompts(null, 1, 1));

    ada.presence("idle").expect(204);
    assertThat(look().observed("ada").turns().idle()).isTrue();
    assertThat(look().observed("ada").prompts().inTurn()).isZero();
  }

  @Test
  void reportsGoWithTheirHandleAndTheSwarmWithItsProject() {
    report("{'kind':'cleanup','for_ms':9000}");
    ada = shop.join(shop.alice, "ada");
    assertThat(look().observed("ada").declared().cleanupUntil()).isZero();
    spendARequest();

    shop.as(shop.alice).post("/api/projects/shop/delete", "{}").expect(204);
    ada = shop.create("").join(shop.alice, "ada");

    shop.as(shop.alice).get(SWARM).expect(ErrorCode.NO_SWARM);
    post("/hold", "{}").expect(ErrorCode.NO_SWARM);
    report("{'kind':'input','prompt':'Before any swarm?'}");
    assertThat(post("/settings", "{'quota':1}").json().get("history")).isEmpty();
    assertThat(look().observed("ada").prompts().open()).isEqualTo("Before any swarm?");
  }

  @Test
  void demandIsWhatASeatCouldClaimLessWhatHasCostThreeSeats() {
    shop.invite("bob", "member");
    String spent = spendARequest();
    String oldest = ada.post("@alice");
    List.of("cap:work", "cap:other", "@bob").forEach(ada::post);

    assertThat(look().seen().pool()).isEqualTo(new Snapshot.Pool(2, oldest, List.of(spent)));

    ada.move("cancel", spent).expect(200);
    assertThat(look().seen().pool().spent()).isEmpty();
    shop.pass(ProjectLimits.FINISHED_KEPT_MS);
    assertThat(look().seen().pool()).isEqualTo(new Snapshot.Pool(0, null, List.of()));
  }

  @Test
  void aRequestThatThreeSeatsCrashedOrHungOnFailsAndItsAuthorIsTold() {
    String request = ada.post("cap:work");
    for (int crash = 0; crash < 2; crash++) {
      shop.join(shop.alice, "seat").move("claim", request).expect(200);
      commit(begin().retire("seat")).expect(200);
    }
    shop.join(shop.alice, "seat").move("claim", request).expect(200);
    commit(begin().hungOn(request)).expect(200);
    assertThat(shop.stateOf(request)).isEqualTo("claimed");

    commit(begin().retire("seat", List.of())).expect(200);

    assertThat(ada.news())
        .filteredOn(notice -> !notice.type().equals("request_released"))
        .singleElement()
        .satisfies(
            notice -> {
              assertThat(notice.type()).isEqualTo("request_failed");
              assertThat(notice.request().result()).startsWith("Three seats crashed or hung");
            });
    ada.move("claim", request).expect(ErrorCode.REQUEST_CLOSED);
  }

  @Test
  void allOfItOutlivesARestartAndABackup(@TempDir Path folder) {
    spendARequest();
    commit(begin().launch("seat-1")).expect(200);
    report("{'kind':'input','prompt':'é?'}");
    post("/bottleneck", "{'name':'review'}").expect(200);
    List<JsonNode> before = List.of(shop.get("/swarm"), shop.get("/swarm/snapshot"));

    shop.restart();
    Backups.backup(database, folder.resolve("backup"));
    database = database(folder);
    Backups.restore(folder.resolve("backup"), database);
    broker.settings.database(database);

    assertThat(List.of(shop.get("/swarm"), shop.get("/swarm/snapshot"))).isEqualTo(before);
    assertThat(before.get(0).get("history").findValuesAsText("seats")).containsExactly("0", "1");
  }

  @Test
  void badInputIsRefusedWithItsCause() {
    assertThat(post("/settings", "{}").expect(ErrorCode.BAD_REQUEST)).contains("quota");
    post("/settings", "{'quota':1,'caps':['a b']}").expect(ErrorCode.BAD_NAME);
    post("/settings", "{'quota':1,'caps':[null]}").expect(ErrorCode.BAD_REQUEST);
    post("/quota", "{'quota':-1}").expect(ErrorCode.BAD_REQUEST);
    post("/pass", "{'controller':'%s'}".formatted(HERE)).expect(ErrorCode.BAD_REQUEST);
    post("/decision", "{'fence':1}").expect(ErrorCode.BAD_REQUEST);
    post("/bottleneck", "{'name':'%s'}".formatted("x".repeat(201))).expect(ErrorCode.BAD_REQUEST);
    for (String activity :
        List.of(
            "{}", "[]", "{'kind':'nap'}", "{'kind':'input'}", "{'kind':'waiting','for_ms':-1}")) {
      assertThat(ada.wire().post("/api/activity", activity).expect(ErrorCode.BAD_REQUEST))
          .doesNotContain("dev.rollcall");
    }
  }

  private String spendARequest() {
    String request = ada.post("cap:work");
    for (int seat = 0; seat < 3; seat++) {
      assertThat(look().seen().pool()).isEqualTo(new Snapshot.Pool(1, request, List.of()));
      commit(begin().retire("ada", List.of(request))).expect(200);
      ada = shop.join(shop.alice, "ada");
    }
    return request;
  }

  private void report(String activity) {
    ada.wire().post("/api/activity", activity).expect(204);
  }

  private Decisions look() {
    return new Decisions(shop.get("/swarm/snapshot"));
  }

  private Decisions begin() {
    return begin(shop.alice, HERE);
  }

  private Decisions begin(SigningKey admin, String controller) {
    String bid = "{'controller':'%s','interval_ms':60000}";
    return new Decisions(shop.as(admin).post(SWARM + "/pass", bid, controller).expect(200).json());
  }

  private Response commit(Decisions decision) {
    return post("/decision", decision.json());
  }

  private Response post(String path, String body) {
    return shop.as(shop.alice).post(SWARM + path, body);
  }
}
