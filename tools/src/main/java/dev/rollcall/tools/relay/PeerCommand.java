package dev.rollcall.tools.relay;

import dev.rollcall.client.Home;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "peer",
    header = "Add, list and remove the keys that you take mail from.",
    description = "Both sides add each other. `rollcall pair` does that without copying keys.",
    subcommands = {PeerCommand.Add.class, PeerCommand.Listing.class, PeerCommand.Remove.class},
    footer = {"  rollcall peer add bob KEY", "  rollcall peer list", "  rollcall peer remove bob"})
public final class PeerCommand {
  private static void syncDevices(Rollcall client, Context context) {
    client
        .devices()
        .sync()
        .problems()
        .values()
        .forEach(
            problem ->
                context.note(
                    "Your devices may not have the same peers yet. " + problem.getMessage()));
  }

  @Command(name = "add", header = "Trust a key, under a name of your choice.")
  static final class Add implements Action {
    @Parameters(index = "0", paramLabel = "NAME", description = "What you will call them.")
    private String name;

    @Parameters(index = "1", paramLabel = "KEY", description = "From their `rollcall whoami`.")
    private String key;

    @Override
    public int run(Context context) {
      Home home = context.home();
      Peer peer = home.peers().add(name, Pubkey.parse(key.strip().toLowerCase(Locale.ROOT)));
      context.print(
          peer, "Added " + peer.name() + ". They must add your key too:\n  " + home.identity());
      context.afterwards(
          () -> {
            try (Rollcall client = context.client().open()) {
              syncDevices(client, context);
            }
          });
      return Exit.OK;
    }
  }

  @Command(name = "list", header = "Show the peers and their keys.")
  static final class Listing implements Action {
    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
        if (client.pairing().awaitsAnswer()) {
          Outages.mention(client.sync(), context);
        } else {
          syncDevices(client, context);
        }
      }
      List<Peer> peers = new ArrayList<>(context.home().peers().list());
      peers.sort(Comparator.comparing(Peer::name, String.CASE_INSENSITIVE_ORDER));
      Table table = new Table("NAME", "KEY");
      peers.forEach(peer -> table.row(peer.name(), peer.key()));
      context.printList(peers, table, "No peers yet. `rollcall pair request KEY` asks for one.");
      return Exit.OK;
    }
  }

  @Command(name = "remove", header = "Stop taking mail from a peer, and drop what is unread.")
  static final class Remove implements Action {
    @Parameters(paramLabel = "NAME", description = "The peer's name or key.")
    private String name;

    @Override
    public int run(Context context) {
      Peer peer = context.home().peers().remove(name);
      context.print(peer, "Removed " + peer.name() + ". Their mail is rejected from now on.");
      context.afterwards(
          () -> {
            try (Rollcall client = context.client().open()) {
              int dropped = client.mailboxes().rejectUnreadFrom(peer);
              if (dropped > 0) {
                context.note("Dropped " + Units.count(dropped, "unread message") + " of theirs.");
              }
              syncDevices(client, context);
            }
          });
      return Exit.OK;
    }
  }
}
