package dev.rollcall.tools.relay;

import dev.rollcall.client.Discovery;
import dev.rollcall.client.Identity;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Session;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "discover",
    header = "Show who is live and who is away.",
    description =
        "A session is live for 90 seconds after it was last heard from, then away for 3 days.",
    footer = {"  rollcall discover", "  rollcall discover --json | jq '.[].sessions[].summary'"})
public final class DiscoverCommand extends ClientAction implements Shortcut {
  private static final int WORDS_SHOWN = 60;

  @Override
  protected void run(Rollcall client, Context context) {
    if (client.pairing().awaitsAnswer()) {
      context.afterwards(client::sync);
    }
    Discovery found = client.discover();
    context.printList(
        found.identities(),
        context.json() ? "" : describe(found.identities()),
        "Nobody is here. `rollcall listen` makes you present.");
    Outages.mention(found.reach(), context);
    if (found.rosterFull()) {
      context.note(Outages.ROSTER_FULL);
    }
    if (found.dropped() > 0) {
      context.note(
          "Left out " + Units.count(found.dropped(), "announcement") + " that did not verify.");
    }
  }

  /** Strangers stand apart and under their keys, since they can call themselves anything. */
  private static String describe(List<Identity> identities) {
    Table peers = new Table("SESSION", "STATE", "WHERE", "SUMMARY");
    Table strangers = new Table("KEY", "CALLS ITSELF", "SESSION", "STATE", "WHERE", "SUMMARY");
    for (Identity identity : identities) {
      for (Session session : identity.sessions()) {
        String summary = Terminal.excerpt(session.summary(), WORDS_SHOWN);
        if (identity.peer() != null) {
          peers.row(
              identity.peer() + "#" + session.shortId(identity.sessions()),
              state(session),
              where(session),
              summary);
        } else {
          strangers.row(
              identity.pubkey().abbreviated(),
              Terminal.excerpt(identity.name(), WORDS_SHOWN),
              session.sessionId(),
              state(session),
              where(session),
              summary);
        }
      }
    }
    List<String> parts = new ArrayList<>();
    if (identities.stream().anyMatch(identity -> identity.peer() != null)) {
      parts.add(peers.toString());
    }
    if (identities.stream().anyMatch(identity -> identity.peer() == null)) {
      parts.add("Not your peers (`rollcall pair request NAME` asks):\n" + strangers);
    }
    return String.join("\n\n", parts);
  }

  private static String state(Session session) {
    return session.state() == Presence.LIVE ? "live" : "away " + Units.age(session.ageMs());
  }

  private static String where(Session session) {
    String folder = session.gitRoot().isEmpty() ? session.cwd() : session.gitRoot();
    String branch = session.branch() == null ? "" : " (" + session.branch() + ")";
    return Terminal.excerpt(folder + branch, WORDS_SHOWN);
  }
}
