package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.relay.Mails;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that move one request along. Each prints it as it then stands. */
public abstract class ClaimCommand extends ProjectAction implements Shortcut {
  @Parameters(index = "0", paramLabel = "ID", description = "The request's id, or the start of it.")
  String id;

  abstract WorkRequest move(Agent agent, Context context) throws IOException;

  abstract String describe(WorkRequest request, String shortId, Context context);

  @Override
  public boolean take(List<String> words) {
    if (words.size() != 1) {
      return false;
    }
    id = words.get(0);
    return true;
  }

  @Override
  final void run(Projects projects, Context context) throws IOException {
    WorkRequest request = move(projects.agent(), context);
    // Ids that authors chose may start alike, so it is never shown shorter than it was given.
    String shortId = Mails.shortId(request.id());
    String shown = id.length() > shortId.length() ? id : shortId;
    context.print(request, context.json() ? "" : describe(request, shown, context));
  }

  @Command(
      name = "claim",
      header = "Take a request for 30 minutes.",
      description = "The first claim wins.",
      footer = "  rollcall claim 3f9a61c2")
  public static final class Claim extends ClaimCommand {
    @Override
    WorkRequest move(Agent agent, Context context) {
      return agent.claim(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return RequestsCommand.whole(request, context)
          + "\nYours for 30 minutes. Finish with `rollcall complete "
          + shortId
          + " RESULT`, or keep it longer with `renew-claim`.";
    }
  }

  @Command(
      name = "renew-claim",
      header = "Keep a claim for 30 minutes more.",
      footer = "  rollcall renew-claim 3f9a61c2")
  public static final class Renew extends ClaimCommand {
    @Override
    WorkRequest move(Agent agent, Context context) {
      return agent.renew(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return shortId + " is yours for the next 30 minutes.";
    }
  }

  @Command(
      name = "release",
      header = "Give a claim back to the pool.",
      footer = "  rollcall release 3f9a61c2")
  public static final class Release extends ClaimCommand {
    @Override
    WorkRequest move(Agent agent, Context context) {
      return agent.release(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return "Released " + shortId + ", which is now " + request.state() + ".";
    }
  }

  @Command(
      name = "complete",
      header = "Finish a claimed request, and tell its author.",
      footer = {
        "  rollcall complete 3f9a61c2 'Merged.'",
        "  make test 2>&1 | rollcall complete 3f9a61c2 - --failed"
      })
  public static final class Complete extends ClaimCommand {
    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "TEXT",
        description = "The result, up to 256 KiB; - reads it from stdin.")
    private String text = "";

    @Option(
        names = "--failed",
        description = "It could not be done. It does not return to the pool.")
    private boolean failed;

    @Override
    public boolean take(List<String> words) {
      if (words.size() != 2) {
        return super.take(words);
      }
      text = words.get(1);
      return super.take(words.subList(0, 1));
    }

    @Override
    WorkRequest move(Agent agent, Context context) throws IOException {
      String result = context.textOrInput(text);
      return failed ? agent.fail(id, result) : agent.complete(id, result);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return "Marked " + shortId + " " + request.state() + ". " + request.from() + " is told.";
    }
  }

  @Command(
      name = "cancel",
      header = "Withdraw your own request.",
      description = "An admin may cancel any.",
      footer = "  rollcall cancel 3f9a61c2")
  public static final class Cancel extends ClaimCommand {
    @Override
    WorkRequest move(Agent agent, Context context) {
      return agent.cancel(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return "Cancelled " + shortId + ".";
    }
  }
}
