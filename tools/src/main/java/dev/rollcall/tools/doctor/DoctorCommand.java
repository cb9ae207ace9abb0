package dev.rollcall.tools.doctor;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.localbroker.LocalBroker;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    header = "Check the set-up, and say how to mend what fails.",
    description =
        "Looks at the home, the identity, each relay (reach, TLS, token, clock, a round trip) and"
            + " each agent host that Rollcall is installed in. It takes no mail. The exit status is"
            + " 1 if a check fails.",
    footer = {
      "  rollcall doctor",
      "  rollcall doctor --json | jq '.checks[] | select(.status != \"ok\")'"
    })
public final class DoctorCommand implements Action {
  private record Report(boolean ok, List<Check> checks) {}

  @Override
  public int run(Context context) {
    List<Check> checks = new ArrayList<>(new HomeChecks(context).run());
    if (Files.isDirectory(context.home().folder())) {
      List<Check> relays = relays(context);
      if (Stream.concat(checks.stream(), relays.stream()).noneMatch(Check::failed)) {
        checks.addAll(new SessionChecks(context).run());
      }
      checks.addAll(relays);
    }
    checks.addAll(new HostChecks(context).run());
    long failed = checks.stream().filter(Check::failed).count();
    if (failed == 0) {
      boolean flawless = checks.stream().allMatch(check -> check.status() == Check.Verdict.OK);
      context.print(new Report(true, checks), inWords(checks));
      context.hint(flawless ? "\nAll is well." : "\nIt works, but see the warnings.");
      return Exit.OK;
    }
    if (!context.json()) {
      context.print(inWords(checks) + "\n");
    }
    throw ErrorCode.UNHEALTHY
        .because(Units.count(failed, "check") + " failed. Mend the first, and run this again.")
        .with("ok", false)
        .with("checks", checks);
  }

  /** All at once, so that the silent ones are waited for only once. */
  private static List<Check> relays(Context context) {
    List<Invite> relays;
    try {
      relays = context.home().relays();
      // A visit reads the peers, and would only repeat their fault.
      context.home().peers().list();
      if (LocalBroker.awaitsFirstAgent(context)) {
        String words = "No broker runs yet. The first agent starts this home's local one.";
        return List.of(Check.ok("reach", words).about(RelayUrl.LOCAL));
      }
    } catch (RollcallException namedByTheHomesChecks) {
      return List.of();
    }
    Executor ownThread = task -> new Thread(task, "rollcall-doctor").start();
    List<CompletableFuture<List<Check>>> visits =
        relays.stream()
            .distinct()
            .map(
                relay ->
                    CompletableFuture.supplyAsync(new RelayChecks(context, relay)::run, ownThread))
            .toList();
    return visits.stream().flatMap(visit -> visit.join().stream()).toList();
  }

  private static String inWords(List<Check> checks) {
    StringBuilder words = new StringBuilder();
    String heading = null;
    for (Check check : checks) {
      String subject = Objects.requireNonNullElse(check.subject(), "This home");
      if (!subject.equals(heading)) {
        heading = subject;
        words.append('\n').append(heading).append('\n');
      }
      String mark = check.status() == Check.Verdict.OK ? "ok" : check.status().name();
      words.append(
          "  %-4s  %-10s  %s\n".formatted(mark, check.check(), Terminal.oneLine(check.detail())));
    }
    return words.toString().strip();
  }
}
