package dev.rollcall.tools;

import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.Transcript;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The guides run as printed. {@code TypeScriptAgentIT} has the one that needs real processes. */
class GuidesTest {
  @RegisterExtension final Sandbox sandbox = Sandbox.inProcess();

  @ParameterizedTest
  @ValueSource(strings = {"guides/lead-and-workers.md", "machines.md"})
  void onARelayThatRuns(String page) throws IOException {
    sandbox.startBroker();
    new Transcript(sandbox, Map.of()).run("docs/" + page);
  }

  @ParameterizedTest
  @ValueSource(strings = {"teammate.md", "laptop.md", "ci.md"})
  void onATeamsRelay(String guide) throws IOException {
    sandbox.useRelay("");
    Transcript transcript =
        new Transcript(
            sandbox, Map.of("relay.example", "127.0.0.1", ":7655", ":" + Sandbox.freePort()));
    transcript.run("docs/guides/relay.md");
    transcript.run("docs/guides/" + guide);
  }
}
