package dev.rollcall.tools.broker;

import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UrlOption;
import dev.rollcall.tools.cli.UsageException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Prints the invite that lets someone use a relay: one of their own, or the broker's shared one.
 */
@Command(
    name = "invite",
    header = "Make an invite to a relay, and to a project on it.",
    description =
        "With --for, it has a token of its own, works once within 7 days, and can be made in any"
            + " home that is let in. Without, it holds the shared token of the broker that runs"
            + " from this home. Pass either on as you would a password.",
    footer = {
      "  rollcall invite --for bob --project shop",
      "  rollcall invite --url https://relay.example:7655 | ssh laptop rollcall init",
      "  rollcall invite --rotate"
    })
public final class InviteCommand implements Action {
  @Option(names = "--for", paramLabel = "NAME", description = "The one person who may use it.")
  private @Nullable String person;

  @Option(
      names = "--project",
      paramLabel = "PROJECT",
      description = "Also make them a member, under that name. For its admins.")
  private @Nullable String project;

  @Mixin private UrlOption url = new UrlOption();

  @Option(
      names = "--rotate",
      description =
          "Replace the shared token first. Its invites, logins and handles stop working, and so"
              + " do the tokens made under it.")
  private boolean rotate;

  @Override
  public int run(Context context) {
    if (person == null && project != null) {
      throw new UsageException("--project needs --for NAME, the name of the new member.");
    } else if (person != null && rotate) {
      throw new UsageException("--rotate replaces the shared token, and so takes no --for.");
    }
    BrokerHome home = BrokerHome.of(context);
    RelayUrl given = url.given();
    String invite =
        person == null
            ? publish(given, home, context).encode()
            : lineFor(person, given, home, context).encode();
    context.print(Map.of("invite", invite), invite);
    if (rotate) {
      context.note(
          "Earlier invites no longer work, but for those made in this home with --for. Run `rollcall init` with this one on each machine that has none of those.");
    } else if (person != null) {
      context.hint("It works once, within 7 days. They run: rollcall init INVITE");
    }
    return Exit.OK;
  }

  private Line lineFor(String name, @Nullable RelayUrl given, BrokerHome home, Context context) {
    boolean operator = home.own().filter(home::isOwn).isPresent();
    List<Invite> relays = home.home().relays();
    Invite named = relays.stream().filter(way -> way.url().equals(given)).findFirst().orElse(null);
    Invite published = null;
    if (named != null && !home.isOwn(named)) {
      relays = List.of(named);
    } else if (given != null && home.own().isPresent()) {
      // First, since a URL may make the broker ask for its token.
      published = publish(given, home, context);
      relays = List.of(home.own().orElseThrow());
    }

    Line line;
    try (Rollcall client = home.open(context, relays)) {
      client.checkRelays().require();
      if (!operator && home.own().filter(home::isOwn).isPresent()) {
        // The broker was still starting, and this would not have been the operator's invite.
        return lineFor(name, given, home, context);
      }

      line =
          project == null
              ? client.access().invite(name)
              : Projects.of(client).named(project).inviteLine(name, Member.Role.MEMBER);
    }
    Invite way = line.relay();
    if (published == null
        && home.ownInUse().filter(own -> own.url().equals(way.url())).isPresent()) {
      published = publish(null, home, context);
    }
    // The broker's home dials it by other names, and pins other certificates, than strangers do.
    return line.withRelay(
        published != null
            ? new Invite(published.url(), way.token(), published.fingerprint())
            : given == null ? way : way.at(given));
  }

  /** Has this home's broker answer to a URL, and returns the shared invite for it. */
  private Invite publish(@Nullable RelayUrl given, BrokerHome home, Context context) {
    BrokerSecrets secrets = home.secrets();
    RelayUrl dialled =
        given != null
            ? given
            : secrets
                .knownUrl()
                .orElseThrow(
                    () ->
                        new UsageException(
                            "No broker has run in this home. To let someone in at your relay, give --for NAME."));
    boolean wasUnguarded = asksForNoToken(secrets);
    Invite invite = rotate ? secrets.rotate(dialled) : secrets.invite(dialled);
    home.shareAccess();

    if (given == null) {
      context.hint("It leads to " + dialled + ". If they reach the broker otherwise, give --url.");
    }
    if (!dialled.isLoopback() && asksForNoToken(secrets)) {
      context.note("The broker is --open, so whoever reaches that URL can use it.");
    } else if (wasUnguarded && !asksForNoToken(secrets)) {
      context.note(
          "The broker asks for its token from here on. Other homes on this machine need an invite too.");
    }
    return invite;
  }

  private static boolean asksForNoToken(BrokerSecrets secrets) {
    return secrets.ownInvites().stream().anyMatch(own -> own.token() == null);
  }
}
