package dev.rollcall.tools.swarm;

import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.protocol.swarm.Decision.Kind;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Failures;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A home's passes, each of which covers every swarm that was set up there. */
final class Controller {
  record Act(Kind action, String agent, String reason, String swarm) {}

  record Found(String code, @Nullable String agent, String reason, String swarm) {}

  record Note(String swarm, String text) {}

  /** What one pass did and found, as it is printed. */
  record Report(List<Act> actions, List<Found> findings, List<Note> notes) {}

  /** A report, and what kept the pass from a swarm. One swarm's failure stops no other. */
  record Outcome(Report report, Map<String, RollcallException> failures) {}

  private final Swarms swarms;
  private final Context context;
  private final Duration interval;

  Controller(Swarms swarms, Context context, Duration interval) {
    this.swarms = swarms;
    this.context = context;
    this.interval = interval;
  }

  /**
   * Comes before a pass, and needs neither the broker, nor a lock, nor room for the home's store.
   */
  static void cutLongLogs(Context context) throws IOException {
    for (SwarmFolder folder : SwarmFolder.in(context.home())) {
      try {
        folder.logs().cutLongOnes();
      } catch (IOException | RollcallException e) {
        context.note(folder.project() + ": " + Failures.asProblem(e).getMessage());
      }
    }
  }

  Outcome pass(boolean dryRun) throws IOException, InterruptedException {
    Report report = new Report(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    Map<String, RollcallException> failures = new LinkedHashMap<>();
    for (SwarmFolder folder : SwarmFolder.in(context.home())) {
      try {
        Pass pass = new Pass(swarms, folder, context, interval);
        add(report, folder.project(), dryRun ? pass.dryRun() : pass.run());
        folder.worktrees().stream()
            .flatMap(entry -> entry.whyKept().stream())
            .forEach(why -> report.notes().add(new Note(folder.project(), why)));
      } catch (IOException | RuntimeException e) {
        failures.put(folder.project(), Failures.asProblem(e));
      }
    }
    return new Outcome(report, failures);
  }

  /** The sessions of the seats that have failed, and that no pass has written off yet. */
  Set<String> crashed() throws IOException {
    Set<String> sessions = new HashSet<>();
    for (SwarmFolder folder : SwarmFolder.in(context.home())) {
      try {
        new LocalSeats(folder, context)
            .exitStatuses().entrySet().stream()
                .filter(exit -> exit.getValue() != 0)
                .forEach(exit -> sessions.add(exit.getKey()));
      } catch (RollcallException damaged) {
        // The pass reports it.
      }
    }
    return sessions;
  }

  /** Lets a controller that stands by take over without waiting for the leases to end. */
  void releaseLeases() throws IOException {
    for (SwarmFolder folder : SwarmFolder.in(context.home())) {
      try {
        swarms.named(folder.project()).releaseLease(folder.controller());
      } catch (RollcallException e) {
        context.note(folder.project() + ": its lease is left to run out. " + e.getMessage());
      }
    }
  }

  private static void add(Report report, String swarm, Pass.Result result) {
    for (Decision.Step step : result.actions()) {
      report.actions().add(new Act(step.action(), step.agent(), step.reason(), swarm));
    }
    for (SwarmStatus.Finding finding : result.findings()) {
      report.findings().add(new Found(finding.code(), finding.agent(), finding.reason(), swarm));
    }
    if (result.note() != null) {
      report.notes().add(new Note(swarm, result.note()));
    }
  }
}
