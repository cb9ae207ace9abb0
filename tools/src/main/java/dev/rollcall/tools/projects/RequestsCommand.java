package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "requests",
    header = "List the project's requests, or show one.",
    description = "Finished ones stay for 7 days, and are listed with --state or --json.",
    footer = {"  rollcall requests --state open", "  rollcall requests 3f9a61c2"})
public final class RequestsCommand extends ProjectAction implements Shortcut {
  @Parameters(arity = "0..1", paramLabel = "ID", description = "Show this one whole.")
  private @Nullable String id;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      description =
          "Only those that are blocked, open, claimed, done, failed, cancelled or expired.")
  private @Nullable String state;

  @Mixin private ProjectOption project = new ProjectOption();

  @Override
  public boolean take(List<String> words) {
    id = words.isEmpty() ? null : words.get(0);
    return words.size() <= 1;
  }

  @Override
  void run(Projects projects, Context context) {
    Board board = project.board(projects);
    if (id != null) {
      WorkRequest request = board.request(id);
      context.print(request, RequestText.whole(request, context));
      return;
    }
    WorkRequest.State only = state == null ? null : WorkRequest.State.parse(state);
    if (context.json()) {
      context.printJsonArray(out -> board.forEachRequest(only, out::accept));
      return;
    }
    // A week's finished requests would bury the few that matter, and each takes a verification.
    RequestText.Rows rows = new RequestText.Rows();
    for (WorkRequest.State each :
        only != null
            ? List.of(only)
            : List.of(
                WorkRequest.State.BLOCKED, WorkRequest.State.OPEN, WorkRequest.State.CLAIMED)) {
      board.forEachRequest(each, rows::add);
    }
    context.printList(
        rows.ids(),
        rows.table(context),
        only == null
            ? "No request is open or claimed. `rollcall request` posts one, and `rollcall requests --state done` lists finished ones."
            : "No request is " + only + ".");
  }
}
