package dev.rollcall.tools.relay;

import dev.rollcall.client.Pairing;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.Sent;
import dev.rollcall.protocol.Status;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "pair",
    header = "Become peers: one side asks, the other accepts.",
    description =
        "Anyone can claim any name. Before accepting, compare the key with the one that"
            + " `rollcall whoami` prints on their machine.",
    subcommands = {
      PairCommand.Request.class,
      PairCommand.Listing.class,
      PairCommand.Accept.class,
      PairCommand.Reject.class
    },
    footer = {
      "  rollcall pair request bob-laptop --name bob    on Alice's machine",
      "  rollcall pair list                             on Bob's",
      "  rollcall pair accept 3f9a61c2 --name alice"
    })
public final class PairCommand {
  private static final String WHO = "Their name, key or its start; needless if only one asked.";
  private static final String ALIAS = "What you will call them (default: their own name).";

  @Command(name = "request", header = "Ask someone to become a peer.")
  static final class Request implements Action {
    @Parameters(paramLabel = "KEY|NAME", description = "A key, or a name that `discover` shows.")
    private String who;

    @Option(names = "--name", paramLabel = "NAME", description = ALIAS)
    private @Nullable String alias;

    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
        Sent sent = client.pairing().request(who, alias);
        String words =
            (sent.status() == Status.PENDING ? "Will ask" : "Asked")
                + " the holder of this key to pair:\n  "
                + sent.to().pubkey()
                + "\nThey answer with `rollcall pair accept`, and should see your key:\n  "
                + client.home().identity();
        return SendReport.print(sent, words, context);
      }
    }
  }

  @Command(name = "list", header = "Show who has asked.")
  static final class Listing extends ClientAction {
    @Override
    protected void run(Rollcall client, Context context) {
      List<Pairing.Request> requests = fetchRequests(client, context);
      Table table = new Table("NAME", "KEY", "ASKED");
      long now = context.clock().millis();
      requests.forEach(asked -> table.row(asked.name(), asked.key(), Units.ago(now - asked.ts())));
      context.printList(requests, table, "Nobody has asked to pair.");
    }
  }

  @Command(name = "accept", header = "Make the one who asked a peer.")
  static final class Accept extends ClientAction {
    @Parameters(arity = "0..1", paramLabel = "WHO", description = WHO)
    private @Nullable String who;

    @Option(names = "--name", paramLabel = "NAME", description = ALIAS)
    private @Nullable String alias;

    @Override
    protected void run(Rollcall client, Context context) {
      fetchRequests(client, context);
      Peer peer = client.pairing().accept(who, alias);
      context.print(peer, "Paired with " + peer.name() + ", whose key is:\n  " + peer.key());
    }
  }

  @Command(name = "reject", header = "Turn a pairing request down.")
  static final class Reject extends ClientAction {
    @Parameters(arity = "0..1", paramLabel = "WHO", description = WHO)
    private @Nullable String who;

    @Override
    protected void run(Rollcall client, Context context) {
      fetchRequests(client, context);
      Pairing.Request request = client.pairing().reject(who);
      context.print(request, "Turned down " + request.name() + ".");
    }
  }

  private static List<Pairing.Request> fetchRequests(Rollcall client, Context context) {
    Reach reach = client.sync();
    List<Pairing.Request> requests = client.pairing().requests();
    Outages.mention(requests.isEmpty() ? reach.require() : reach, context);
    return requests;
  }

  /** A hint for those who look for mail, since a request is none. */
  public static String hint(Pairing.Request request) {
    return Terminal.oneLine(request.name()) + " asks to pair. See `rollcall pair list`.";
  }
}
