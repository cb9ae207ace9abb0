package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.Wake;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Units;
import java.time.Duration;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "wait",
    header = "Block until there is mail, a request or a result.",
    description =
        "Meanwhile the agent is idle and reachable. It rides out sleep and a broker's restart, and fails once the agent has left, was replaced or retired, or lost access. A timeout is exit status 0.",
    footer = {"  rollcall wait && rollcall inbox", "  rollcall wait --timeout 10m --json"})
public final class WaitCommand extends ProjectAction implements Shortcut {
  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "When to give up (default: 12h).")
  private Duration timeout = Duration.ofHours(12);

  @Override
  void run(Projects projects, Context context) throws InterruptedException {

    Wake reason = projects.agent().await(timeout);
    context.print(
        Map.of("reason", reason),
        switch (reason) {
          case MAIL -> "There is mail. `rollcall inbox` prints it.";
          case REQUEST -> "A request is open to you. `rollcall inbox` prints it.";
          case RESULT -> "One of your requests has ended. `rollcall inbox` says how.";
          case TIMEOUT -> "Nothing came within " + Units.age(timeout.toMillis()) + ".";
        });
  }
}
