package dev.rollcall.tools.relay;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "resend",
    header = "Send an unread message again, perhaps to another session.",
    description = "The new message replaces the old: the recipient gets only one of the two.",
    footer = {"  rollcall resend 3f9a61c2", "  rollcall resend 3f9a61c2 --session web"})
public final class ResendCommand implements Action {
  @Parameters(paramLabel = "ID", description = "The message's id, or its first digits.")
  private String id;

  @Option(names = "--session", paramLabel = "ID", description = "Another session of that peer.")
  private @Nullable String session;

  @Override
  public int run(Context context) {
    try (Rollcall client = context.client().open()) {
      Sent sent = client.resend(id, session);
      return Feedback.report(sent, client.status(sent.id()), context);
    }
  }
}
