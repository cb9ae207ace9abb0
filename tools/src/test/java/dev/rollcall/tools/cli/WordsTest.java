package dev.rollcall.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rollcall.protocol.Text;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WordsTest {
  @ParameterizedTest
  @CsvSource({
    "-5,0 s",
    "59999,59 s",
    "60000,1 min",
    "7300000,2 h",
    "172799999,47 h",
    "259200000,3 days"
  })
  void agesUseTheirLargestUnit(long ms, String words) {
    assertThat(Units.age(ms)).isEqualTo(words);
  }

  @ParameterizedTest
  @CsvSource({
    "0,0",
    "250ms,250",
    "90s,90000",
    "15 min,900000",
    "1.5H,5400000",
    "1h 30m,5400000",
    "3d,259200000"
  })
  void durationsAreReadAsTyped(String text, long ms) {
    assertThat(Units.parseDuration(text)).hasMillis(ms);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "72", "-1h", "1h30", "h", "1 fortnight", "1,5h"})
  void unclearDurationsAreRefused(String text) {
    assertThatThrownBy(() -> Units.parseDuration(text)).hasMessageContaining("such as 90s");
  }

  @ParameterizedTest
  @CsvSource({"512,512 B", "256k,256 KiB", "1.5 MiB,1.5 MiB", "2GB,2 GiB"})
  void sizesAreReadAndShown(String typed, String shown) {
    assertThat(Units.size(Units.parseSize(typed))).isEqualTo(shown);
  }

  @Test
  void controlCharactersAreSpelledOut() {
    assertThat(Text.visible("\033[2Ja\rb\r\n\tc\007\u009b\u202e é"))
        .isEqualTo("\\e[2Ja\\rb\n\tc\\u0007\\u009b\\u202e é");
  }

  @Test
  void excerptsKeepCharactersWhole() {
    assertThat(Terminal.excerpt("a\n😀😀😀", 4)).isEqualTo("a 😀…");
    assertThat(Terminal.excerpt("😀".repeat(99), 4)).isEqualTo("😀😀😀…");
    assertThat(Terminal.excerpt("a" + "\r\n".repeat(99) + "b", 4)).isEqualTo("a  …");
  }

  @Test
  void tablesAlignWideTextAndKeepCellsToOneLine() {
    assertThat(new Table("NAME", "NOTE").row("日本語", "a\nb").row("x", null))
        .hasToString("NAME    NOTE\n日本語  a b\nx");
  }
}
