package dev.rollcall.tools.mcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Transcript;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's agent on MCP's TypeScript SDK, which {@code .ci/run} installs. */
class TypeScriptAgentIT {
  private static final Path MODULES =
      Checkout.PROJECT.resolve("tools/src/test/typescript/node_modules");

  private static final String GUIDE = "docs/guides/another-language.md";

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @Test
  void itWaitsForARequestAndAnswersIt() throws IOException {
    assumeThat(MODULES).as("npm ci, in %s", MODULES.getParent()).exists();
    sandbox.startBroker();
    User alice = sandbox.user("alice");
    Files.writeString(alice.folder().resolve("agent.mts"), Transcript.blocks(GUIDE, "ts").get(0));
    Files.createSymbolicLink(alice.folder().resolve("node_modules"), MODULES);

    new Transcript(sandbox, Map.of()).run(GUIDE);

    assertThat(alice.ok("ask", "cap:shout", "Ship it.\n\nNow.", "--timeout", "45s").out())
        .isEqualTo("SHIP IT.\n\nNOW.\n");
  }
}
