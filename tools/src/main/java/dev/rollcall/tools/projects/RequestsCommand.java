package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.relay.Mails;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "requests",
    header = "List the project's requests, or show one.",
    description = "Finished ones stay for 7 days, and are listed with --state or --json.",
    footer = {"  rollcall requests --state open", "  rollcall requests 3f9a61c2"})
public final class RequestsCommand extends ProjectAction implements Shortcut {
  /** All that the table needs of a request, whose text and result may be long. */
  private record Row(
      String id,
      WorkRequest.State state,
      long ts,
      String from,
      String target,
      @Nullable String holder,
      String start) {}

  @Parameters(arity = "0..1", paramLabel = "ID", description = "Show this one whole.")
  private @Nullable String id;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      description = "Only those that are open, claimed, done, failed, cancelled or expired.")
  private @Nullable String state;

  @Override
  public boolean take(List<String> words) {
    id = words.isEmpty() ? null : words.get(0);
    return words.size() <= 1;
  }

  @Override
  void run(Projects projects, Context context) {
    if (id != null) {
      WorkRequest request = projects.agent().request(id);
      context.print(request, whole(request, context));
      return;
    }
    WorkRequest.State only = state == null ? null : WorkRequest.State.parse(state);
    if (context.json()) {
      context.printJsonArray(out -> projects.agent().forEachRequest(only, out::accept));
      return;
    }
    List<Row> rows = rows(projects.agent(), only);
    boolean startAlike =
        rows.stream().map(it -> Mails.shortId(it.id())).distinct().count() < rows.size();
    Table table = new Table("ID", "STATE", "POSTED", "FROM", "FOR", "HOLDER", "TEXT");
    for (Row it : rows) {
      table.row(
          startAlike ? it.id() : Mails.shortId(it.id()),
          it.state(),
          Units.ago(context.clock().millis() - it.ts()),
          it.from(),
          it.target(),
          it.holder(),
          it.start());
    }
    context.printList(
        rows,
        table,
        only == null
            ? "No request is open or claimed. `rollcall request` posts one, and `rollcall requests --state done` lists finished ones."
            : "No request is " + only + ".");
  }

  /** A week's finished requests would bury the few that matter, and each takes a verification. */
  private static List<Row> rows(Agent agent, WorkRequest.@Nullable State only) {
    // By number, so that one that is claimed between the two calls stands once.
    Map<Long, Row> rows = new TreeMap<>();
    for (WorkRequest.State each :
        only != null ? List.of(only) : List.of(WorkRequest.State.OPEN, WorkRequest.State.CLAIMED)) {
      agent.forEachRequest(
          each,
          it ->
              rows.put(
                  it.seq(),
                  new Row(
                      it.id(),
                      it.state(),
                      it.ts(),
                      it.from(),
                      it.target(),
                      it.holder(),
                      Terminal.excerpt(it.text(), 60))));
    }
    return List.copyOf(rows.values());
  }

  static String whole(WorkRequest request, Context context) {
    String heading =
        request.from()
            + (request.member() == null ? " (unverified)" : "")
            + " asks "
            + request.target();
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
            + Terminal.oneLine(
                "Result from "
                    + request.holder()
                    + (request.resultMember() == null ? " (unverified)" : ""))
            + "\n"
            + Terminal.indented(request.result());
  }
}
