package dev.rollcall.broker;

import static dev.rollcall.protocol.projects.ProjectLimits.ACTIVE_MS;
import static dev.rollcall.protocol.projects.ProjectLimits.LEASE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Names, handles and leases, on a stored broker whose clock stands still unless it is moved. */
class AgentsApiTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private SigningKey bob;
  private Shop.Agent api;

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("relay.db"));
  }

  @BeforeEach
  void oneAgent(@TempDir Path folder) {
    broker.settings.database(database(folder));
    bob = shop.create("").invite("bob", "member");
    api = shop.join(bob, "api");
  }

  @Test
  void theStorageCapBoundsAgentsAndMembersOverAllProjects() {
    broker.settings.storageCap(3 * ProjectLimits.STORAGE_PER_NAME);
    shop.restart();
    shop.join(bob, "second");
    shop.join(bob, "third");
    shop.as(bob).post("/api/projects", "{'name':'own','member':'bob'}").expect(201);

    Response fourth = shop.as(bob).post("/api/join", "{'project':'own','session':'s','name':'a'}");
    assertThat(fourth.expect(ErrorCode.STORAGE_FULL)).contains("3 agents", "--storage-cap");
    Response more = shop.as(bob).post("/api/projects", "{'name':'more','member':'bob'}");
    assertThat(more.expect(ErrorCode.STORAGE_FULL)).contains("3 members");

    shop.join(bob, "api");
    shop.as(bob).post("/api/projects/shop/agents/third/release", "{}").expect(204);
    shop.join(bob, "fourth");
  }

  @Test
  void isActiveForFiveMinutesAndOnlineForThirtyAcrossRestarts() {
    shop.pass(1000);
    api.heartbeat().expect(204);
    shop.restart();
    shop.pass(ACTIVE_MS - 1);
    assertThat(shop.stateOf(api)).isEqualTo("active");
    shop.pass(1);
    assertThat(shop.stateOf(api)).isEqualTo("idle");
    shop.pass(LEASE_MS - ACTIVE_MS);
    shop.restart();
    assertThat(shop.stateOf(api)).isEqualTo("idle");
    assertThat(shop.events("agent_left")).isEmpty();

    shop.pass(1);
    assertThat(api.heartbeat().expect(ErrorCode.HANDLE_EXPIRED))
        .contains("rollcall join shop --name api");
    assertThat(shop.stateOf(api)).isEqualTo("offline");
    shop.restart();
    api.presence("offline").expect(204);
    assertThat(shop.events("agent_left")).hasSize(1);
  }

  @Test
  void aHeartbeatAtTheEdgeRenewsTheLeaseAndSoDoesARefusedCall() {
    shop.pass(LEASE_MS);
    api.heartbeat().expect(204);
    shop.pass(LEASE_MS);
    api.move("claim", "abc").expect(ErrorCode.UNKNOWN_REQUEST);
    shop.pass(LEASE_MS);
    api.presence("active").expect(204);
  }

  @Test
  void goingOfflineIsPublishedWithoutAnyoneAsking() {
    Wire stream = follow(bob, "Last-Event-ID", "3");
    shop.pass(LEASE_MS + 1);
    assertThat(List.of(stream.readLine(), stream.readLine()))
        .containsExactly("id: 4", "event: agent_left");
    assertThat(stream.readLine()).contains("\"agent\":\"api\"");
  }

  @Test
  void reportedIdleOutlastsHeartbeatsButNotWork() {
    api.presence("idle").expect(204);
    api.heartbeat().expect(204);
    api.news();
    assertThat(shop.stateOf(api)).isEqualTo("idle");
    api.presence("active").expect(204);
    assertThat(shop.stateOf(api)).isEqualTo("active");
    api.presence("idle").expect(204);
    api.post("cap:work");
    assertThat(shop.stateOf(api)).isEqualTo("active");
    assertThat(api.presence("asleep").expect(ErrorCode.BAD_REQUEST))
        .contains("active, idle, offline");
  }

  @Test
  void aHolderIsWokenKeptByItsWaitAndReportedOnceWhenItHasGone() {
    String id = shop.join(shop.alice, "lead").post("@bob");
    assertThat(
            api.wire().post("/api/wake", "{'offered':['%s']}", id).json().get("wake").asBoolean())
        .isTrue();
    api.move("claim", id).expect(200);
    api.wire().post("/api/activity", "{'kind':'waiting','for_ms':7200000}").expect(204);
    for (int i = 0; i < 3; i++) {
      shop.pass(LEASE_MS - 1000);
      api.wire().post("/api/wait", "{'as':'listening','wait_ms':0}").expect(200);
    }
    assertThat(shop.get("/agents/api").at("/holds/0").asText()).isEqualTo(id);

    api.presence("offline").expect(204);
    shop.pass(60_000);
    broker.running().catchUp();
    shop.restart();
    broker.running();
    shop.pass(60_000);
    broker.running().catchUp();

    assertThat(shop.get("/agents/api").get("silent").asBoolean()).isTrue();
    assertThat(shop.events("holder_silent")).hasSize(1);
  }

  @Test
  void onlyAWaitThatSaysSoRenewsTheLease() {
    shop.pass(LEASE_MS);
    api.wire().post("/api/wait", "{'as':'waiting','wait_ms':0}").expect(200);
    shop.pass(LEASE_MS);
    api.wire().post("/api/wait", "{'as':'listening','wait_ms':0}").expect(200);
    shop.pass(1);
    assertThat(api.heartbeat().json().get("lapsed").asBoolean()).isTrue();

    shop.as(shop.alice)
        .post("/api/resume", "{'handle':'%s'}", api.handle)
        .expect(ErrorCode.WRONG_KEY);
    shop.as(bob).post("/api/resume", "{'handle':'%s'}", api.handle).expect(204);
    api.heartbeat().expect(204);
  }

  @Test
  void anEndedHandleSaysWhyAndCannotComeBack() {
    shop.pass(LEASE_MS + 1);
    Shop.Agent second = shop.join(bob, "api");
    shop.as(bob)
        .post("/api/resume", "{'handle':'%s'}", api.handle)
        .expect(ErrorCode.HANDLE_REPLACED);
    Shop.Agent third = shop.join(bob, "API");
    second.presence("offline").expect(ErrorCode.HANDLE_REPLACED);
    third.presence("offline").expect(204);
    third.presence("offline").expect(ErrorCode.HANDLE_EXPIRED);
    shop.as(bob)
        .post("/api/resume", "{'handle':'%s'}", third.handle)
        .expect(ErrorCode.HANDLE_EXPIRED);
    assertThat(shop.events("agent_left"))
        .extracting(event -> event.get("detail").asText())
        .containsExactly("lapsed", "left");
  }

  @Test
  void aNameKeepsItsOwnerCardAndAddressUntilItIsReleased() {
    shop.tryJoin(bob, "api", ",'card':'Knows\\u0000 it'").expect(200);
    JsonNode before = shop.get("/agents/api");
    shop.tryJoin(bob, "api", "").expect(200);
    assertThat(shop.get("/agents/api"))
        .isEqualTo(before)
        .asString()
        .contains("Knows\\u0000 it", "work");

    SigningKey carol = shop.invite("carol", "member");
    assertThat(shop.tryJoin(carol, "api", "").expect(ErrorCode.NAME_TAKEN))
        .contains("belongs to bob");
    shop.as(carol)
        .post("/api/projects/shop/agents/api/release", "{}")
        .expect(ErrorCode.NOT_ALLOWED);
    shop.as(bob).post("/api/projects/shop/agents/api/release", "{}").expect(204);
    shop.tryJoin(bob, "api", "").expect(200);
    assertThat(shop.get("/agents/api").get("address")).isNotEqualTo(before.get("address"));
  }

  @Test
  void removalEndsHandlesAndStreamsAtOnce() throws IOException {
    Wire stream = follow(bob, "Last-Event-ID", "3");
    api.heartbeat().expect(204);
    shop.remove("BOB").expect(200);

    assertThat(api.heartbeat().expect(ErrorCode.ACCESS_REVOKED)).contains("alice removed you");
    assertThat(stream.readToEnd())
        .contains("event: error", "ACCESS_REVOKED")
        .doesNotContain("agent_left");
    assertThat(shop.events("agent_left")).hasSize(1);
    shop.invite("bob", bob, "member");
    api.heartbeat().expect(ErrorCode.ACCESS_REVOKED);
    shop.join(bob, "api").heartbeat().expect(204);
  }

  @Test
  void aProjectKeepsAnAdminAndANameKeepsItsKey() {
    shop.remove("alice").expect(ErrorCode.NOT_ALLOWED);
    String invite = "{'name':'%s','pubkey':'%s','role':'member'}";
    Wire alice = shop.as(shop.alice);
    alice
        .post("/api/projects/shop/invite", invite, "alice", shop.alice.pubkey())
        .expect(ErrorCode.NOT_ALLOWED);
    alice
        .post("/api/projects/shop/invite", invite, "Bob", SigningKey.generate().pubkey())
        .expect(ErrorCode.NAME_TAKEN);
    alice
        .post("/api/projects/shop/invite", invite, "robert", bob.pubkey())
        .expect(ErrorCode.NAME_TAKEN);
    shop.as(bob)
        .post("/api/projects/shop/invite", invite, "eve", SigningKey.generate().pubkey())
        .expect(ErrorCode.NOT_ALLOWED);
    shop.as(bob)
        .post("/api/projects/shop/remove", "{'name':'alice'}")
        .expect(ErrorCode.NOT_ALLOWED);
    shop.as(bob).post("/api/projects/shop/delete", "{}").expect(ErrorCode.NOT_ALLOWED);
    shop.as(bob).post("/api/projects/shop/remove", "{'name':'bob'}").expect(200);
  }

  private Wire follow(SigningKey member, String header, String value) {
    Wire stream = broker.connectAs(member).header(header, value);
    stream.write(stream.head("GET", "/api/projects/shop/events", 0)).readHead().expect(200);
    return stream;
  }
}
