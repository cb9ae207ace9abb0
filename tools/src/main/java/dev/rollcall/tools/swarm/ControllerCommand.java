package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.person.Person;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;

@Command(
    name = "controller",
    header = "Look after this home's swarms until stopped.",
    subcommands = ControllerCommand.Run.class,
    footer = {
      "  rollcall controller run",
      "  ROLLCALL_CONTROLLER_TICK_SECONDS=180 rollcall controller run --json"
    })
public final class ControllerCommand {
  @Command(
      name = "run",
      header = "Make a pass each minute, or every ROLLCALL_CONTROLLER_TICK_SECONDS.",
      description =
          "Seats outlive it, and it finds them again. `rollcall swarm NAME stop` ends them.")
  static final class Run implements Action {
    private static final Duration CRASH_CHECK = Duration.ofSeconds(1);

    // People hear of a finding or a trouble when it begins, not at every pass.
    private Set<String> told = Set.of();

    @Override
    public int run(Context context) throws IOException, InterruptedException {
      Duration interval = ControllerSettings.interval(context);
      ControllerSettings.thresholds(context);
      CountDownLatch stop = context.stop().latch();
      List<String> names =
          SwarmFolder.in(context.home()).stream().map(SwarmFolder::project).toList();
      context.hint(
          names.isEmpty()
              ? SwarmText.NO_SWARMS
              : "Looking after %s, with a pass every %d s."
                  .formatted(String.join(", ", names), interval.toSeconds()));
      Controller.cutLongLogs(context);
      try (Rollcall client = context.client().open()) {
        Person.of(client).watch();
        Controller controller = new Controller(Swarms.of(client), context, interval);
        long next;
        Set<String> crashed;
        do {
          crashed = controller.crashed();
          next = System.nanoTime() + interval.toNanos();
          Controller.cutLongLogs(context);
          tell(controller.pass(false), context);
        } while (awaitPass(next, controller, crashed, stop));
        controller.releaseLeases();
      }
      return Exit.OK;
    }

    /** Waits until the time comes, or another seat crashes. Returns false when told to stop. */
    private static boolean awaitPass(
        long next, Controller controller, Set<String> crashed, CountDownLatch stop)
        throws IOException, InterruptedException {
      while (!stop.await(
          Math.min(next - System.nanoTime(), CRASH_CHECK.toNanos()), TimeUnit.NANOSECONDS)) {
        if (next - System.nanoTime() <= 0 || !crashed.containsAll(controller.crashed())) {
          return true;
        }
      }
      return false;
    }

    private void tell(Controller.Outcome outcome, Context context) {
      Controller.Report report = outcome.report();
      outcome
          .failures()
          .forEach(
              (swarm, why) -> report.notes().add(new Controller.Note(swarm, why.getMessage())));
      String time = context.clock().instant().truncatedTo(ChronoUnit.SECONDS) + " ";
      Set<String> standing = new HashSet<>();
      for (Controller.Note note : report.notes()) {
        String text = note.swarm() + ": " + note.text();
        if (standing.add(text) && !told.contains(text)) {
          context.note(time + text);
        }
      }
      List<String> lines = new ArrayList<>();
      report.actions().forEach(act -> lines.add(time + SwarmText.action(act)));
      for (Controller.Found found : report.findings()) {
        String subject = found.swarm() + " " + found.code() + " " + found.agent();
        standing.add(subject);
        if (!told.contains(subject)) {
          lines.add(time + SwarmText.finding(found));
        }
      }
      told = standing;
      context.print(report, String.join("\n", lines));
    }
  }
}
