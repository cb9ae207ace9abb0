package dev.rollcall.tools.identity;

import dev.rollcall.client.Devices;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.FallenPins;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.UrlOption;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "device",
    header = "Be one person on several machines, and lock a lost one out.",
    description =
        "Each device has a key of its own. Peers and projects accept them all, and need do nothing.",
    subcommands = {
      DeviceCommand.Inviting.class,
      DeviceCommand.Listing.class,
      DeviceCommand.Revoke.class,
      DeviceCommand.Recovery.class,
      DeviceCommand.Trust.class
    },
    footer = {
      "  rollcall device invite              on a machine that you have",
      "  rollcall init INVITE --device desk  on the new one",
      "  rollcall device revoke laptop"
    })
public final class DeviceCommand {
  @Command(
      name = "invite",
      header = "Print an invite that adds one device, within 15 minutes.",
      description = "The first also prints a recovery line, if there is none.")
  static final class Inviting extends ClientAction {
    @Mixin private UrlOption url = new UrlOption();

    @Override
    protected void run(Rollcall client, Context context) {
      UnaryOperator<Line> redirect = url.redirect();
      Devices.Invitation made = client.devices().invite();
      Line line = redirect.apply(made.invite());
      String recovery = made.recovery() == null ? null : redirect.apply(made.recovery()).encode();
      context.print(
          Json.object().put("invite", line.encode()).put("recovery", recovery),
          "On the new machine, within 15 minutes, with a name for it:\n  rollcall init "
              + line.encode()
              + " --device NAME"
              + (recovery == null ? "" : "\n\n" + keep(recovery)));
      UrlOption.mentionLoopback(line, context);
    }
  }

  @Command(name = "list", header = "Show your devices, revoked ones too.")
  static final class Listing extends ClientAction {
    @Override
    protected void run(Rollcall client, Context context) {
      List<Devices.Device> devices = client.devices().list();
      context.print(devices, table(devices, client.address().pubkey()));
    }
  }

  @Command(
      name = "revoke",
      header = "Lock a device out, with those that it added.",
      description =
          "It ends their tokens, unused invites and open requests, and replaces the keys that they knew.")
  static final class Revoke extends ClientAction {
    @Parameters(paramLabel = "NAME|KEY", description = "As `rollcall device list` shows it.")
    private String device;

    @Option(
        names = "--keep",
        paramLabel = "NAME",
        description = "A device that it added, and that stays. May be repeated.")
    private List<String> keep = new ArrayList<>();

    @Override
    protected void run(Rollcall client, Context context) {
      Devices.Revocation done = client.devices().revoke(device, keep);
      List<String> names = done.fallen().stream().map(Devices.Device::name).toList();
      context.print(
          done.fallen(),
          names.isEmpty()
              ? device + " was revoked already."
              : "Revoked " + String.join(", ", names) + ".");
      if (!done.added().isEmpty()) {
        context.note(
            "These were added or last changed there, and stay. Remove any that you do not know:\n  "
                + String.join("\n  ", done.added()));
      }
      FallenPins.mention(done.pins(), context);
      if (!names.isEmpty()) {
        context.hint(
            "Any open request that was posted there is cancelled. See `rollcall requests --state cancelled`.");
      }
      done.problems()
          .forEach(
              (where, problem) ->
                  context.note(
                      "Not finished for "
                          + where
                          + ": "
                          + problem.getMessage()
                          + " Run this again when that is mended."));
    }
  }

  @Command(
      name = "recovery",
      header = "Print a recovery line, which works after every device is lost.",
      description =
          "Only a lone device with no such line may make one, or whoever gives the old one on stdin. The old one then stops working.",
      footer = {"  rollcall device recovery", "  rollcall device recovery < old-line.txt"})
  static final class Recovery extends ClientAction {
    @Mixin private UrlOption url = new UrlOption();

    @Override
    protected void run(Rollcall client, Context context) throws IOException {
      UnaryOperator<Line> redirect = url.redirect();
      Line line = redirect.apply(make(client.devices(), context));
      context.print(Map.of("invite", line.encode()), keep(line.encode()));
      UrlOption.mentionLoopback(line, context);
    }

    /** Stdin is read only if the old line is needed, so that nothing waits for it otherwise. */
    private static Line make(Devices devices, Context context) throws IOException {
      try {
        return devices.recovery(null);
      } catch (RollcallException refusal) {
        if (refusal.code() != ErrorCode.NOT_ALLOWED || context.home().isBot()) {
          throw refusal;
        }
        context.hint("Reading your present recovery line from stdin.");
        String old = InitCommand.readUntil(context, Line::parse);
        if (old.isBlank()) {
          throw refusal;
        }
        return devices.recovery(Line.parse(old));
      }
    }
  }

  @Command(
      name = "trust",
      header = "Accept the relay's history of someone's devices.",
      description =
          "For CHAIN_CHANGED, once you know why the history differs. It never brings back a device that this home saw revoked.")
  static final class Trust extends ClientAction {
    @Parameters(
        arity = "0..1",
        paramLabel = "PEER",
        description = "A peer's name or key (default: yourself).")
    private String peer = Peers.SELF;

    @Override
    protected void run(Rollcall client, Context context) {
      List<Devices.Device> devices = client.devices().trust(peer);
      context.print(
          devices,
          devices.isEmpty()
              ? peer + " has one device, and no history to trust."
              : table(devices, client.address().pubkey()));
    }
  }

  static String keep(String recovery) {
    return "Keep this recovery line offline. No home stores it, and whoever has it can become you:\n  "
        + recovery;
  }

  private static String table(List<Devices.Device> devices, Pubkey own) {
    Table table = new Table("NAME", "KEY", "STATE");
    devices.forEach(
        one ->
            table.row(
                one.name(),
                one.key(),
                one.revoked() ? "revoked" : one.key().equals(own) ? "this one" : "active"));
    return table.toString();
  }
}
