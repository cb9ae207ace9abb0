package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.WorkRequest;
import dev.rollcall.tools.cli.AttachOption;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that move one request along. Each prints it as it then stands. */
public abstract class ClaimCommand extends ProjectAction implements Shortcut {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "ID",
      hideParamSyntax = true,
      description = "The request's id, or its first digits.")
  String id = "";

  abstract WorkRequest move(Projects projects, Context context) throws IOException;

  abstract String describe(WorkRequest request, String shortId, Context context);

  void requireArguments() {
    if (id.isEmpty()) {
      throw new UsageException("Give the request's ID. `rollcall requests` lists them.");
    }
  }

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
    requireArguments();
    WorkRequest request = move(projects, context);
    // Ids that authors chose may start alike, so it is never shown shorter than it was given.
    String shortId = Text.shortId(request.id());
    String shown = id.length() > shortId.length() ? id : shortId;
    context.print(request, context.json() ? "" : describe(request, shown, context));
  }

  @Command(
      name = "claim",
      header = "Take a request for 30 minutes.",
      description =
          "The first claim wins. It prints the results of the requests that this one comes after.",
      footer = {"  rollcall claim --next", "  rollcall claim 3f9a61c2"})
  public static final class Claim extends ClaimCommand {
    @Option(
        names = "--next",
        description = "In place of an ID: your best open request, by priority and then age.")
    private boolean next;

    @Override
    void requireArguments() {
      if (next != id.isEmpty()) {
        throw new UsageException("Give either a request's ID or --next.");
      }
    }

    @Override
    WorkRequest move(Projects projects, Context context) {
      return next ? projects.agent().claimNext() : projects.agent().claim(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return RequestText.whole(request, context)
          + "\nYours for 30 minutes. Finish with `rollcall complete "
          + shortId
          + " RESULT`, or keep it longer with `rollcall renew-claim`.";
    }
  }

  @Command(
      name = "renew-claim",
      header = "Keep a claim for 30 minutes more.",
      footer = "  rollcall renew-claim 3f9a61c2")
  public static final class Renew extends ClaimCommand {
    @Override
    WorkRequest move(Projects projects, Context context) {
      return projects.agent().renew(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return shortId + " is yours for the next 30 minutes.";
    }
  }

  @Command(
      name = "release",
      header = "Give a claim back to the pool.",
      description = "Its author is told. You are not offered it again, until it is reassigned.",
      footer = "  rollcall release 3f9a61c2 'I have no access to staging.'")
  public static final class Release extends ClaimCommand {
    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "REASON",
        description = "Up to 2,000 characters.")
    private String reason = "";

    @Override
    WorkRequest move(Projects projects, Context context) {
      return projects.agent().release(id, reason);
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

    @Mixin private AttachOption attach = new AttachOption();

    @Override
    public boolean take(List<String> words) {
      if (words.size() != 2) {
        return super.take(words);
      }
      text = words.get(1);
      return super.take(words.subList(0, 1));
    }

    @Override
    WorkRequest move(Projects projects, Context context) throws IOException {
      String result = context.textOrInput(text);
      return failed
          ? projects.agent().fail(id, result, attach.files(context))
          : projects.agent().complete(id, result, attach.files(context));
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return "Marked "
          + shortId
          + " "
          + request.state()
          + "."
          + (request.from().startsWith("@") ? "" : " " + request.from() + " is told.");
    }
  }

  @Command(
      name = "cancel",
      header = "Withdraw your own request.",
      description = "An admin may cancel any.",
      footer = "  rollcall cancel 3f9a61c2")
  public static final class Cancel extends ClaimCommand {
    @Mixin private ProjectOption project = new ProjectOption();

    @Override
    WorkRequest move(Projects projects, Context context) {
      return project.board(projects).cancel(id);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return "Cancelled " + shortId + ".";
    }
  }

  @Command(
      name = "reassign",
      header = "Open a claimed, failed or expired request again.",
      description =
          "For its author or an admin. A holder is told, and loses it. Whoever released it may take it again.",
      footer = {"  rollcall reassign 3f9a61c2", "  rollcall reassign 3f9a61c2 shop/api"})
  public static final class Reassign extends ClaimCommand {
    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "TARGET",
        description = "@MEMBER, cap:NAME or PROJECT/AGENT (default: as before).")
    private @Nullable String target;

    @Mixin private ProjectOption project = new ProjectOption();

    @Override
    WorkRequest move(Projects projects, Context context) {
      return project.board(projects, target).reassign(id, target);
    }

    @Override
    String describe(WorkRequest request, String shortId, Context context) {
      return shortId + " is " + request.state() + ", for " + request.target() + ".";
    }
  }
}
