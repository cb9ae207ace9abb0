package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Units;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "unreserve",
    header = "Give reservations back.",
    footer = {"  rollcall unreserve src/cart/", "  rollcall unreserve"})
public final class UnreserveCommand extends ProjectAction implements Shortcut {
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
