package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.client.projects.Reservations;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Units;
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

  @Option(
      names = "--ttl",
      paramLabel = "DURATION",
      description = "How long it lasts (default: 1h).")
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

  @Command(
      name = "unreserve",
      header = "Give reservations back.",
      footer = {"  rollcall unreserve src/cart/", "  rollcall unreserve"})
  public static final class Unreserve extends ProjectAction implements Shortcut {
    @Parameters(paramLabel = "PATTERN", description = "As it was reserved. Default: all of yours.")
    private List<String> patterns = List.of();

    @Override
    public boolean take(List<String> words) {
      patterns = words;
      return true;
    }

    @Override
    void run(Projects projects, Context context) {
      List<Reservation> given = projects.agent().reservations().unreserve(context.cwd(), patterns);
      context.printList(
          given,
          "Gave back " + Units.count(given.size(), "reservation") + ".",
          patterns.isEmpty()
              ? "You had no reservations."
              : "You had no reservation with that pattern. `rollcall reservations` lists them.");
    }
  }
}
