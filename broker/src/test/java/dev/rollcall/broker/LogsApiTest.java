package dev.rollcall.broker;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.broker.testing.LogWriter;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Shop;
import dev.rollcall.broker.testing.TestBroker;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.identity.Change;
import dev.rollcall.protocol.identity.DeviceLog;
import dev.rollcall.protocol.identity.GroupKey;
import dev.rollcall.protocol.identity.InviteProof;
import dev.rollcall.protocol.identity.Profile;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Identities' logs and profiles, over HTTP. */
class LogsApiTest {
  @RegisterExtension final TestBroker broker = new TestBroker();
  private final SigningKey laptop = SigningKey.generate();
  private final SigningKey desk = SigningKey.generate();
  private final SigningKey line = SigningKey.generate();
  private final SigningKey stranger = SigningKey.generate();
  private final Pubkey alice = laptop.pubkey();
  private final LogWriter<DeviceLog> log = new LogWriter<>(new DeviceLog(alice), broker.clock);

  @Test
  void anyoneReadsALogAndOnlyItsHoldersGetTheirWraps() {
    invite();

    assertThat(page(stranger, 0).get("entries")).hasSize(2);
    assertThat(page(stranger, 1).get("entries")).hasSize(1);
    assertThat(page(stranger, 0).has("wraps")).isFalse();
    assertThat(page(laptop, 2).get("wraps").findValuesAsText("holder"))
        .containsExactly(alice.toString());
    assertThat(readInvited(desk, desk).expect(200).json().findValuesAsText("holder"))
        .containsExactly(line.pubkey().toString());
    readInvited(stranger, desk).expect(ErrorCode.WRONG_KEY);
  }

  @Test
  void aLineOpensNothingOnceItHasExpiredOrWasUsed() {
    invite();
    write(DeviceLog.accept(line, "desk"), desk).expect(204);
    readInvited(stranger, stranger).expect(ErrorCode.INVITE_USED);

    SigningKey next = SigningKey.generate();
    write(DeviceLog.inviteDevice(next.pubkey(), broker.clock.millis()), desk).expect(204);
    broker.clock.advance(DeviceLog.INVITE_MS + 1);
    ObjectNode body = after(0).set("invite", InviteProof.sign(name(), next, stranger.pubkey()));
    post(stranger, "/logs/read", body).expect(ErrorCode.INVITE_EXPIRED);
    assertThat(page(next, 0).has("wraps")).isFalse();
  }

  @Test
  void theFirstWriterWinsAndARepeatDoesNoHarm() {
    invite();
    LogWriter<DeviceLog> rival = log.fork(new DeviceLog(alice));
    ObjectNode first = log.write(Change.rotation(), alice, laptop);

    post(laptop, "/logs/append", first).expect(204);
    post(laptop, "/logs/append", first).expect(204);
    post(laptop, "/logs/append", rival.write(Change.rotation(), alice, laptop))
        .expect(ErrorCode.LOG_MOVED);
    post(laptop, "/logs/append", rival.write(Change.rotation(), alice, laptop))
        .expect(ErrorCode.LOG_MOVED);
    assertThat(page(laptop, 0).get("entries")).hasSize(3);
  }

  @Test
  void anAlteredEntryIsRefusedWithAllBesideIt() {
    log.write(DeviceLog.start("laptop"), alice, laptop);
    log.write(Change.rotation(), alice, laptop);
    ObjectNode all = log.all();
    ((ObjectNode) all.at("/entries/1")).put("ts", broker.clock.millis() + 1);

    post(laptop, "/logs/append", all).expect(ErrorCode.BAD_SIGNATURE);

    assertThat(page(laptop, 0).isMissingNode()).isTrue();
  }

  @Test
  void anyoneBringsALogBackAndADeviceItsWraps() {
    ObjectNode start = log.write(DeviceLog.start("laptop"), alice, laptop);

    post(stranger, "/logs/append", start).expect(204);
    assertThat(page(laptop, 1).get("wraps")).isEmpty();
    assertThat(page(laptop, 1).at("/lacking/0").asText()).isEqualTo(name());

    post(laptop, "/logs/append", start).expect(204);
    assertThat(page(laptop, 1).get("wraps")).hasSize(1);
    assertThat(page(laptop, 1).get("lacking")).isEmpty();
  }

  @Test
  void aRevokedDeviceGetsNothingAndAKeyIsOneIdentitysOnly() {
    invite();
    write(DeviceLog.accept(line, "desk"), desk).expect(204);
    startOwnLog(desk).expect(ErrorCode.NOT_ALLOWED);
    var stolen = broker.connectAs(laptop);

    write(DeviceLog.revoke(alice, List.of(), Map.of(), null), desk).expect(204);

    stolen.post("/logs/read", Json.string(after(0))).expect(ErrorCode.DEVICE_REVOKED);
    stolen.get("/profile").expect(ErrorCode.DEVICE_REVOKED);
  }

  @Test
  void aProjectsBotStartsNoLogAndItsMemberBecomesNoDevice() {
    Shop shop = new Shop(broker).create("");
    shop.invite("desk", desk, "member");
    shop.invite("ci", stranger, "bot");
    invite();

    write(DeviceLog.accept(line, "desk"), desk).expect(ErrorCode.NOT_ALLOWED);
    startOwnLog(stranger).expect(ErrorCode.NOT_ALLOWED);
  }

  @Test
  void beingInvitedAsABotStopsNoIdentityFromAddingOrRevokingDevices() {
    invite();
    new Shop(broker).create("").invite("ci", laptop, "bot");

    write(DeviceLog.accept(line, "desk"), desk).expect(204);
    write(DeviceLog.revoke(alice, List.of(), Map.of(), null), desk).expect(204);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRevocationComesBackWhateverItsDeviceDidWhileTheLogWasLost(boolean madeAProject) {
    invite();
    write(DeviceLog.accept(line, "desk"), desk).expect(204);
    write(DeviceLog.revoke(desk.pubkey(), List.of(), Map.of(), null), laptop).expect(204);
    broker.stop();
    broker.settings.database(DatabaseLocation.MEMORY);
    if (madeAProject) {
      broker.connectAs(desk).post("/api/projects", "{'name':'own','member':'me'}").expect(201);
    } else {
      startOwnLog(desk).expect(204);
    }

    post(laptop, "/logs/append", log.all()).expect(204);

    write(Change.rotation(), laptop).expect(204);
    assertThat(page(stranger, 0).get("entries")).hasSize(5);
  }

  @Test
  void aProfileGoesToEveryDeviceAndMovesOneVersionAtATimeUnderTheCurrentKey() {
    invite();
    GroupKey old = log.key();
    write(DeviceLog.accept(line, "desk"), desk).expect(204);

    post(laptop, "/profile", profile(1, old, laptop)).expect(ErrorCode.LOG_MOVED);
    post(laptop, "/profile", profile(2, log.key(), laptop)).expect(ErrorCode.LOG_MOVED);
    post(stranger, "/profile", profile(1, log.key(), stranger)).expect(ErrorCode.WRONG_KEY);
    post(laptop, "/profile", profile(1, log.key(), laptop)).expect(204);

    assertThat(Profile.verify(broker.connectAs(desk).get("/profile").json()).by()).isEqualTo(alice);
    assertThat(broker.connectAs(stranger).get("/profile").json()).isEmpty();
  }

  private ObjectNode profile(long version, GroupKey key, SigningKey by) {
    return new Profile(alice, by.pubkey(), version, key.seal(name(), Profile.CONTEXT, "{}"))
        .sign(by);
  }

  private void invite() {
    write(DeviceLog.start("laptop"), laptop).expect(204);
    write(DeviceLog.inviteDevice(line.pubkey(), broker.clock.millis()), laptop).expect(204);
  }

  private Response startOwnLog(SigningKey key) {
    LogWriter<DeviceLog> own = new LogWriter<>(new DeviceLog(key.pubkey()), broker.clock);
    return post(key, "/logs/append", own.write(DeviceLog.start("own"), key.pubkey(), key));
  }

  private Response write(Change change, SigningKey by) {
    return post(by, "/logs/append", log.write(change, alice, by));
  }

  private Response readInvited(SigningKey caller, SigningKey reader) {
    return post(
        caller,
        "/logs/read",
        after(0).set("invite", InviteProof.sign(name(), line, reader.pubkey())));
  }

  private JsonNode page(SigningKey reader, long after) {
    return post(reader, "/logs/read", after(after)).expect(200).json().at("/logs/" + name());
  }

  private ObjectNode after(long seq) {
    return Json.object().set("after", Json.object().put(name(), seq));
  }

  private Response post(SigningKey caller, String path, JsonNode body) {
    return broker.connectAs(caller).post(path, Json.string(body));
  }

  private String name() {
    return alice.toString();
  }
}
