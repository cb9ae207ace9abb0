package dev.rollcall.tools.broker;

import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Usage;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "access",
    header = "See and end the access of those who were invited to a relay.",
    description =
        "The broker's home has a say over everyone. Any other has over those whom it let in.",
    subcommands = {
      AccessCommand.Listing.class,
      AccessCommand.Revoke.class,
      AccessCommand.ShowUsage.class,
      AccessCommand.Free.class
    },
    footer = {
      "  rollcall access list",
      "  rollcall access revoke bob --keep carol",
      "  rollcall access usage",
      "  rollcall access free bob --yes"
    })
public final class AccessCommand {
  /** In the broker's home it is the operator who calls. */
  abstract static class AtRelays extends ClientAction {
    @Override
    protected Rollcall open(Context context) {
      return BrokerHome.of(context).open(context);
    }
  }

  /** It calls the broker that runs from this home, even if the home uses other relays. */
  abstract static class AtOwnBroker extends ClientAction {
    @Override
    protected Rollcall open(Context context) {
      BrokerHome home = BrokerHome.of(context);
      return home.open(context, home.own().map(List::of).orElseGet(home.home()::relays));
    }
  }

  @Command(name = "list", header = "Show the people and bots that have a token of their own.")
  static final class Listing extends AtRelays {
    @Override
    protected void run(Rollcall client, Context context) {
      List<Grant> grants = client.access().list();
      Table table = new Table("NAME", "BY", "ID", "");
      for (Grant grant : grants) {
        String kind = grant.bot() ? "bot" : grant.used() ? "" : "not yet used";
        table.row(grant.name(), grant.by(), grant.id().substring(0, Grant.SHORT_ID), kind);
      }
      context.printList(grants, table, "Nobody yet. `rollcall invite --for NAME` lets one in.");
    }
  }

  @Command(
      name = "revoke",
      header = "End someone's access, and that of all whom they let in.",
      description =
          "Their logins, handles and streams end at once. Nobody else has to do anything.")
  static final class Revoke extends AtRelays {
    @Parameters(paramLabel = "NAME", description = "A name or an id from `rollcall access list`.")
    private String name;

    @Option(
        names = "--keep",
        paramLabel = "NAME",
        description = "One whom they let in and who stays, with those under them. May be repeated.")
    private List<String> keep = new ArrayList<>();

    @Override
    protected void run(Rollcall client, Context context) {
      List<Grant> ended = client.access().revoke(name, keep);
      context.print(
          ended, ended.stream().map(Revoke::inWords).distinct().collect(Collectors.joining("\n")));
      if (ended.stream().anyMatch(grant -> !grant.projects().isEmpty())) {
        context.hint("An admin ends a membership with `rollcall project remove PROJECT NAME`.");
      }
    }

    private static String inWords(Grant grant) {
      String still = String.join(", ", grant.projects());
      return "Ended the access of "
          + Terminal.oneLine(grant.name())
          + (still.isEmpty() ? "." : ", who is still a member of " + still + ".");
    }
  }

  @Command(
      name = "usage",
      header = "Show what each account holds at the broker that runs from this home.",
      description =
          "An account is someone whom the operator invited, with all whom they let in. Under the"
              + " shared token, or none, it is a key.")
  static final class ShowUsage extends AtOwnBroker {
    @Override
    protected void run(Rollcall client, Context context) {
      List<Usage> all = client.access().usage();
      context.printList(all, tableOf(all), "Nobody holds anything.");
    }
  }

  @Command(
      name = "free",
      header = "Drop accounts' listed sessions, and the unread mail that they sent.",
      description = "Their access stays. Recipients are told how many messages they lost.")
  static final class Free extends AtOwnBroker {
    @Parameters(
        arity = "1..*",
        paramLabel = "ACCOUNT",
        description = "From `rollcall access usage`.")
    private List<String> accounts;

    @Option(names = "--all", description = "Also delete their projects and their devices' logs.")
    private boolean all;

    @Option(names = "--yes", required = true, description = "Confirm it: this cannot be undone.")
    private boolean confirmed;

    @Override
    protected void run(Rollcall client, Context context) {
      if (confirmed) {
        List<Usage> freed = client.access().free(accounts, all);
        context.print(freed, "Freed:\n" + tableOf(freed));
      }
    }
  }

  private static Table tableOf(List<Usage> accounts) {
    Table table = new Table("ACCOUNT", "SESSIONS", "MAIL", "PROJECTS", "IN THEM", "LOGS");
    for (Usage one : accounts) {
      table.row(
          one.name(),
          one.sessions(),
          Units.size(one.mailBytes()),
          one.projects().size(),
          Units.size(one.projectBytes()),
          Units.size(one.logBytes()));
    }
    return table;
  }
}
