package dev.rollcall.tools.broker;

import dev.rollcall.broker.BrokerSecrets;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints the line that lets another machine use this home's broker. */
@Command(
    name = "invite",
    header = "Make an invite to the broker that runs from this home.",
    description =
        "The invite holds the URL, the access token and a generated certificate's fingerprint. Pass it on as you would a password.",
    footer = {
      "  rollcall invite --url https://relay.example:7655",
      "  rollcall invite --url https://relay.example:7655 | ssh laptop rollcall init",
      "  rollcall invite --url https://relay.example:7655 --rotate"
    })
public final class InviteCommand implements Action {
  @Option(
      names = "--url",
      paramLabel = "URL",
      required = true,
      description = "The broker's URL, as the other machine will dial it.")
  private String url;

  @Option(
      names = "--rotate",
      description = "Replace the access token first. Every earlier invite and login stops working.")
  private boolean rotate;

  @Override
  public int run(Context context) {
    BrokerHome home = BrokerHome.of(context);
    BrokerSecrets secrets = home.secrets();
    RelayUrl dialled = RelayUrl.parse(url);
    boolean wasUnguarded = asksForNoToken(secrets);
    String invite = (rotate ? secrets.rotate(dialled) : secrets.invite(dialled)).encode();
    home.shareAccess();
    context.print(Map.of("invite", invite), invite);
    if (rotate) {
      context.note(
          "Earlier invites no longer work. Run `rollcall init` with this one on each machine.");
    }
    if (!dialled.isLoopback() && asksForNoToken(secrets)) {
      context.note("The broker is --open, so whoever reaches that URL can use it.");
    } else if (wasUnguarded && !asksForNoToken(secrets)) {
      context.note(
          "The broker asks for its token from here on. Other homes on this machine need an invite too.");
    }
    return Exit.OK;
  }

  private static boolean asksForNoToken(BrokerSecrets secrets) {
    return secrets.ownInvites().stream().anyMatch(own -> own.token() == null);
  }
}
