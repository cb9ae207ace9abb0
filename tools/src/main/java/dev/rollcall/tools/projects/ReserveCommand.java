package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "reserve",
    header = "Tell other agents which files you work on.",
    description = "Takes all or none, and locks nothing. Repeat it to renew.",
    footer = "  rollcall reserve src/cart/ 'docs/**/*.md' --reason 'New totals'")
public final class ReserveCommand extends ProjectAction implements Shortcut {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATTERN",
      description = "A path, or a glob: * stops at /, and ** does not.")
  private List<String> patterns = List.of();

  @Option(names = "--ttl", paramLabel = "DURATION", description = "Default: 1h.")
  private Duration ttl = Reservations.DEFAULT_TTL;

  @Option(names = "--reason", paramLabel = "TEXT", description = "For those who are stopped by it.")
  private String reason = "";

  @Override
  public boolean take(List<String> words) {
    patterns = words;
    return !words.isEmpty();
  }

  @Override
  void run(Projects projects, Context context) {
    List<Reservation> taken =
        projects.agent().reservations().reserve(context.cwd(), patterns, ttl, reason);
    context.printList(taken, ReservationsCommand.table(taken, context), "");
  }
}
