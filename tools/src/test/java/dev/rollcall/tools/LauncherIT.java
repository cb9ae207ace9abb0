package dev.rollcall.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ./rollcall}, with a package that only reports how it was called. */
class LauncherIT {
  private static final String BUILD =
      """
      echo building; cat >/dev/null
      grep -q broken tools/src/main/A && exit 1
      bin=tools/target/quick/package/rollcall-1/bin
      mkdir -p $bin
      { echo '#!/bin/sh'
        echo "echo \\"version $(cat tools/src/main/A): \\$*\\"; cat"
      } >$bin/rollcall
      chmod +x $bin/rollcall
      """;

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();
  private Checkout checkout;
  private User user;

  @BeforeEach
  void checkOut() throws IOException {
    checkout = Checkout.in(sandbox.folder("a check out"));
    checkout.buildWith(BUILD);
    user = sandbox.user("alice").with("PATH", checkout.folder() + ":" + checkout.path());
    edit("1");
  }

  @Test
  void buildsOnFirstUseAndAfterEachChangeLeavingStdinAndStdoutAlone() throws IOException {
    Result first = user.shell("echo input | rollcall send 'a  b'").exited(0);
    assertThat(first.out()).isEqualTo("version 1: send a  b\ninput\n");
    assertThat(first.err()).contains("building");
    assertThat(user.shell("rollcall send").err()).isEmpty();
    edit("2");
    assertThat(user.shell("rollcall send").out()).isEqualTo("version 2: send\n");
    assertThat(checkout.folder().resolve("tools/target")).doesNotExist();
  }

  @Test
  void worksThroughRelativeSymlinks() {
    Result result = user.shell("ln -s '../a check out/rollcall' one; ln -s one two; ./two x");
    assertThat(result.exited(0).out()).isEqualTo("version 1: x\n");
  }

  @Test
  void manyStartsShareOneBuild() {
    Result result = user.shell("for i in 1 2 3 4; do rollcall x & done; wait");
    assertThat(result.out().lines()).hasSize(4).containsOnly("version 1: x");
    assertThat(result.err().lines()).containsOnlyOnce("building");
  }

  @Test
  void aKilledBuildBlocksNobody() throws IOException {
    Files.createDirectories(checkout.folder().resolve(".build"));
    Result result = user.shell("ln -s $(sh -c 'echo $$') '../a check out/.build/lock'; rollcall x");
    assertThat(result.exited(0).out()).isEqualTo("version 1: x\n");
  }

  @Test
  void hooksAndTheMcpServerNeverBuild() throws IOException {
    assertThat(user.shell("rollcall hook stop").exited(1).err()).contains("not built yet");
    user.shell("rollcall x").exited(0);
    edit("broken");
    assertThat(user.shell("rollcall x").exited(1).err()).contains("the build failed");
    assertThat(user.shell("rollcall hook stop; rollcall mcp; rollcall --as x mcp"))
        .isEqualTo(
            new Result(0, "version 1: hook stop\nversion 1: mcp\nversion 1: --as x mcp\n", ""));
  }

  @Test
  void oldBuildsAreClearedOnlyWhenUnused() throws IOException {
    Running old = user.startProgram(checkout.launcher().toString(), "x").awaitOut("version 1");
    for (String version : List.of("2", "3", "4")) {
      edit(version);
      user.shell("rollcall x").exited(0);
    }
    assertThat(versionsKept()).containsExactlyInAnyOrder("1", "3", "4");
    old.stdin().close();
    old.finish();
    edit("5");
    user.shell("rollcall x").exited(0);
    assertThat(versionsKept()).containsExactlyInAnyOrder("4", "5");
  }

  @Test
  void handsOverToTheRealPackage() {
    assertThat(sandbox.user("bob").ok("--version").out()).matches("rollcall \\d+\\.\\d+.*\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:+UseG1GC", "-XX:+UseSerialGC"})
  void aCollectorThatTheUserChoseWins(String collector) {
    User tuned = sandbox.user("bob").with("JAVA_TOOL_OPTIONS", collector);
    assertThat(tuned.ok("--version").out()).startsWith("rollcall");
    assertThat(tuned.feed(new byte[0], "hook", "claude").exited(0).out()).isEmpty();
  }

  private void edit(String version) throws IOException {
    checkout.write("tools/src/main/A", version);
  }

  private List<String> versionsKept() {
    String script = "for b in '../a check out'/.build/*/bin/rollcall; do \"$b\"; done";
    return user.shell(script).out().lines().map(line -> line.replaceAll("\\D", "")).toList();
  }
}
