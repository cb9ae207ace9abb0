package dev.rollcall.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HexFormat;

/** The worked examples that other implementations test against too. */
final class Vectors {
  static final JsonNode ALL = load();
  static final SigningKey SENDER = key("sender");
  static final SigningKey RECIPIENT = key("recipient");
  static final long NOW = 1_800_000_000_000L;

  private Vectors() {}

  static ObjectNode object(String name) {
    return ALL.get(name).get("object").deepCopy();
  }

  static void assertRefused(ErrorCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(RollcallException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  private static SigningKey key(String name) {
    return SigningKey.fromSeed(HexFormat.of().parseHex(ALL.get(name).get("seed").asText()));
  }

  private static JsonNode load() {
    try (InputStream in = Vectors.class.getResourceAsStream("/vectors.json")) {
      return Json.parse(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
