package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.AgentInfo;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.protocol.projects.WorkRequest.State;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Units;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "board",
    header = "Catch up on a project, in one screen.",
    description =
        "Shows the pins, the latest broadcasts, who holds what, what waits, and what finished last.",
    footer = {"  rollcall board", "  rollcall board shop --search 'cart total'"})
public final class BoardCommand extends ProjectAction implements Shortcut {
  private static final int ROWS = 20;
  private static final int BROADCASTS = 5;

  /** What needs a look comes first, when not all fit. */
  private static final List<State> SHOWN_FIRST =
      List.of(
          State.CLAIMED,
          State.FAILED,
          State.EXPIRED,
          State.OPEN,
          State.BLOCKED,
          State.DONE,
          State.CANCELLED);

  @Option(
      names = "--search",
      paramLabel = "WORDS",
      description =
          "Only what has all these words, among all stored broadcasts, requests and results.")
  private @Nullable String search;

  @Mixin private ProjectOption.OrArgument project = new ProjectOption.OrArgument();

  @Override
  public boolean take(List<String> words) {
    return project.take(words);
  }

  @Override
  void run(Projects projects, Context context) {
    Board board = projects.board(project.name());
    Board.Overview overview = board.overview(search);
    context.print(
        overview,
        context.json()
            ? ""
            : BroadcastText.lines(overview.pins(), ProjectLimits.PINS, context)
                + BroadcastText.lines(overview.broadcasts(), BROADCASTS, context)
                + board.project()
                + ": "
                + requests(overview.requests(), context)
                + agents(overview.agents())
                + reservations(overview.reservations(), context));
  }

  private String requests(List<WorkRequest> requests, Context context) {
    if (requests.isEmpty()) {
      return search == null
          ? "no requests. `rollcall request` posts one."
          : "no request has all those words.";
    }
    Map<State, Long> counts =
        requests.stream()
            .collect(
                Collectors.groupingBy(WorkRequest::state, TreeMap::new, Collectors.counting()));
    RequestText.Rows rows = new RequestText.Rows();
    requests.stream()
        .sorted(
            Comparator.comparing((WorkRequest it) -> SHOWN_FIRST.indexOf(it.state()))
                .thenComparing(it -> it.state().isFinal() ? Priority.NORMAL : it.priority())
                .thenComparing(it -> it.state().isFinal() ? -it.seq() : it.seq()))
        .limit(ROWS)
        .forEach(rows::add);
    return counts.entrySet().stream()
            .map(it -> it.getValue() + " " + it.getKey())
            .collect(Collectors.joining(", "))
        + "\n\n"
        + rows.table(context)
        + more(requests.size(), search == null ? "`rollcall requests`" : "--json");
  }

  private static String agents(List<AgentInfo> all) {
    if (all.isEmpty()) {
      return "";
    }
    Table table = new Table("AGENT", "STATE", "SEEN", "HOLDS", "CAPABILITIES");
    all.stream()
        .sorted(
            Comparator.comparing((AgentInfo it) -> it.holds().isEmpty())
                .thenComparing(AgentInfo::state))
        .limit(ROWS)
        .forEach(
            it ->
                table.row(
                    it.name(),
                    it.state(),
                    Units.ago(it.ageMs()),
                    AgentsCommand.holds(it),
                    String.join(" ", it.caps())));
    return "\n\n" + table + more(all.size(), "`rollcall agents`");
  }

  private static String reservations(List<Reservation> all, Context context) {
    List<Reservation> first =
        all.stream().sorted(Comparator.comparing(Reservation::edit)).limit(ROWS).toList();
    return all.isEmpty()
        ? ""
        : "\n\n"
            + ReservationsCommand.table(first, context)
            + more(all.size(), "`rollcall reservations`");
  }

  private static String more(int all, String where) {
    return all <= ROWS ? "" : "\n" + (all - ROWS) + " more: see " + where + ".";
  }
}
