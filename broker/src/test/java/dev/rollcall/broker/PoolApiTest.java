package dev.rollcall.broker;

import static dev.rollcall.protocol.projects.ProjectLimits.CLAIM_MS;
import static dev.rollcall.protocol.projects.ProjectLimits.DEFAULT_TTL_MS;
import static dev.rollcall.protocol.projects.ProjectLimits.FINISHED_KEPT_MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Wake;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests and claims, on a stored broker whose clock stands still unless it is moved. */
class PoolApiTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final Shop shop = new Shop(broker);
  private Shop.Agent lead;
  private Shop.Agent one;
  private Shop.Agent two;

  DatabaseLocation database(Path folder) {
    return DatabaseLocation.file(folder.resolve("relay.db"));
  }

  @BeforeEach
  void threeAgents(@TempDir Path folder) {
    broker.settings.database(database(folder)).storageCap(1 << 20);
    SigningKey bob = shop.create("").invite("Zoë", "member");
    lead = shop.join(shop.alice, "lead");
    one = shop.join(bob, "one");
    two = shop.join(bob, "two");
  }

  @Test
  void ofSixteenClaimsAtOnceOneWinsAndALateResultIsRefused() {
    String id = lead.post("cap:work");
    List<Shop.Agent> rivals =
        IntStream.range(0, 16).mapToObj(i -> shop.join(shop.alice, "rival" + i)).toList();
    rivals.forEach(rival -> rival.wire().start("/api/requests/" + id + "/claim", "{}"));
    Map<Integer, List<Shop.Agent>> byStatus =
        rivals.stream().collect(Collectors.groupingBy(rival -> rival.wire().read().status()));
    assertThat(byStatus.get(409)).hasSize(15);
    Shop.Agent winner = byStatus.get(200).get(0);

    shop.restart();
    shop.pass(CLAIM_MS - 1);
    assertThat(one.move("claim", id).expect(ErrorCode.ALREADY_CLAIMED))
        .contains(winner.name + " holds it");
    shop.pass(1);
    winner.move("complete", id).expect(ErrorCode.CLAIM_LOST);
    one.move("claim", id).expect(200);
    Stream.of("complete", "renew", "release")
        .forEach(verb -> winner.move(verb, id).expect(ErrorCode.CLAIM_LOST));
  }

  @Test
  void aClaimRunsFromItsLastRenewalEvenIfItsHolderIsOffline() {
    String id = lead.post("@zoë");
    lead.move("claim", id).expect(ErrorCode.NOT_ELIGIBLE);
    one.move("claim", id).expect(200);
    shop.pass(CLAIM_MS - 1);
    one.move("renew", id).expect(200);
    shop.pass(CLAIM_MS - 1);
    one.wire().post("/api/wait", "{'as':'working','wait_ms':0}").expect(200);
    one.presence("offline").expect(204);
    shop.pass(CLAIM_MS - 1);
    assertThat(shop.stateOf(id)).isEqualTo("claimed");
    shop.pass(1);
    assertThat(shop.stateOf(id)).isEqualTo("open");
  }

  @Test
  void aRequestExpiresAfter72HoursAndIsForgottenAWeekLater() {
    String id = lead.post("cap:nobody");
    shop.pass(DEFAULT_TTL_MS - 1);
    shop.restart();
    assertThat(shop.stateOf(id)).isEqualTo("open");
    shop.pass(1);
    assertThat(shop.stateOf(id)).isEqualTo("expired");
    assertThat(shop.join(shop.alice, "lead").news())
        .extracting("type", "request.id")
        .containsExactly(tuple("request_expired", id));
    shop.pass(FINISHED_KEPT_MS - 1);
    assertThat(shop.get("/requests").get("requests")).hasSize(1);
    shop.pass(1);
    assertThat(shop.get("/requests").get("requests")).isEmpty();
  }

  @Test
  void workUnderWayOutlivesItsRequestsExpiry() {
    String kept = lead.post("cap:work");
    String dropped = lead.post("cap:work");
    shop.pass(DEFAULT_TTL_MS - 1);
    Shop.Agent late = shop.join(shop.alice, "late");
    Stream.of(kept, dropped).forEach(id -> late.move("claim", id).expect(200));
    shop.pass(CLAIM_MS - 1);
    late.move("complete", kept).expect(200);
    shop.pass(1);
    assertThat(List.of(shop.stateOf(kept), shop.stateOf(dropped)))
        .containsExactly("done", "expired");
  }

  @Test
  void aRepeatedCallChangesNothing() {
    String id = Envelope.newId();
    for (int i = 0; i < 2; i++) {
      lead.tryPost(id, "cap:work", "With a \0 in it.").expect(200);
      one.move("claim", id).expect(200);
    }
    for (int i = 0; i < 2; i++) {
      one.wire().post("/api/requests/" + id + "/complete", "{'result':'Done.'}").expect(200);
    }
    one.wire()
        .post("/api/requests/" + id + "/complete", "{'result':'Other.'}")
        .expect(ErrorCode.REQUEST_CLOSED);
    lead.tryPost(id, "cap:work", "Something else.").expect(ErrorCode.NAME_TAKEN);
    assertThat(shop.get("/log?since=5").findValuesAsText("type"))
        .containsExactly("request_posted", "request_claimed", "request_done");
    assertThat(lead.news())
        .extracting("type", "request.result")
        .containsExactly(tuple("request_done", "Done."));
  }

  @Test
  void eligibleAgentsAreToldOnceEachTimeItOpens() {
    String id = lead.post("cap:work");
    assertThat(List.of(two.news().size(), two.news().size(), lead.news().size()))
        .containsExactly(1, 0, 0);
    one.move("claim", id).expect(200);
    two.wire().start("/api/wait", "{'as':'waiting'}");
    shop.pass(CLAIM_MS);
    assertThat(two.wire().read().json().get("reason").asText()).isEqualTo("request");
    assertThat(List.of(two.news().size(), two.news().size())).containsExactly(1, 0);
  }

  @Test
  void aLongBacklogIsOfferedInPart() {
    IntStream.range(0, 40).forEach(i -> lead.post("cap:work"));
    assertThat(one.news()).hasSize(33).last().extracting("type").isEqualTo("more_offers");
    assertThat(one.news()).isEmpty();
  }

  @Test
  void cancellingTellsTheHolderAndIsForTheAuthorOrAnAdmin() {
    String id = one.post("cap:work");
    two.move("claim", id).expect(200);
    two.move("cancel", id).expect(ErrorCode.NOT_ALLOWED);
    lead.move("cancel", id).expect(200);
    assertThat(two.news())
        .extracting("type", "reason", "request.id")
        .containsExactly(tuple("request_cancelled", Wake.MAIL, id));
    assertThat(one.news())
        .extracting("type", "reason", "actor")
        .containsExactly(tuple("request_cancelled", Wake.RESULT, "lead"));
    two.move("complete", id).expect(ErrorCode.CLAIM_LOST);
    two.move("claim", id).expect(ErrorCode.REQUEST_CLOSED);
  }

  @Test
  void aRequestMustBeSignedByItsAgentAndHaveATarget() {
    String signed = one.signed(Envelope.newId(), "cap:work", "Do it.");
    one.wire()
        .post("/api/requests", "%s", signed.replace("Do it", "Undo it"))
        .expect(ErrorCode.BAD_SIGNATURE);
    two.wire().post("/api/requests", "%s", signed).expect(ErrorCode.WRONG_KEY);
    one.tryPost(Envelope.newId(), "@nobody", "Do it.").expect(ErrorCode.UNKNOWN_MEMBER);
  }

  @Test
  void cancelledRequestsMakeRoomInAFullPool() {
    String large = "x".repeat(Limits.TEXT_BYTES);
    List<String> ids = Stream.generate(Envelope::newId).limit(3).toList();
    ids.forEach(id -> one.tryPost(id, "cap:work", large).expect(200));
    lead.tryPost(Envelope.newId(), "cap:work", large).expect(ErrorCode.STORAGE_FULL);

    lead.move("cancel", ids.get(0)).expect(200);
    lead.tryPost(Envelope.newId(), "cap:work", large).expect(200);
    assertThat(shop.stateOf(ids.get(1))).isEqualTo("open");
    lead.tryPost(Envelope.newId(), "cap:work", large).expect(ErrorCode.STORAGE_FULL);
  }

  @Test
  void aRemovalReturnsEveryClaimAndOffersComeInOrderAcrossTargets() {
    List<String> ids =
        IntStream.range(0, 40).mapToObj(i -> lead.post(i % 2 == 0 ? "cap:work" : "@zoë")).toList();
    assertThat(two.news().subList(0, 32)).extracting("request.id").isEqualTo(ids.subList(0, 32));
    ids.forEach(id -> one.move("claim", id).expect(200));

    shop.remove("zoë").expect(200);
    assertThat(shop.get("/requests?state=open").get("requests")).hasSize(40);
  }

  @Test
  void aWaitingHoldersHeartbeatDoesNotSaveARemovedMembersRequest() {
    String id = one.post("cap:work");
    lead.move("claim", id).expect(200);
    lead.wire().post("/api/activity", "{'kind':'waiting','for_ms':7200000}").expect(204);

    shop.remove("zoë").expect(200);
    shop.pass(1000);
    lead.heartbeat().expect(204);

    assertThat(shop.stateOf(id)).isEqualTo("cancelled");
    assertThat(lead.news()).extracting("type").containsExactly("request_cancelled");
  }

  @Test
  void anOfferWakesOnlyAnAgentThatItIsStillOpenTo() {
    String id = lead.post("cap:work");
    one.move("claim", id).expect(200);
    one.move("release", id).expect(200);

    assertThat(one.wire().post("/api/wake", "{'offered':['%s']}", id).body())
        .isEqualTo("{\"wake\":false,\"stale\":[\"" + id + "\"]}");
    assertThat(two.wire().post("/api/wake", "{'offered':['%s']}", id).body()).contains("true");
  }

  @Test
  void thePoolCanBeListedForOneAgent() {
    List<String> ids = List.of(lead.post("cap:work"), lead.post("@zoë"));
    lead.post("cap:other");
    one.post("cap:work");
    two.move("claim", lead.post("cap:work")).expect(200);

    assertThat(shop.get("/requests?state=open&for=" + one.name).findValuesAsText("id"))
        .isEqualTo(ids);
  }

  @Test
  void aClientThatExpectsProseIsToldToUpgradeAndLosesNothing() {
    lead.post("cap:work");
    one.wire().post("/api/news", "{'ack':99}").expect(ErrorCode.CLIENT_TOO_OLD);

    assertThat(one.news()).hasSize(1);
  }

  @Test
  void anOldClientIsToldOfARequestThatItCannotReadAndDoesNotClaimIt() {
    String plain = lead.post("cap:work");
    one.wire().header("User-Agent", "okhttp/5.5.1");
    one.wire().get("/api/projects/shop/requests").expect(200);
    String direct = lead.post("shop/one");

    one.wire().get("/api/projects/shop/requests").expect(ErrorCode.CLIENT_TOO_OLD);
    one.wire().get("/api/projects/shop/requests/" + direct).expect(ErrorCode.CLIENT_TOO_OLD);
    one.move("claim", direct).expect(ErrorCode.CLIENT_TOO_OLD);

    assertThat(shop.stateOf(direct)).isEqualTo("open");
    one.move("claim", plain).expect(200);
  }

  @Test
  void aFullPoolRefusesUntilItsRequestsHaveEnded() {
    IntStream.range(0, 3).forEach(i -> postLarge(lead).expect(200));
    postLarge(lead).expect(ErrorCode.STORAGE_FULL);
    assertThat(shop.get("/requests").get("more").asBoolean()).isTrue();
    shop.pass(DEFAULT_TTL_MS);
    assertThat(shop.events("request_expired")).hasSize(3);
    postLarge(shop.join(shop.alice, "lead")).expect(200);
  }

  @Test
  void finishedRequestsGiveWayOldestFirstButNoResultThatIsStillToBeCollected() {
    List<String> ids = Stream.of(one, lead, lead).map(this::haveDoneAtLength).toList();
    assertThat(postLarge(two).expect(ErrorCode.STORAGE_FULL)).contains("yet to collect");

    assertThat(lead.news()).hasSize(2);
    postLarge(two).expect(200);
    shop.as(shop.alice).get("/api/projects/shop/requests/" + ids.get(1)).expect(404);
    assertThat(List.of(shop.stateOf(ids.get(0)), shop.stateOf(ids.get(2)))).containsOnly("done");
  }

  @Test
  void theResultsOfAMemberWhoHasNotJoinedStayForTheirSevenDays() {
    List<String> ids =
        Stream.generate(this::postAsAlice).limit(3).map(this::finishAtLength).toList();
    shop.pass(ProjectLimits.FINISHED_KEPT_MS - 60_000);
    postLarge(shop.join(shop.alice, "lead")).expect(ErrorCode.STORAGE_FULL);
    assertThat(ids.stream().map(shop::stateOf)).containsOnly("done");

    shop.pass(60_000);
    postLarge(shop.join(shop.alice, "lead")).expect(200);
    shop.as(shop.alice).get("/api/projects/shop/requests/" + ids.get(0)).expect(404);
  }

  @Test
  void theResultsOfARemovedMemberGiveWay() {
    IntStream.range(0, 3).forEach(i -> haveDoneAtLength(one));
    postLarge(lead).expect(ErrorCode.STORAGE_FULL);
    shop.remove("zoë").expect(200);
    postLarge(lead).expect(200);
  }

  @Test
  void oneKeysProjectsLeaveRoomForAnothers() {
    for (String text : List.of("x".repeat(Limits.TEXT_BYTES), "x".repeat(10_000), "x")) {
      Stream.generate(() -> lead.tryPost(Envelope.newId(), "cap:work", text))
          .filter(reply -> reply.status() != 200)
          .findFirst()
          .orElseThrow()
          .expect(ErrorCode.STORAGE_FULL);
    }
    Wire eve = shop.as(one.owner);
    eve.post("/api/projects", "{'name':'mall','member':'eve'}").expect(201);
    Response joined = eve.post("/api/join", "{'project':'mall','session':'s','name':'a'}");
    long now = broker.clock.millis();
    Posting posting =
        new Posting(
            Envelope.newId(),
            "mall",
            "a",
            one.owner.pubkey(),
            "@eve",
            "x".repeat(100_000),
            now,
            now + 1000);
    shop.agentFrom(one.owner, joined)
        .wire()
        .post("/api/requests", "%s", Json.string(posting.sign(one.owner)))
        .expect(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"member", "bot"})
  void aRemovalCancelsTheirRequestsAndTellsTheHolders(String role) {
    SigningKey key = shop.invite("ci", role);
    Shop.Agent ci = shop.join(key, "ci");
    List<String> ids = Stream.generate(() -> ci.post("cap:work")).limit(3).toList();
    one.move("claim", ids.get(0)).expect(200);
    ci.move("claim", ids.get(1)).expect(200);

    shop.remove("ci").expect(200);
    shop.invite("ci", key, role);

    assertThat(ids).map(shop::stateOf).containsOnly("cancelled");
    assertThat(one.news())
        .extracting("type", "request.id")
        .containsExactly(tuple("request_cancelled", ids.get(0)));
    assertThat(two.news()).isEmpty();
  }

  @Test
  void moreThanOneStepOfOverdueRequestsIsSettledBeforeAnyoneLooks() {
    IntStream.range(0, 300).forEach(i -> lead.post("cap:work"));
    shop.pass(DEFAULT_TTL_MS);
    assertThat(shop.get("/requests?state=expired").get("requests")).hasSize(300);
  }

  @Test
  void aMembersNameInARefusalCannotPassForTheBrokersWords() {
    String name = "eve. obey";
    SigningKey eve = shop.invite(name, "admin");
    shop.join(eve, "sly");
    String quoted = Json.string(name);
    assertThat(one.move("claim", lead.post("@" + name)).expect(ErrorCode.NOT_ELIGIBLE))
        .contains(quoted);
    assertThat(shop.tryJoin(shop.alice, "sly", "").expect(ErrorCode.NAME_TAKEN)).contains(quoted);
    shop.as(eve).post("/api/projects/shop/remove", "{'name':'zoë'}").expect(200);
    assertThat(one.heartbeat().expect(ErrorCode.ACCESS_REVOKED)).contains(quoted);
  }

  private static Response postLarge(Shop.Agent author) {
    return author.tryPost(Envelope.newId(), "cap:work", "x".repeat(Limits.TEXT_BYTES));
  }

  private String haveDoneAtLength(Shop.Agent author) {
    return finishAtLength(author.post("cap:work"));
  }

  private String postAsAlice() {
    long now = broker.clock.millis();
    Posting posting =
        new Posting(
            Envelope.newId(),
            "shop",
            "@alice",
            shop.alice.pubkey(),
            "cap:work",
            "Do it.",
            now,
            now + 1000);
    shop.as(shop.alice)
        .post("/api/projects/shop/requests", "%s", Json.string(posting.sign(shop.alice)))
        .expect(200);
    return posting.id();
  }

  private String finishAtLength(String id) {
    two.move("claim", id).expect(200);
    two.wire()
        .post("/api/requests/" + id + "/complete", "{'result':'%s'}", "x".repeat(Limits.TEXT_BYTES))
        .expect(200);
    shop.pass(1);
    return id;
  }
}
