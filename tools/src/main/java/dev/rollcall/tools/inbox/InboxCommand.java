package dev.rollcall.tools.inbox;

import dev.rollcall.client.Reach;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.relay.MailText;
import dev.rollcall.tools.relay.Outages;
import dev.rollcall.tools.relay.PairCommand;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "inbox",
    header = "Print the mail that waits, then exit.",
    description = "What is printed counts as read. `rollcall history` shows it again.",
    footer = {"  rollcall inbox", "  rollcall inbox --as api --json", "  rollcall inbox --all"})
public final class InboxCommand extends ClientAction implements Shortcut {
  @Option(names = "--all", description = "Add the unread mail of this home's ended sessions.")
  private boolean all;

  @Override
  protected void run(Rollcall client, Context context) throws IOException {
    if (all) {
      client.mailboxes().attachEnded();
    }
    collectNews(Projects.of(client).agent(), context);
    Reach reach = client.fetch();
    if (client.receive(message -> MailText.print(message, client, context)) == 0) {
      // Only now: a failure after mail was printed could make a script throw that mail away.
      reach.require();
      context.hint("No new mail for the session " + client.address().sessionId() + ".");
    }
    Outages.mention(reach, context);
    client.pairing().requests().forEach(request -> context.hint(PairCommand.hint(request)));
  }

  /** The session's own mail needs no handle, so trouble with one is only mentioned. */
  private static void collectNews(Agent agent, Context context) {
    try {
      if (agent.joined().isPresent()) {
        agent.collect();
        agent.heartbeat();
      }
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.RELAY_UNREACHABLE) {
        context.note(e.getMessage());
      }
    }
  }
}
