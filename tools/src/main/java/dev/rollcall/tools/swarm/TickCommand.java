package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "tick",
    header = "Make one pass over every swarm of this home.",
    description =
        "For a scheduler that runs it each minute. `rollcall controller run` keeps time itself.")
final class TickCommand implements Action {
  @ParentCommand private SwarmCommand parent;

  @Option(names = "--dry-run", description = "Say what the pass would do, and change nothing.")
  private boolean dryRun;

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if (context.variable(ControllerSettings.TICK_SECONDS) != null) {
      throw new UsageException(
          ControllerSettings.TICK_SECONDS
              + " is for `rollcall controller run`. `rollcall swarm tick` makes one pass, so unset it.");
    }
    if (parent.hasName()) {
      throw new UsageException(
          "A pass covers every swarm of this home: run `rollcall swarm tick`.");
    }
    ControllerSettings.thresholds(context);
    if (!dryRun) {
      Controller.cutLongLogs(context);
    }
    Controller.Outcome outcome;
    try (Rollcall client = context.client().open()) {
      outcome =
          new Controller(Swarms.of(client), context, ControllerSettings.USUAL_INTERVAL)
              .pass(dryRun);
      if (!dryRun) {
        Person.of(client).callIfNeeded();
      }
    }
    Controller.Report report = outcome.report();
    report.notes().forEach(note -> context.note(note.swarm() + ": " + note.text()));
    String lines =
        Stream.concat(
                report.actions().stream().map(SwarmText::action),
                report.findings().stream().map(SwarmText::finding))
            .collect(Collectors.joining("\n"));
    if (!outcome.failures().isEmpty()) {
      context.print(context.json() ? "" : lines);
      throw failure(outcome).with("actions", report.actions());
    }
    context.print(report, lines);
    if (SwarmFolder.in(context.home()).isEmpty()) {
      context.note(SwarmText.NO_SWARMS);
    } else if (dryRun) {
      context.hint(lines.isEmpty() ? "A pass would do nothing now." : "Nothing was changed.");
    }
    return Exit.OK;
  }

  private static RollcallException failure(Controller.Outcome outcome) {
    List<String> reasons = new ArrayList<>();
    outcome.failures().forEach((swarm, why) -> reasons.add(swarm + ": " + why.getMessage()));
    return outcome.failures().values().iterator().next().code().because(String.join("\n", reasons));
  }
}
