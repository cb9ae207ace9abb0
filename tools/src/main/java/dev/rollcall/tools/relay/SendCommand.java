package dev.rollcall.tools.relay;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.AttachOption;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "send",
    header = "Send sealed mail to a peer, or to an agent in a project.",
    description = {
      "It goes to the session that last wrote to you, or else to the peer's only one. It ends as"
          + " read, or a notice in your inbox says why not.",
      "",
      "Exit status 3 means that no relay has it yet. It is kept, and the next command that"
          + " reaches a relay sends it."
    },
    footer = {
      "  rollcall send bob 'Is the migration merged?'",
      "  rollcall send bob --session web --ttl 72h 'Have a look on Monday.'",
      "  git diff | rollcall send bob#api",
      "  rollcall send bob 'It fails here.' --attach build.log",
      "  rollcall send shop/reviewer 'Which branch?'",
      "  rollcall send bob --reply-to 3f9a61c2 'Yes.'"
    })
public final class SendCommand implements Shortcut {
  @Parameters(
      index = "0",
      paramLabel = "PEER",
      description =
          "A peer's name, `self` or a key. PEER#ID is that session, listed or not. PROJECT/AGENT is an agent.")
  private String to;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "TEXT",
      description = "Up to 256 KiB (default: stdin).")
  private @Nullable String text;

  @Option(
      names = "--session",
      paramLabel = "ID",
      description = "The peer's session, or the start of a listed one's id.")
  private @Nullable String session;

  @Option(
      names = "--ttl",
      paramLabel = "DURATION",
      description = "How long it may wait unread (default: 24h, or 72h for an agent; at most 7d).")
  private @Nullable Duration ttl;

  @Option(
      names = "--reply-to",
      paramLabel = "ID",
      description = "Answer this message, in the session that wrote it.")
  private @Nullable String replyTo;

  @Option(
      names = "--urgent",
      description = "Put it before other mail, and stop a busy agent's next tool call once.")
  private boolean urgent;

  @Mixin private AttachOption attach = new AttachOption();

  @Override
  public boolean take(List<String> words) {
    if (words.isEmpty() || words.size() > 2) {
      return false;
    }
    to = words.get(0);
    text = words.size() == 2 ? words.get(1) : null;
    return true;
  }

  @Override
  public int run(Context context) throws IOException {
    if (ttl != null && (ttl.isZero() || ttl.toMillis() > Limits.MAX_TTL_MS)) {
      throw new UsageException("--ttl must be more than 0, and 7 days at most.");
    }
    Draft draft = Draft.of(to, context.textOrInput(text)).withSession(session).replyingTo(replyTo);

    try (Rollcall client = context.client().open()) {
      Sent sent =
          client.send(draft.withTtl(ttl).withUrgent(urgent).attaching(attach.files(context)));
      return SendReport.print(sent, context);
    } catch (RollcallException e) {
      if (e.code() == ErrorCode.UNKNOWN_PEER && to.matches("cap:.*|@.*|human")) {
        throw e.code()
            .because(
                "Mail goes to a peer or to PROJECT/AGENT. To reach %s, use `rollcall ask`%s."
                    .formatted(to, to.equals("human") ? "" : " or `rollcall request`"),
                e);
      }
      throw e;
    }
  }

  @Command(
      name = "resend",
      header = "Send an unread message again, perhaps to another session.",
      description = "The new message replaces the old: the recipient gets only one of the two.",
      footer = {"  rollcall resend 3f9a61c2", "  rollcall resend 3f9a61c2 --session web"})
  public static final class Resend implements Action {
    @Parameters(paramLabel = "ID", description = "The message's id, or its first digits.")
    private String id;

    @Option(names = "--session", paramLabel = "ID", description = "Another session of that peer.")
    private @Nullable String session;

    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
        Sent sent = client.resend(id, session);
        return SendReport.print(sent, context);
      }
    }
  }
}
