package dev.rollcall.protocol;

import static dev.rollcall.protocol.Vectors.NOW;
import static dev.rollcall.protocol.Vectors.SENDER;
import static dev.rollcall.protocol.Vectors.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SignedFormTest {
  @ParameterizedTest
  @CsvSource({
    "login,login",
    "announcement,announcement",
    "announcement_with_escapes_and_an_unknown_field,announcement",
    "message,message"
  })
  void signsExactlyAsTheVectorsDo(String name, String type) {
    SignedForm form = new SignedForm(type);
    ObjectNode signed = Vectors.object(name);

    assertThat(HexFormat.of().formatHex(form.signedBytes(signed)))
        .isEqualTo(Vectors.ALL.get(name).get("signed_bytes_hex").asText());
    assertThat(form.sign(Vectors.object(name).without("sig"), SENDER)).isEqualTo(signed);
    form.verify(signed, SENDER.pubkey());
  }

  @Test
  void writesTheLoginAndAnnouncementOfTheVectors() {
    assertThat(Login.sign(SENDER, "http://127.0.0.1:7655", NOW)).isEqualTo(Vectors.object("login"));
    Announcement announcement =
        Announcement.verify(Vectors.object("announcement").put("age_ms", 12));
    assertThat(Json.parse(announcement.sign(SENDER))).isEqualTo(Vectors.object("announcement"));
  }

  @Test
  void refusesAChangedOrAddedField() {
    assertRefused(
        ErrorCode.BAD_SIGNATURE,
        () -> Announcement.verify(Vectors.object("announcement").put("name", "mallory")));
    assertRefused(
        ErrorCode.BAD_SIGNATURE,
        () -> Announcement.verify(Vectors.object("announcement").put("wakeable", true)));
  }

  @Test
  void aSignatureCountsForOneTypeOnly() {
    assertRefused(
        ErrorCode.BAD_SIGNATURE,
        () -> Announcement.FORM.verify(Vectors.object("login"), SENDER.pubkey()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"n\":1.5}",
        "{\"n\":[9007199254740992]}",
        "{\"n\":1e3}",
        "{\"s\":\"\\ud800\"}",
        "{\"a\":1,\"a\":1}"
      })
  void refusesWhatHasNoSingleCanonicalForm(String json) {
    assertRefused(ErrorCode.BAD_REQUEST, () -> Login.FORM.signedBytes(Json.parse(json)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0100000000000000000000000000000000000000000000000000000000000000",
        "0000000000000000000000000000000000000000000000000000000000000000",
        "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
        "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa"
      })
  void refusesSmallOrderKeys(String key) {
    ObjectNode login =
        Vectors.object("login").put("pubkey", key).put("sig", "01" + "0".repeat(126));
    assertRefused(ErrorCode.BAD_KEY, () -> Login.verify(login, NOW));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 1})
  void aLoginHoldsForFiveMinutesEitherWay(long direction) {
    JsonNode login = Vectors.object("login");
    assertThat(Login.verify(login, NOW + direction * 300_000).pubkey()).isEqualTo(SENDER.pubkey());
    assertRefused(ErrorCode.CLOCK_SKEW, () -> Login.verify(login, NOW + direction * 300_001));
  }

  @Test
  void nestingStopsAtThirtyTwoLevels() {
    assertThat(Json.parse("[".repeat(32) + "]".repeat(32)).isArray()).isTrue();
    assertRefused(ErrorCode.TOO_DEEP, () -> Json.parse("[".repeat(33) + "]".repeat(33)));
  }
}
