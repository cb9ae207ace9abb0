package dev.rollcall.tools.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rollcall.client.Message;
import dev.rollcall.tools.testing.Correspondent;
import dev.rollcall.tools.testing.Result;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The server as MCP's official Inspector sees it. */
@Tag("hosts")
class InspectorIT {
  private final Sandbox sandbox = Sandbox.processes();
  @RegisterExtension final Correspondent bob = new Correspondent(sandbox);

  @Test
  void aClientOfBothErasFallsBackAndOneOfOnlyTheNewIsRefused() {
    User ann = bob.peer("ann");

    Result listed = inspect(ann, "--protocol-era legacy --strict --method tools/list").exited(0);
    assertThat(listed.out()).contains("send_message", "readOnlyHint");
    assertThat(listed.err()).isEmpty();

    inspect(
            ann,
            "--protocol-era auto --method tools/call --tool-name send_message --tool-arg to=bob text=hi")
        .exited(0);
    Correspondent.eventually(
        () -> assertThat(bob.received()).extracting(Message::text).contains("hi"));

    assertThat(inspect(ann, "--protocol-era modern --method tools/list").err())
        .contains("2026-07-28")
        .doesNotContainIgnoringCase("timed out");
  }

  private static Result inspect(User user, String options) {
    return user.shell(
        System.getenv("ROLLCALL_HOSTS")
            + "/inspector/node_modules/.bin/mcp-inspector --cli rollcall mcp"
            + " -e ROLLCALL_HOME=$ROLLCALL_HOME -e ROLLCALL_URL=$ROLLCALL_URL -e JAVA_HOME=$JAVA_HOME "
            + options);
  }
}
