package dev.rollcall.tools;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Transcript;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the README and the library's page show is what happens. */
class ReadmeIT {
  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @BeforeEach
  void startBroker() {
    sandbox.startBroker();
  }

  @Test
  void theCommandsRunAsPrinted() throws IOException {
    Files.writeString(sandbox.folder("alice/.git").resolve("HEAD"), "ref: refs/heads/main\n");
    new Transcript(sandbox, Map.of("rollcall (main)", "alice (main)")).run("README.md");
  }

  @Test
  void theJavaExampleCompilesAndConverses() throws IOException {
    User alice = sandbox.user("alice");
    User bob = sandbox.user("bob");
    alice.pairWith(bob);
    Running listener = alice.listen("api");
    Path source =
        Files.writeString(
            bob.folder().resolve("Example.java"),
            Transcript.blocks("docs/library.md", "java").get(0));
    Path lib = Checkout.builtPackage().resolve("lib");

    Running example =
        bob.startProgram(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            lib + "/*",
            source.toString());
    listener.awaitOut("anything to review?");
    alice.as("api").ok("send", "bob", "Not today");
    example.awaitOut("alice says: Not today").stdin().close();
    example.finish().exited(0);
    listener.awaitOut("has left");
  }
}
