package dev.rollcall.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
  private static final String HIDDEN =
      "a" + chars(0xe0041, 0x202e, 0x200f, 0x9b, 0x85, 0x2028, 0x200b, 0xe0100, 0x3164) + "b";

  @Test
  void whatCannotBeSeenIsSpelledOutOnce() {
    String shown = Text.visible(HIDDEN);
    assertThat(shown.replace('\\', '/'))
        .isEqualTo("a/u{e0041}/u202e/u200f/u009b/u0085/u2028/u200b/u{e0100}/u3164b");
    assertThat(Text.visible(shown)).isEqualTo(shown);
  }

  @Test
  void jsonShowsThemTooAndKeepsItsValue() {
    String json = Text.visibleJson(Json.string(HIDDEN + "\r\n\033"));
    assertThat(json).matches("[ -~]+");
    assertThat(Json.parse(json).asText()).isEqualTo(HIDDEN + "\r\n\033");
  }

  @ParameterizedTest
  @ValueSource(strings = {"👩‍💻 ❤️‍🔥 1️⃣ ✔️", "می‌خواهم", "שלום 日本語 é\tx\n"})
  void emojiAndScriptsStayWhole(String text) {
    assertThat(Text.visible(text)).isEqualTo(text);
  }

  @Test
  void joinersAndSelectorsCannotCarryText() {
    assertThat(Text.visible("a" + chars(0x200d) + "b" + chars(0xfe0f))).matches("[ -~]+");
    assertThat(Text.visible("é" + chars(0x200d, 0x200c, 0x200d)))
        .matches("é" + chars(0x200d) + "[ -~]{12}");
  }

  private static String chars(int... points) {
    return IntStream.of(points).mapToObj(Character::toString).reduce("", String::concat);
  }
}
