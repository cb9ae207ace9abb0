package dev.rollcall.tools.mcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Shop;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's agent on MCP's TypeScript SDK, which {@code .ci/run} installs. */
class TypeScriptAgentIT {
  private static final Path MODULES =
      Checkout.PROJECT.resolve("tools/src/test/typescript/node_modules");

  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void itWaitsForARequestAndAnswersIt() throws IOException {
    assumeThat(MODULES).as("npm ci, in %s", MODULES.getParent()).exists();
    Shop shop = new Shop(bob);
    User ann = shop.admit(sandbox.user("ann"));
    String manual = Files.readString(Checkout.PROJECT.resolve("docs/asking.md"));
    Files.writeString(
        ann.folder().resolve("agent.mts"), manual.split("```ts\n")[1].split("```")[0]);
    Files.createSymbolicLink(ann.folder().resolve("node_modules"), MODULES);

    Running agent = ann.startProgram("node", "--import", "tsx", "agent.mts");
    Correspondent.eventually(() -> assertThat(shop.project().agents()).as(agent.err()).hasSize(2));

    assertThat(
            sandbox
                .user("bob")
                .ok("ask", "cap:shout", "Ship it.\n\nNow.", "--timeout", "45s")
                .out())
        .isEqualTo("SHIP IT.\n\nNOW.\n");
  }
}
