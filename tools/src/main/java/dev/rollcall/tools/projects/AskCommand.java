package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Answer;
import dev.rollcall.client.projects.Asker;
import dev.rollcall.client.projects.Question;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.AttachOption;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Failures;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.relay.MailText;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ask",
    header = "Ask a question, wait, and print only the answer.",
    description = {
      "A peer or an agent gets mail, and its reply is the answer. A capability or a member gets a"
          + " request, and its result is. `human` is your person, on any of their devices. It needs no `join`, and any number may run at once.",
      "",
      "It exits with 1 if the mail was rejected or the request failed, and with 4 on a timeout,"
          + " after withdrawing the question."
    },
    footer = {
      "  rollcall ask bob 'Is the migration merged?'",
      "  rollcall ask human 'Deploy now?' --option yes --option no",
      "  git diff | rollcall ask cap:review --timeout 30m"
    })
public final class AskCommand implements Action {
  @Parameters(
      index = "0",
      paramLabel = "TARGET",
      description = "A peer, PEER#ID, PROJECT/AGENT, cap:NAME, @MEMBER or human.")
  private String target;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "TEXT",
      description = "Up to 256 KiB (default: stdin).")
  private @Nullable String text;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to wait (default: 10m; at most 7d).")
  private @Nullable Duration timeout;

  @Option(
      names = "--project",
      paramLabel = "PROJECT",
      description = "For a request (default: this session's, or the home's only one).")
  private @Nullable String project;

  @Option(names = "--option", paramLabel = "TEXT", description = "A choice for human; up to 10.")
  private List<String> options = new ArrayList<>();

  @Mixin private AttachOption attach = new AttachOption();

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    if (timeout != null && (timeout.isZero() || timeout.toMillis() > Limits.MAX_TTL_MS)) {
      throw new UsageException("--timeout must be more than 0, and 7 days at most.");
    }
    Question question =
        Question.of(target, context.textOrInput(text))
            .attaching(attach.files(context))
            .offering(options)
            .inProject(project);
    if (timeout != null) {
      question = question.withTimeout(timeout);
    }
    try {
      Answer answer = new Asker(context::client).ask(question, context.stop().watch());
      context.print(answer, answer.text().replaceFirst("\\r?\\n\\z", ""));
      if (answer.fetchId() != null) {
        context.hint(MailText.attached(answer.fetchId(), answer.attachments()).strip());
      }
      return Exit.OK;
    } catch (RollcallException e) {
      int status = Failures.report(e, context);
      return e.code() == ErrorCode.ASK_TIMED_OUT ? Exit.TIMEOUT : status;
    }
  }
}
