package dev.rollcall.tools;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rollcall.tools.testing.Checkout;
import dev.rollcall.tools.testing.Running;
import dev.rollcall.tools.testing.Sandbox;
import dev.rollcall.tools.testing.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the README shows is what happens. */
class ReadmeIT {
  private static final Pattern PROMPT = Pattern.compile("(\\w+)\\$ ?(.*)");

  @RegisterExtension final Sandbox sandbox = Sandbox.processes();

  @BeforeEach
  void startBroker() {
    sandbox.startBroker();
  }

  @Test
  void theConversationRunsAsPrinted() throws IOException {
    Path checkout = sandbox.folder("rollcall");
    Files.createSymbolicLink(checkout.resolve("rollcall"), Checkout.shared().launcher());
    Files.writeString(sandbox.folder("rollcall/.git").resolve("HEAD"), "ref: refs/heads/main\n");
    Map<String, Running> terminals = new HashMap<>();
    Running terminal = null;
    int typed = 0;
    for (String line : block("console").lines().filter(text -> !text.isEmpty()).toList()) {
      Matcher prompt = PROMPT.matcher(line);
      if (prompt.matches()) {
        terminal =
            terminals.computeIfAbsent(
                prompt.group(1), name -> sandbox.user(name).startProgram("bash", "-e"));
        String done = "finished " + ++typed + ".";
        String input =
            "exec 2>&1; cd '%s'\n%s\necho %s\n".formatted(checkout, prompt.group(2), done);
        terminal.stdin().write(input.getBytes(UTF_8));
        terminal.stdin().flush();
        terminal.awaitOut(done);
      } else {
        Running shownIn = terminal;
        await()
            .atMost(Running.PATIENCE)
            .pollDelay(Duration.ZERO)
            .untilAsserted(
                () -> assertThat(timeless(shownIn.out())).contains(timeless(line) + "\n"));
      }
    }
    assertThat(terminals).containsOnlyKeys("alice", "bob");
  }

  @Test
  void theJavaExampleCompilesAndConverses() throws IOException {
    User alice = sandbox.user("alice");
    User bob = sandbox.user("bob");
    alice.pairWith(bob);
    Running listener = alice.listen("api");
    Path source = Files.writeString(bob.folder().resolve("Example.java"), block("java"));
    Path lib = Checkout.builtPackage().resolve("lib");

    Running example =
        bob.startProgram(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            lib + "/*:" + lib + "/signed/*",
            source.toString());
    listener.awaitOut("anything to review?");
    alice.as("api").ok("send", "bob", "Not today");
    example.awaitOut("alice says: Not today").stdin().close();
    example.finish().exited(0);
    listener.awaitOut("has left");
  }

  private static String block(String language) throws IOException {
    String readme = Files.readString(Checkout.PROJECT.resolve("README.md"));
    return readme.split("```" + language + "\n", 2)[1].split("```", 2)[0];
  }

  private static String timeless(String text) {
    return text.replaceAll("\\b[0-9a-f]{8}\\b", "ID").replaceAll("\\d\\d:\\d\\d", "TIME");
  }
}
