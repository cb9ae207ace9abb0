package dev.rollcall.broker.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonScannerTest {
  private static final ObjectMapper JACKSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final byte[] SAMPLE =
      "{\"a\":[0,-1.5e+3,true,false,null,{},[]], \"text that is long\":\"é€😀\\n\\u00e9 and more\"}"
          .getBytes(UTF_8);
  private static final byte[] SYNTAX = "{}[]\",:\\ \t\n0-+.eEu".getBytes(UTF_8);

  @Test
  void agreesWithJacksonOnDamagedText() {
    Random random = new Random(1);
    int valid = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] json = Arrays.copyOf(SAMPLE, SAMPLE.length - (i % 10 == 0 ? random.nextInt(40) : 0));
      for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
        json[random.nextInt(json.length)] =
            random.nextBoolean() ? SYNTAX[random.nextInt(SYNTAX.length)] : (byte) random.nextInt();
      }
      boolean accepted = scans(json);
      assertThat(accepted).as(() -> HexFormat.of().formatHex(json)).isEqualTo(parses(json));
      valid += accepted ? 1 : 0;
    }
    assertThat(valid).isGreaterThan(1000);
  }

  @ParameterizedTest
  @CsvSource({
    "c280,true", "c1bf,false", "e0a080,true", "e09fbf,false", "ed9fbf,true", "eda080,false",
    "f0908080,true", "f08fbfbf,false", "f48fbfbf,true", "f4908080,false", "80,false", "1f,false",
    "7f,true", "e282,false"
  })
  void holdsUtf8ToItsBoundsAtEveryOffset(String hex, boolean valid) {
    for (int offset = 0; offset < 20; offset++) {
      String json = "22" + "61".repeat(offset) + hex + "61".repeat(20 - offset) + "22";
      assertThat(scans(HexFormat.of().parseHex(json))).isEqualTo(valid);
    }
  }

  @Test
  void decodesEscapedNames() {
    JsonScanner json = new JsonScanner("\uFEFF{\"t\\u006f\":\"a\\/b\"}".getBytes(UTF_8));
    Fields fields = new Fields(json, List.of("to"));

    assertThat(fields.next()).isEqualTo("to");
    assertThat(json.text("to")).isEqualTo("a/b");
    assertThat(fields.next()).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"-1", "01", "1.0", "1e3", "\"1\"", "9007199254740992", "99999999999999999999"})
  void countsAreWholeAndSafe(String number) {
    assertThatThrownBy(() -> new JsonScanner(number.getBytes(UTF_8)).count("max"))
        .hasMessageContaining("\"max\" must be a whole number");
  }

  private static boolean scans(byte[] bytes) {
    try {
      JsonScanner json = new JsonScanner(bytes);
      json.skipValue(Limits.NESTING);
      json.requireEnd();
      return true;
    } catch (RollcallException e) {
      return false;
    }
  }

  private static boolean parses(byte[] bytes) {
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return !JACKSON.readTree(text).isMissingNode();
    } catch (IOException e) {
      return false;
    }
  }
}
