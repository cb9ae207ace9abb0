package dev.rollcall.client.internal.home;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HomeLocationTest {
  @ParameterizedTest
  @CsvSource({
    "${HOME}/.rollcall, /home/ada/.rollcall",
    "$HOME/.rollcall, /home/ada/.rollcall",
    "${env:HOME}/r, /home/ada/r",
    "{env:HOME}/r, /home/ada/r",
    "${userHome}/r, /home/ada/r",
    "%HOME%/r, /home/ada/r",
    "~, /home/ada",
    "/srv/${USER}/r, /srv/ada/r",
    "${DATA:-${HOME}/data}/r, /home/ada/data/r",
    "${ROLLCALL_HOME:-~/r}, /home/ada/r",
    "${ROLLCALL_HOME}, /home/ada/.local/share/rollcall",
    "/srv/100%/5$, /srv/100%/5$"
  })
  void whatAHostLeftUnexpandedIsExpanded(String setting, Path expected) {
    assertThat(located(setting)).isEqualTo(expected);
  }

  @Test
  void aVariableWithoutAValueMakesNoHome() {
    assertThatThrownBy(() -> located("${DATA}/r")).hasMessageContaining("${DATA}, which has no");
  }

  @Test
  void aFolderThatReallyHasSuchANameIsUsed(@TempDir Path folder) throws IOException {
    Path odd = Files.createDirectory(folder.resolve("$USER"));
    assertThat(located(odd.toString())).isEqualTo(odd);
  }

  private static Path located(String setting) {
    return HomeLocation.of(
        Map.of("HOME", "/home/ada", "USER", "ada", "ROLLCALL_HOME", setting), "Linux");
  }
}
