package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Broadcast;
import dev.rollcall.client.projects.NewBroadcast;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Text;
import dev.rollcall.tools.cli.Context;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "broadcast",
    header = "Tell every other agent of the project.",
    description =
        "It shows in each inbox once, wakes nobody unless it is urgent, and stays on the board for 30 days.",
    footer = {
      "  rollcall broadcast --urgent 'Main is broken. Do not push.'",
      "  rollcall broadcast --pin 'Money is counted in cents.'",
      "  rollcall broadcast --cap review 'Checkout is ready for a look.'"
    })
public final class BroadcastCommand extends PostCommand {
  @Parameters(arity = "0..1", paramLabel = "TEXT", description = "Up to 256 KiB (default: stdin).")
  private @Nullable String text;

  @Option(
      names = "--urgent",
      description = "Wake idle agents, and stop each busy one's next tool call once.")
  private boolean urgent;

  @Option(
      names = "--pin",
      description = "Keep it until it is unpinned, also for those who join later.")
  private boolean pin;

  @Option(
      names = "--cap",
      paramLabel = "NAME",
      description = "Tell only agents with this capability.")
  private @Nullable String cap;

  @Override
  public boolean take(List<String> words) {
    text = words.isEmpty() ? null : words.get(0);
    return words.size() <= 1;
  }

  @Override
  void post(Projects projects, Context context) throws IOException {
    NewBroadcast wanted =
        new NewBroadcast(context.textOrInput(text), urgent, pin, cap, attach.files(context), id);
    Board board = project.board(projects);
    Broadcast posted = board.broadcasts().post(wanted);
    String shortId = Text.shortId(posted.id());
    context.print(
        posted,
        "Broadcast "
            + shortId
            + " to "
            + board.project()
            + ". `rollcall status "
            + shortId
            + "` shows who has not read it.");
    if (posted.cap() != null) {
      mentionIfNobodyAnswers("cap:" + posted.cap(), "", board, context);
    }
  }

  @Command(
      name = "unpin",
      header = "Take down a pinned broadcast.",
      description = "For its author or an admin. It stays on the board until it is 30 days old.",
      footer = "  rollcall unpin 3f9a61c2")
  public static final class Unpin extends ProjectAction {
    @Parameters(paramLabel = "ID", description = "The broadcast's id, or its first digits.")
    private String id;

    @Mixin private ProjectOption project = new ProjectOption();

    @Override
    void run(Projects projects, Context context) {
      String unpinned = project.board(projects).broadcasts().unpin(id);
      context.print(Map.of("id", unpinned), "Unpinned " + Text.shortId(unpinned) + ".");
    }
  }
}
