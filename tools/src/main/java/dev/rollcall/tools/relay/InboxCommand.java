package dev.rollcall.tools.relay;

import dev.rollcall.client.Reach;
import dev.rollcall.client.Rollcall;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Shortcut;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "inbox",
    header = "Print the mail that waits, then exit.",
    description = "What is printed counts as read. `rollcall history` shows it again.",
    footer = {"  rollcall inbox", "  rollcall inbox --as api --json", "  rollcall inbox --all"})
public final class InboxCommand implements Shortcut {
  @Option(names = "--all", description = "Add the unread mail of this home's ended sessions.")
  private boolean all;

  private final MailLayer layer;

  public InboxCommand(MailLayer layer) {
    this.layer = layer;
  }

  @Override
  public int run(Context context) throws IOException {
    try (Rollcall client = context.client().open()) {
      if (all) {
        client.mailboxes().attachEnded();
      }
      layer.collect(client, context);
      Reach reach = client.fetch();
      if (client.receive(message -> Mails.print(message, client, layer, context)) == 0) {
        // Only now: a failure after mail was printed could make a script throw that mail away.
        reach.require();
        context.hint("No new mail for the session " + client.address().sessionId() + ".");
      }
      Outages.mention(reach, context);
      client.pairing().requests().forEach(request -> context.hint(PairCommand.hint(request)));
      return Exit.OK;
    }
  }
}
