package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.broker.testing.Decisions;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.Usage;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.projects.Posting;
import dev.rollcall.protocol.projects.ProjectLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A token for each person, device and bot, and where that crosses the rest of a broker. */
class AccessTokensTest extends TokenHolders {
  private static final long WEEK_MS = Duration.ofDays(7).toMillis();

  @Test
  void aTokenWorksForOneKeyWithinAWeekAndOnlyToLogIn() {
    Holder bob = operator().invite("bob", null);
    Holder late = operator().invite("late", null);

    broker.clock.advance(WEEK_MS);
    bob.wire().get("/roster").expect(200);
    broker.clock.advance(1);

    late.tryLogIn().expect(ErrorCode.INVITE_EXPIRED);
    bob.tryLogIn().expect(200);
    new Holder(SigningKey.generate(), bob.token).tryLogIn().expect(ErrorCode.INVITE_USED);
    broker.connect().bearer(bob.token).get("/roster").expect(ErrorCode.BAD_ACCESS_TOKEN);
    assertThat(operator().list()).containsExactly("bob by operator");
    Wire forger = broker.connect().bearer(bob.token + "0").header("Expect", "100-continue");
    forger.write(forger.head("POST", "/login", 100)).readHead().expect(401);
  }

  @Test
  void revokingEndsThoseLetInUnderItButTheKept() {
    Holder alice = operator().letIn("alice");
    Holder bob = alice.letIn("bob");
    Holder carol = bob.letIn("carol");
    Holder dave = bob.letIn("dave");
    Holder erin = dave.letIn("erin");
    Holder unused = carol.invite("frank", null);
    assertThat(dave.list()).containsExactly("erin by dave");
    dave.revoke("bob").expect(ErrorCode.UNKNOWN_TOKEN);
    alice.revoke("bob", "typo").expect(ErrorCode.UNKNOWN_TOKEN);

    Response ended = alice.revoke(" Bob ", "dave").expect(200);

    assertThat(ended.json().findValuesAsText("name")).containsExactly("bob", "carol", "frank");
    List.of(bob, carol).forEach(out -> out.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN));
    unused.tryLogIn().expect(ErrorCode.INVITE_USED);
    assertThat(alice.list()).containsExactly("dave by alice", "erin by dave");

    operator().revoke("alice", "dave").expect(200);
    erin.announce("a").expect(202);
    assertThat(operator().wire().get("/access/usage").json().findValuesAsText("name"))
        .containsExactly("dave");
  }

  @Test
  void namesakesOfTwoInvitersAreToldApartById() {
    Holder one = operator().letIn("bob");
    Holder other = operator().letIn("alice").letIn("bob");

    String choices = operator().revoke("bob").expect(ErrorCode.AMBIGUOUS_TOKEN);
    operator().revoke(choices.replaceAll(".*?(\\w{8}) by alice.*", "$1")).expect(200);

    one.tryLogIn().expect(200);
    other.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  @Test
  void revokingEndsLoginsPollsHandlesAndStreamsAtOnce() throws IOException {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    Holder bob = alice.invite("bob", "shop");
    Wire bystander = alice.join("stays");
    bob.announce("a").expect(202);
    Busy busy = new Busy(bob);

    Response ended = operator().revoke("bob").expect(200);

    assertThat(ended.json().at("/0/projects").toString()).isEqualTo("[\"shop\"]");
    busy.requireEnded();
    bystander.post("/api/heartbeat", "{}").expect(204);
    assertThat(alice.wire().get("/roster").json()).isEmpty();
  }

  @Test
  void aRotationEndsAllThatStandsOnTheSharedTokenAndNothingElse() throws IOException {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    Wire bystander = alice.join("stays");
    Holder old = underShared();
    String member = "{'name':'old','pubkey':'%s','role':'admin'}";
    alice.wire().post("/api/projects/shop/invite", member, old.key.pubkey()).expect(200);
    Holder guest = old.invite("guest", "shop");
    Wire guestsAgent = guest.join("guest");
    Holder formerOperator = operator();
    Busy busy = new Busy(old);

    secrets.rotate(PROXY);

    busy.requireEnded();
    guestsAgent.post("/api/heartbeat", "{}").expect(ErrorCode.HANDLE_EXPIRED);
    guest.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    formerOperator.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    bystander.post("/api/heartbeat", "{}").expect(204);
    assertThat(operator().list()).containsExactly("alice by operator");
  }

  @Test
  void aHandleOutlivesARestartButNotARotationMeanwhile() {
    Holder alice = underShared();
    alice.create("shop");
    String joining = "{'project':'shop','session':'s','name':'api'}";
    String handle = alice.wire().post("/api/join", joining).json().get("handle").asText();
    broker.stop();
    broker.connect().bearer(handle).post("/api/heartbeat", "{}").expect(204);

    broker.stop();
    secrets.rotate(PROXY);

    broker.connect().bearer(handle).post("/api/heartbeat", "{}").expect(ErrorCode.HANDLE_EXPIRED);
  }

  @Test
  void aProjectsTokenEndsWithTheMembershipAndABotsIsItsAlone() {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    Holder bob = alice.invite("bob", "shop");
    SigningKey botsKey = SigningKey.generate();
    alice
        .wire()
        .post(
            "/api/projects/shop/invite",
            "{'name':'ci','pubkey':'%s','role':'bot'}",
            botsKey.pubkey());
    Holder bot = new Holder(botsKey, alice.mint("bot", "ci", botsKey, "shop"));
    String asked = "{'purpose':'member','name':'x','key':'%s','by':'x','project':'shop'}";

    new Holder(SigningKey.generate(), bot.token).tryLogIn().expect(ErrorCode.INVITE_USED);
    bot.wire().post("/access/invite", asked, botsKey.pubkey()).expect(ErrorCode.NOT_ALLOWED);
    bob.wire().post("/access/invite", asked, botsKey.pubkey()).expect(ErrorCode.NOT_ALLOWED);
    for (String name : List.of("bob", "ci")) {
      alice.wire().post("/api/projects/shop/remove", "{'name':'%s'}", name).expect(200);
    }

    await().until(() -> bot.tryLogIn().status() == 401);
    bob.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    assertThat(alice.list()).isEmpty();
  }

  @Test
  void aRemovalWithdrawsTheSpareInvitesUnderThatName() {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    Holder spare = alice.invite("Bob", "shop");
    Holder carol = alice.invite("carol", "shop");
    alice.invite("bob", "shop").wire();

    alice.wire().post("/api/projects/shop/remove", "{'name':'bob'}").expect(200);

    spare.tryLogIn().expect(ErrorCode.INVITE_USED);
    carol.tryLogIn().expect(200);
  }

  @Test
  void aLineThatCannotMakeItsMemberStaysUnused() {
    Holder alice = operator().letIn("alice");
    alice.create("shop");
    Holder bob = alice.invite("bob", "shop");

    new Holder(alice.key, bob.token).tryLogIn().expect(ErrorCode.NAME_TAKEN);

    assertThat(bob.wire().get("/api/projects/shop").json().get("member").asText()).isEqualTo("bob");
  }

  @Test
  void aRevokedDeviceLosesItsTokenAndWhatItLeftForItself() throws IOException {
    Holder laptop = operator().letIn("alice");
    laptop.create("shop");
    Devices devices = new Devices(laptop);
    SigningKey recoveryLine = SigningKey.generate();
    devices.write(laptop, DeviceLog.inviteRecovery(recoveryLine.pubkey(), null));
    Holder recovery =
        new Holder(SigningKey.generate(), laptop.mint("recovery", "me", recoveryLine, null));
    Holder desk = devices.add("desk");
    Holder friend = laptop.letIn("friend");
    Holder unused = laptop.invite("unused", null);
    Holder spare =
        new Holder(SigningKey.generate(), laptop.mint("device", "me", SigningKey.generate(), null));
    Holder sparesSpare =
        new Holder(
            SigningKey.generate(), spare.mint("recovery", "me", SigningKey.generate(), null));
    Busy busy = new Busy(laptop);

    devices.write(desk, DeviceLog.revoke(laptop.key.pubkey(), List.of(), Map.of(), null));

    busy.poll.read().expect(ErrorCode.LOGIN_REQUIRED);
    busy.stream.readToEnd();
    laptop.tryLogIn().expect(ErrorCode.DEVICE_REVOKED);
    busy.idle.get("/roster").expect(ErrorCode.DEVICE_REVOKED);
    await().until(() -> spare.tryLogIn().status() == 401);
    List.of(unused, sparesSpare).forEach(out -> out.tryLogIn().expect(ErrorCode.INVITE_USED));
    List.of(friend, recovery).forEach(stays -> stays.tryLogIn().expect(200));
    assertThat(desk.list()).containsExactly("friend by alice");

    operator().revoke("alice").expect(200);
    desk.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
  }

  @Test
  void aReplacedRecoveryLineLosesItsToken() {
    Holder laptop = underShared();
    Devices devices = new Devices(laptop);
    SigningKey old = SigningKey.generate();
    devices.write(laptop, DeviceLog.inviteRecovery(old.pubkey(), null));
    Holder finder = new Holder(SigningKey.generate(), laptop.mint("recovery", "me", old, null));

    devices.write(laptop, DeviceLog.inviteRecovery(SigningKey.generate().pubkey(), old));

    finder.tryLogIn().expect(ErrorCode.INVITE_USED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterARestoreADeviceIsLetInOnceItsLogIsBack(boolean shared) {
    Holder laptop = shared ? underShared() : operator().letIn("alice");
    Backups.backup(database, folder.resolve("backup"));
    Devices devices = new Devices(laptop);
    Holder desk = devices.add("desk");
    Holder bob = operator().letIn("bob");
    broker.stop();
    Backups.restore(folder.resolve("backup"), DatabaseLocation.file(folder.resolve("restored.db")));
    broker.settings.database(folder.resolve("restored.db"));

    assertThat(bob.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN)).contains("older backup");
    desk.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    laptop.wire().post("/logs/append", Json.string(devices.log.all())).expect(204);

    new Holder(SigningKey.generate(), desk.token).tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    desk.announce("a").expect(202);
    new Holder(bob.key, operator().invite("bob", null).token).announce("a").expect(202);
  }

  @Test
  void aRestoreUndoesNoRevocation() {
    Holder alice = operator().letIn("alice");
    Holder friend = alice.letIn("friend");
    Holder kept = alice.letIn("kept");
    alice.create("shop");
    String joining = "{'project':'shop','session':'s','name':'lead'}";
    String handle = alice.wire().post("/api/join", joining).json().get("handle").asText();
    Backups.backup(database, folder.resolve("backup"));
    operator().revoke("alice", "kept").expect(200);
    broker.stop();
    Backups.restore(folder.resolve("backup"), DatabaseLocation.file(folder.resolve("restored.db")));
    broker.settings.database(folder.resolve("restored.db"));

    alice.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    friend.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    broker.connect().bearer(handle).post("/api/heartbeat", "{}").expect(ErrorCode.HANDLE_EXPIRED);
    kept.announce("a").expect(202);
    assertThat(operator().list()).containsExactly("kept by operator");
  }

  @Test
  void noChainOfInvitesFillsTheRosterOrTheStoreAndTheOperatorFreesIt() {
    broker.settings.rosterCap(4).storageCap(1 << 20);
    Holder alice = operator().letIn("alice");
    Holder bob = operator().letIn("bob");
    Holder second = bob.letIn("second");
    bob.announce("a").expect(202);
    second.announce("a").expect(202);
    bob.send(alice, 300_000).expect(202);
    bob.create("junk");

    second.announce("b").expect(ErrorCode.RATE_LIMITED);
    second.send(alice, 300_000).expect(ErrorCode.RATE_LIMITED);
    alice.announce("a").expect(202);
    alice.send(alice, 1).expect(202);
    for (Holder other : List.of(alice, underShared())) {
      other.wire().get("/access/usage").expect(ErrorCode.NOT_ALLOWED);
      other.wire().post("/access/free", "{'accounts':['bob']}").expect(ErrorCode.NOT_ALLOWED);
      other.wire().post("/api/projects/junk/delete", "{}").expect(ErrorCode.UNKNOWN_PROJECT);
    }
    Usage most =
        Json.parse(Json.bytes(operator().wire().get("/access/usage").json().get(0)), Usage.class);
    assertThat(most).isEqualTo(new Usage(most.account(), "bob", 2, 300_514, List.of("junk"), 0, 0));

    operator().wire().post("/access/free", "{'accounts':['bob']}").expect(200);

    Response left = alice.receive();
    assertThat(left.payloads()).containsExactly("\"x\"");
    assertThat(left.json().get("evicted").asInt()).isOne();
    second.announce("b").expect(202);
    second.send(alice, 300_000).expect(202);
    operator().wire().post("/api/projects/junk/delete", "{}").expect(204);
  }

  @Test
  void filesCountAgainstAChainOfInvitesAndTheOperatorFreesThem() {
    broker.settings.storageCap(1 << 20);
    Holder bob = operator().letIn("bob");
    Holder second = bob.letIn("second");
    String file = "{'files':[{'id':'%s','size':300000}]}";
    bob.wire().post("/attachments", file, "a".repeat(32)).expect(200);
    second.wire().post("/attachments", file, "b".repeat(32)).expect(ErrorCode.RATE_LIMITED);
    assertThat(operator().wire().get("/access/usage").json().at("/0/mail_bytes").asLong())
        .isEqualTo(316_384);

    operator().wire().post("/access/free", "{'accounts':['bob']}").expect(200);

    second.wire().post("/attachments", file, "b".repeat(32)).expect(200);
  }

  @Test
  void aChainOfInvitesHasOneQuotaOfProjects() {
    Holder bob = operator().letIn("bob");
    Wire wire = bob.wire();
    for (int i = 0; i < ProjectLimits.PROJECTS_PER_ACCOUNT; i++) {
      wire.post("/api/projects", "{'name':'p%d','member':'bob'}", i).expect(201);
    }
    Holder second = bob.letIn("second");

    second
        .wire()
        .post("/api/projects", "{'name':'more','member':'x'}")
        .expect(ErrorCode.RATE_LIMITED);
    underShared().create("shop");
    operator().wire().post("/access/free", "{'accounts':['bob'],'all':true}").expect(200);
    second.create("more");
  }

  @Test
  @Tag("soak")
  void aChainOfInvitesHasTenThousandTokensAndEndedOnesMakeRoom() {
    Holder bob = operator().letIn("bob");
    Wire wire = bob.wire();
    String asked = "{'purpose':'member','name':'guest%d','key':'%s','by':'bob'}";
    for (int i = 1; i < 10_000; i++) {
      wire.post("/access/invite", asked, i, bob.key.pubkey()).expect(200);
    }
    wire.post("/access/invite", asked, 0, bob.key.pubkey()).expect(ErrorCode.RATE_LIMITED);
    operator().letIn("alice").letIn("carol");

    bob.revoke("guest1").expect(200);
    bob.letIn("dave");
    wire.post("/access/invite", asked, 0, bob.key.pubkey()).expect(ErrorCode.RATE_LIMITED);
  }

  @Test
  void twoKeysOfOneAccountMayUseOneMessageId() {
    Holder bob = operator().letIn("bob");
    Holder carol = bob.letIn("carol");
    String message =
        "{'to':'%s#a','id':'%s','payload':1}".formatted(bob.key.pubkey(), "x".repeat(128));

    List.of(bob, carol, carol).forEach(sender -> sender.wire().post("/send", message).expect(202));
    broker.stop();

    assertThat(bob.receive().payloads()).hasSize(2);
  }

  @Test
  void withoutADatabaseTokensOutliveARestartAndMoveIntoOne() throws IOException {
    broker.settings.database(DatabaseLocation.MEMORY);
    Holder alice = operator().letIn("alice");
    Holder bob = alice.letIn("bob");
    alice.revoke("bob").expect(200);
    broker.stop();
    Path file = folder.resolve("secrets/tokens-1.jsonl");
    Files.writeString(file, "{\"id\":\"cut sh", StandardOpenOption.APPEND);

    alice.letIn("carol");
    assertThat(Files.readString(file)).doesNotContain(alice.token.substring(4, 30));
    bob.tryLogIn().expect(ErrorCode.BAD_ACCESS_TOKEN);
    new Holder(SigningKey.generate(), alice.token).tryLogIn().expect(ErrorCode.INVITE_USED);
    broker.stop();
    broker.settings.database(database);

    assertThat(alice.list()).containsExactly("carol by alice");
    assertThat(file).doesNotExist();
  }

  @Test
  void aRevokedDevicesRequestIsCancelledAlthoughItsOwnAgentHeldIt() {
    Holder laptop = operator().letIn("alice");
    laptop.create("shop");
    Devices devices = new Devices(laptop);
    Holder desk = devices.add("desk");
    String id = Envelope.newId();
    long now = broker.clock.millis();
    Posting posting =
        new Posting(id, "shop", "lead", laptop.key.pubkey(), "@admin", "Do it.", now, now + 60_000);
    laptop
        .join("lead")
        .post("/api/requests", "%s", Json.string(posting.sign(laptop.key)))
        .expect(200);
    laptop.join("worker").post("/api/requests/" + id + "/claim", "{}").expect(200);

    devices.write(desk, DeviceLog.revoke(laptop.key.pubkey(), List.of(), Map.of(), null));

    assertThat(desk.wire().get("/api/projects/shop/requests/" + id).json().get("state").asText())
        .isEqualTo("cancelled");
  }

  @ParameterizedTest
  @ValueSource(strings = {"alice", "seats"})
  void aSeatsHandleEndsWithItsBotsToken(String revoked) {
    Holder alice = operator().letIn("alice");
    Wire seat = seatOf(alice, swarmBotOf(alice));
    seat.post("/api/heartbeat", "{}").expect(204);

    operator().revoke(revoked).expect(200);

    seat.post("/api/heartbeat", "{}").expect(ErrorCode.HANDLE_EXPIRED);
  }

  @Test
  void aSwarmsBotLosesItsTokenWithItsAdmin() {
    Holder alice = operator().letIn("alice");
    Holder bot = swarmBotOf(alice);
    seatOf(alice, bot);
    Holder bob = operator().letIn("bob");
    String admin = "{'name':'bob','pubkey':'%s','role':'admin'}";
    alice.wire().post("/api/projects/shop/invite", admin, bob.key.pubkey()).expect(200);

    bob.wire().post("/api/projects/shop/remove", "{'name':'admin'}").expect(200);

    await().until(() -> bot.tryLogIn().status() == 401);
  }

  private Holder swarmBotOf(Holder admin) {
    admin.create("shop");
    SigningKey key = SigningKey.generate();
    String member = "{'name':'seats','pubkey':'%s','role':'bot'}";
    admin.wire().post("/api/projects/shop/invite", member, key.pubkey()).expect(200);
    Holder bot = new Holder(key, admin.mint("bot", "seats", key, "shop"));
    bot.wire();
    return bot;
  }

  private Wire seatOf(Holder admin, Holder bot) {
    String swarm = "/api/projects/shop/swarm";
    Wire controller = admin.wire();
    controller.post(swarm + "/settings", "{'quota':1,'caps':['work']}").expect(200);
    String bid = "{'controller':'%s','interval_ms':60000}";
    Decisions pass = new Decisions(controller.post(swarm + "/pass", bid, "a".repeat(32)).json());
    controller.post(swarm + "/decision", pass.launch("seat-1").json()).expect(200);
    String seat = "{'name':'seat-1','bot':'%s'}";
    Response joined = controller.post(swarm + "/seats", seat, bot.key.pubkey()).expect(200);
    return broker.connect().bearer(joined.json().get("handle").asText());
  }
}
