package dev.rollcall.protocol;

import static dev.rollcall.protocol.Vectors.NOW;
import static dev.rollcall.protocol.Vectors.RECIPIENT;
import static dev.rollcall.protocol.Vectors.SENDER;
import static dev.rollcall.protocol.Vectors.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvelopeTest {
  private static final Address FROM = new Address(SENDER.pubkey(), "api");
  private static final Address TO = new Address(RECIPIENT.pubkey(), "review");

  private final Envelope vector = Envelope.verify(Vectors.object("message"));

  @Test
  void opensTheVector() {
    assertThat(vector.open(RECIPIENT))
        .contains(new Content.Note("Tests are green — merge? ✅\n行こう", null, null));
    assertThat(HexFormat.of().formatHex(RECIPIENT.pubkey().x25519()))
        .isEqualTo(Vectors.ALL.at("/recipient/x25519_pubkey").asText());
  }

  @Property(tries = 100, seed = "1")
  void anyTextReachesAnyKey(@ForAll String text, @ForAll long seed) {
    SigningKey key = SigningKey.fromSeed(ByteBuffer.allocate(32).putLong(seed).array());
    Content note = new Content.Note(text, Envelope.newId(), null);
    String wire = Envelope.seal(FROM, Address.homeOf(key.pubkey()), note, NOW, 1000).sign(SENDER);

    assertThat(Envelope.verify(Json.parse(wire)).open(key)).contains(note);
  }

  @Test
  void theLargestTextFitsAPayloadHoweverItIsEscaped() {
    Content note = new Content.Note("\u0001".repeat(Limits.TEXT_BYTES), null, null);
    assertThat(Envelope.seal(FROM, TO, note, NOW, 1000).sign(SENDER).length())
        .isLessThan(Limits.PAYLOAD_BYTES);
    assertRefused(
        ErrorCode.TOO_LARGE,
        () -> new Content.Note("é".repeat(Limits.TEXT_BYTES / 2) + "a", null, null));
  }

  @Test
  void nobodyElseOpensItOrPassesItOffAsTheirs() {
    assertRefused(ErrorCode.BAD_SEAL, () -> vector.open(SENDER));
    Address thief = new Address(SigningKey.generate().pubkey(), "api");
    Envelope stolen = new Envelope(vector.id(), thief, TO, NOW, NOW + 1, vector.sealed());
    assertRefused(ErrorCode.BAD_SEAL, () -> stolen.open(RECIPIENT));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "AAAA",
        "not base64",
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
      })
  void damagedContentIsOneKindOfError(String sealed) {
    assertRefused(
        ErrorCode.BAD_SEAL,
        () -> new Envelope(vector.id(), FROM, TO, NOW, NOW + 1, sealed).open(RECIPIENT));
  }

  @Test
  void isTimelyFromFiveMinutesEarlyUntilItExpires() {
    assertThat(vector.untimely(NOW - 300_001)).isPresent();
    assertThat(vector.untimely(NOW - 300_000)).isEmpty();
    assertThat(vector.untimely(vector.expires())).isEmpty();
    assertThat(vector.untimely(vector.expires() + 1)).isPresent();
    assertThat(
            new Envelope(vector.id(), FROM, TO, NOW, NOW + Limits.MAX_TTL_MS + 1, "").untimely(NOW))
        .isPresent();
  }

  @Test
  void anUnknownKindIsEmpty() {
    assertThat(Content.parse(Json.parse("{\"kind\":\"video\"}"))).isEmpty();
  }
}
