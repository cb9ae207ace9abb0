package dev.rollcall.protocol;

import static dev.rollcall.protocol.Vectors.SENDER;
import static dev.rollcall.protocol.Vectors.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import java.security.KeyFactory;
import java.security.interfaces.EdECPrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The written forms of addresses, URLs, invites and keys. */
class SpellingTest {
  record Sample(Address replyTo, Status status, Pubkey key, RelayUrl url) {}

  @ParameterizedTest
  @ValueSource(strings = {"", "#", "#-a", "#a b", "#a#b", "#é", "#a\n", "a"})
  void refusesABadSession(String rest) {
    assertRefused(ErrorCode.BAD_ADDRESS, () -> Address.parse(SENDER.pubkey() + rest));
  }

  @Test
  void aSessionIdHasAtMost128Characters() {
    assertThat(Address.parse(SENDER.pubkey() + "#" + "a".repeat(128)).sessionId()).hasSize(128);
    assertRefused(ErrorCode.BAD_ADDRESS, () -> new Address(SENDER.pubkey(), "a".repeat(129)));
  }

  @ParameterizedTest
  @CsvSource({
    "HTTPS://Relay.Example:443/,https://relay.example,false",
    "http://my_relay:7655/a/b//,http://my_relay:7655/a/b,false",
    "http://[::1]:7655,http://[::1]:7655,true",
    "http://localhost,http://localhost,true",
    "http://127.0.199.255,http://127.0.199.255,true",
    "http://127.0.0.256,http://127.0.0.256,false",
    "http://127.0.0.1.example,http://127.0.0.1.example,false"
  })
  void aUrlHasOneSpelling(String typed, String spelled, boolean loopback) {
    assertThat(RelayUrl.parse(typed)).hasToString(spelled);
    assertThat(RelayUrl.parse(typed).isLoopback()).isEqualTo(loopback);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "relay:7655",
        "ftp://a",
        "http://",
        "http://a:0",
        "http://a:99999",
        "http://u:p@a",
        "http://a?b"
      })
  void refusesOtherUrls(String typed) {
    assertRefused(ErrorCode.BAD_URL, () -> RelayUrl.parse(typed));
  }

  @Test
  void anInviteSurvivesWrappingButNotCutting() {
    Invite invite =
        new Invite(RelayUrl.parse("https://relay.example:7655"), "secret", "ab".repeat(32));
    String line = invite.encode();

    assertThat(line).matches("[\\w-]+");
    assertThat(Invite.parse(" " + line.substring(0, 70) + "\r\n" + line.substring(70) + "\n"))
        .isEqualTo(invite);
    assertRefused(ErrorCode.BAD_INVITE, () -> Invite.parse(line.substring(0, line.length() - 2)));
    assertThat(invite.toString()).doesNotContain("secret");
  }

  @Test
  void theJdkReadsOurPem() throws Exception {
    byte[] der = Base64.getMimeDecoder().decode(SENDER.toPem().replaceAll("-----.*-----", ""));
    var key =
        (EdECPrivateKey)
            KeyFactory.getInstance("Ed25519").generatePrivate(new PKCS8EncodedKeySpec(der));

    assertThat(key.getBytes().orElseThrow()).isEqualTo(SENDER.seed());
    assertThat(SigningKey.fromPem(SENDER.toPem()).pubkey()).isEqualTo(SENDER.pubkey());
    assertRefused(ErrorCode.BAD_KEY, () -> SigningKey.fromPem(""));
  }

  @Test
  void recordsBindInTheirWireSpelling() {
    Sample sample =
        new Sample(
            new Address(SENDER.pubkey(), "api"),
            Status.BUS_ACCEPTED,
            SENDER.pubkey(),
            RelayUrl.LOCAL);

    assertThat(Json.string(sample))
        .contains("\"reply_to\":\"" + SENDER.pubkey() + "#api\"", "\"status\":\"bus_accepted\"");
    assertThat(Json.parse(Json.bytes(sample), Sample.class)).isEqualTo(sample);
  }
}
