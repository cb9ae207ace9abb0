package dev.rollcall.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BenchCommandTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();
  private final User alice = sandbox.user("alice");

  @Test
  void reportsEachPartAndLeavesNothingBehind() {
    sandbox.startBroker();
    JsonNode results =
        alice.json(
            "bench", "--warm-up", "0", "--duration", "200ms", "--pairs", "2", "--threads", "4");

    assertThat(results.findValuesAsText("name"))
        .containsExactly("latency", "relay", "crypto", "library");
    assertThat(results)
        .allMatch(result -> result.get("p50_us").asLong() <= result.get("max_us").asLong());
    assertThat(alice.json("discover")).isEmpty();
    assertThat(alice.home()).isDirectoryNotContaining("glob:**/bench-*");
  }

  @Test
  void anUnreachableRelayIsAnErrorAndNoFigure() {
    assertThat(alice.run("bench", "--only", "relay").exited(1).err()).contains("unreachable");
    assertThat(alice.run("bench", "--only", "crypto,library").exited(1).err())
        .contains("unreachable")
        .doesNotContain("a second");
  }
}
