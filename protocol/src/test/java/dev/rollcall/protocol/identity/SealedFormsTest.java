package dev.rollcall.protocol.identity;

import static dev.rollcall.protocol.identity.Group.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.SigningKey;
import dev.rollcall.protocol.projects.MemberLog;
import dev.rollcall.protocol.projects.Signers;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Sealed texts and lines, and the worked examples, which another implementation made. */
class SealedFormsTest {
  private static JsonNode vectors;

  @BeforeAll
  static void load() throws IOException {
    try (InputStream in = SealedFormsTest.class.getResourceAsStream("/identity-vectors.json")) {
      vectors = Json.parse(in.readAllBytes());
    }
  }

  @Test
  void theExamplesLeadFromADevicesKeyToAProjectsText() {
    DeviceLog devices = new DeviceLog(key("laptop").pubkey());
    entries("identity").forEach(devices::apply);
    Map<?, GroupKey> own = devices.keys().open(List.of(), wraps("identity"), List.of(key("desk")));
    MemberLog members = new MemberLog(vectors.at("/project/log").asText());
    Signers.apply(members, entries("project"), identity -> devices);
    SigningKey opener = own.get(devices.sealingKey()).signingKey();
    GroupKey key =
        members
            .keys()
            .open(List.of(), wraps("project"), List.of(opener))
            .get(members.keys().current());
    JsonNode text = vectors.get("text");

    assertThat(own).hasSize(2);
    assertThat(devices.head()).isEqualTo(Head.fromJson(vectors.at("/identity/head")));
    assertThat(key.open(members.name(), text.get("context").asText(), text.get("sealed").asText()))
        .isEqualTo(text.get("plain").asText());
    assertThat(InviteProof.verify(vectors.get("invite_read")).reader())
        .isEqualTo(key("desk").pubkey());
  }

  @Test
  void aTextOpensOnlyInItsPlaceAndUnderItsKey() {
    GroupKey key = GroupKey.generate();
    String sealed = key.seal("log", "card/api", "Grüße\0");

    assertThat(key.open("log", "card/api", sealed)).isEqualTo("Grüße\0");
    assertThat(GroupKey.namedIn(sealed)).contains(key.pubkey());
    assertThat(sealed).hasSize(GroupKey.sealedLength(8));
    assertThat(key.seal("log", "card/api", "Grüße\0")).isNotEqualTo(sealed);
    assertRefused(ErrorCode.BAD_SEAL, () -> key.open("log", "card/web", sealed));
    assertRefused(ErrorCode.BAD_SEAL, () -> key.open("other", "card/api", sealed));
    assertRefused(ErrorCode.BAD_SEAL, () -> GroupKey.generate().open("log", "card/api", sealed));
    for (int length = 0; length < sealed.length() - 2; length++) {
      String cut = sealed.substring(0, length);
      assertRefused(ErrorCode.BAD_SEAL, () -> key.open("log", "card/api", cut));
    }
  }

  @Test
  void aLineSurvivesAChatButNoDamage() {
    String text = vectors.get("line").asText();
    Line line = Line.parse("Here:\r\n> `" + text.replaceAll("(.{60})", "$1\r\n> ") + "` thanks");

    assertThat(line.purpose()).isEqualTo(Line.Purpose.DEVICE);
    assertThat(line.key().pubkey()).isEqualTo(key("invite").pubkey());
    assertThat(Line.parse(line.encode()).anchor()).isEqualTo(line.anchor());
    assertThat(line.toString()).isEqualTo("device line for alice");
    for (int at = 0; at < text.length(); at += 37) {
      String cut = text.substring(0, at);
      String slipped = cut + (text.charAt(at) == 'x' ? 'y' : 'x') + text.substring(at + 1);
      assertRefused(ErrorCode.BAD_INVITE, () -> Line.parse(cut));
      assertRefused(ErrorCode.BAD_INVITE, () -> Line.parse(slipped));
    }
  }

  private static SigningKey key(String name) {
    return SigningKey.fromSeed(HexFormat.of().parseHex(vectors.get("seeds").get(name).asText()));
  }

  private static List<Entry> entries(String log) {
    return vectors.get(log).get("entries").valueStream().map(Entry::verify).toList();
  }

  private static List<Wrap> wraps(String log) {
    return vectors.get(log).get("wraps").valueStream().map(Wrap::fromJson).toList();
  }
}
