package dev.rollcall.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UsageTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User user = sandbox.user("alice");

  @ParameterizedTest
  @EnumSource
  void everyCommandHasHelpWithExamples(Commands command) {
    assertThat(user.ok("help", command.word()).out())
        .contains("Usage: rollcall " + command.word(), "Examples:");
  }

  @Test
  void aCommandParsedAloneHasTheSameHelp() {
    assertThat(user.ok("completion", "--help").out())
        .isEqualTo(user.ok("help", "completion").out());
  }

  @Test
  void theOverviewLeadsWithADozenCommandsAndNamesEveryOther() {
    String help = user.ok("--help").out();
    String[] parts = help.split("Every day:\n|\n\nOther commands:\n|\n\nExamples:");
    assertThat(parts[1].lines()).hasSize(12).allMatch(line -> line.matches("  [a-z]+ +[A-Z].*"));
    assertThat(parts[2]).contains("Operating:", "completion");
    assertThat(help.lines()).hasSizeLessThan(45).allMatch(line -> line.length() <= 80);
    for (Commands command : Commands.values()) {
      assertThat(parts[1] + parts[2] + "\n").containsPattern(" " + command.word() + "[ ,\n]");
    }
    assertThat(user.run().exited(2).err()).contains("Operating:");
  }

  @Test
  void aSlipIsToldWhatWouldHaveWorked() {
    assertThat(user.run("sned").exited(2).err()).contains("Did you mean send?");
    assertThat(user.run("help", "sned").exited(2).err()).contains("Did you mean send?");
    assertThat(user.run("project", "craete", "-h").exited(2).err()).contains("mean create?");
    assertThat(user.run("frobnicate").exited(2).err()).doesNotContain("Did you mean");
    assertThat(user.run("install", "vim").exited(2).err())
        .contains("no host 'vim'", "claude, codex");
    assertThat(user.run("events", "--since", "x").exited(2).err()).contains("not a whole number");
    assertThat(user.run("notify", "--off", "--test").exited(2).err())
        .contains("--off takes neither");
    for (String command :
        "init status autoscale report quota hold resume log stop forget".split(" ")) {
      assertThat(user.ok("swarm", command, "--help").out())
          .contains("Usage: rollcall swarm NAME " + command);
    }
  }

  @Test
  void badUsageExitsWithTwoAndPointsAtTheHelp() {
    Result unknown = user.run("completon").exited(2);
    assertThat(unknown.out()).isEmpty();
    assertThat(unknown.err()).contains("Did you mean completion?");
    assertThat(user.run("completion", "--nope").exited(2).err())
        .contains("--nope", "See `rollcall completion --help`.");
  }

  @Test
  void sharedOptionsMayStandBeforeTheCommand() {
    assertThat(user.ok("--as", "x", "--json", "completion").out()).contains("--json");
  }
}
