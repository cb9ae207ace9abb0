package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.Mails;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "requests",
    header = "List the project's requests, or show one.",
    description = "Finished ones stay for 7 days.",
    footer = {"  rollcall requests --state open", "  rollcall requests 3f9a61c2"})
public final class RequestsCommand extends ProjectAction {
  @Parameters(arity = "0..1", paramLabel = "ID", description = "Show this one whole.")
  private @Nullable String id;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      description = "Only those that are open, claimed, done, failed, cancelled or expired.")
  private @Nullable String state;

  @Override
  void run(Projects projects, Context context) {
    if (id != null) {
      WorkRequest request = projects.agent().request(id);
      context.print(request, whole(request, context));
      return;
    }
    List<WorkRequest> requests =
        projects.agent().requests(state == null ? null : WorkRequest.State.parse(state));
    boolean startAlike =
        requests.stream().map(it -> Mails.shortId(it.id())).distinct().count() < requests.size();
    Table table = new Table("ID", "STATE", "POSTED", "FROM", "FOR", "HOLDER", "TEXT");
    for (WorkRequest it : context.json() ? List.<WorkRequest>of() : requests) {
      table.row(
          startAlike ? it.id() : Mails.shortId(it.id()),
          it.state(),
          Units.ago(context.clock().millis() - it.ts()),
          it.from(),
          it.target(),
          it.holder(),
          Terminal.excerpt(it.text(), 60));
    }
    context.printList(
        requests,
        table,
        state == null
            ? "No requests. `rollcall request` posts one."
            : "No request is " + ProjectNames.fold(state) + ".");
  }

  static String whole(WorkRequest request, Context context) {
    String heading = request.from() + " asks " + request.target();
    String words =
        Mails.entry(
            request.ts(),
            List.of(heading, Mails.shortId(request.id()), request.state().toString()),
            request.text(),
            context);
    return request.result() == null
        ? words
        : words
            + "\n"
            + Terminal.oneLine("Result from " + request.holder())
            + "\n"
            + Terminal.indented(request.result());
  }
}
