package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.NewRequest;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Priority;
import dev.rollcall.protocol.projects.ProjectLimits;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "request",
    header = "Post a request for whoever is free.",
    description =
        "The first eligible agent to claim it gets it, and the result comes to your inbox if you have joined. All members can read it; the broker only in a readable project.",
    footer = {
      "  rollcall request cap:review 'Review the branch checkout.'",
      "  rollcall request shop/api 'Deploy it.' --after 3f9a61c2 --priority high",
      "  git diff | rollcall request @bob --ttl 2h"
    })
public final class RequestCommand extends PostCommand {
  @Parameters(
      index = "0",
      paramLabel = "TARGET",
      description = "@MEMBER for any agent of that member, cap:NAME, or PROJECT/AGENT.")
  private String target;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "TEXT",
      description = "Up to 256 KiB; the first line is its title (default: stdin).")
  private @Nullable String text;

  @Option(
      names = "--after",
      paramLabel = "ID",
      description =
          "It stays blocked until this request is done, and gets its result. May be repeated.")
  private List<String> after = new ArrayList<>();

  @Option(
      names = "--priority",
      paramLabel = "LEVEL",
      description = "high, normal (default) or low.")
  private String priority = "normal";

  @Option(
      names = "--ttl",
      paramLabel = "DURATION",
      description = "How long it may stay open (default: 72h; at most 7d).")
  private Duration ttl = Duration.ofMillis(ProjectLimits.DEFAULT_TTL_MS);

  @Override
  public boolean take(List<String> words) {
    if (words.isEmpty() || words.size() > 2) {
      return false;
    }
    target = words.get(0);
    text = words.size() == 2 ? words.get(1) : null;
    return true;
  }

  @Override
  void post(Projects projects, Context context) throws IOException {
    Board board = project.board(projects, target);
    WorkRequest posted =
        board.post(
            NewRequest.of(target, context.textOrInput(text))
                .withAfter(after)
                .withPriority(Priority.parse(priority))
                .withTtl(ttl)
                .withId(id)
                .attaching(attach.files(context)));
    String shortId = Text.shortId(posted.id());
    context.print(
        posted,
        "Posted "
            + shortId
            + " for "
            + posted.target()
            + (posted.state() == WorkRequest.State.BLOCKED ? ", blocked for now" : "")
            + (board.agent().isPresent()
                ? ". `rollcall wait` blocks until it has a result."
                : ". This session has not joined, so it is not told how that ends: see `rollcall requests "
                    + shortId
                    + "`."));
    mentionIfNobodyAnswers(posted.target(), " yet, so it waits for one to join", board, context);
  }
}
