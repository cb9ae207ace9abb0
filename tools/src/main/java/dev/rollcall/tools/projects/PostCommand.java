package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.AttachOption;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import java.io.IOException;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that posts to a project's board, once however often it is tried. */
abstract class PostCommand extends ProjectAction implements Shortcut {
  @Mixin AttachOption attach = new AttachOption();

  @Mixin ProjectOption project = new ProjectOption();

  @Option(
      names = "--id",
      paramLabel = "ID",
      description = "32 hex digits of your own. Posting again under them posts nothing new.")
  String id = Envelope.newId();

  abstract void post(Projects projects, Context context) throws IOException;

  @Override
  final void run(Projects projects, Context context) throws IOException {
    try {
      post(projects, context);
    } catch (RollcallException e) {
      String again = " Try again with --id " + id + ", and it is posted only once.";
      throw e.mayHaveLanded() ? e.code().because(e.getMessage() + again, e).with("id", id) : e;
    }
  }

  static void mentionIfNobodyAnswers(String target, String outcome, Board board, Context context) {
    if (context.json()) {
      return;
    }
    context.afterwards(
        () -> {
          if (!board.hasAgentFor(target)) {
            context.note(
                "No agent answers to " + target + outcome + ". `rollcall agents` lists them.");
          }
        });
  }
}
