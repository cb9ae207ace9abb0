package dev.rollcall.tools.relay;

import dev.rollcall.client.Devices;
import dev.rollcall.client.Home;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "device",
    header = "Be one person on several machines, and lock a lost one out.",
    description =
        "Each machine has a key of its own. Peers and projects accept them all, and need do nothing.",
    subcommands = {
      DeviceCommand.Inviting.class,
      DeviceCommand.Listing.class,
      DeviceCommand.Revoke.class,
      DeviceCommand.Recovery.class,
      DeviceCommand.Trust.class
    },
    footer = {
      "  rollcall device invite              on a machine that you have",
      "  rollcall init LINE --device desk    on the new one",
      "  rollcall device revoke laptop"
    })
public final class DeviceCommand {
  private static final String URL =
      "The relay as the other machine reaches it (default: as this one does).";

  @Command(
      name = "invite",
      header = "Print a line that adds one machine, within 15 minutes.",
      description = "The first also prints a recovery line, if there is none.")
  static final class Inviting implements Action {
    @Option(names = "--url", paramLabel = "URL", description = URL)
    private @Nullable String url;

    @Override
    public int run(Context context) {
      UnaryOperator<Line> dialling = dialling(url, context);
      try (Rollcall client = context.client().open()) {
        Devices.Invitation made = client.devices().invite();
        Line line = dialling.apply(made.invite());
        String recovery = made.recovery() == null ? null : dialling.apply(made.recovery()).encode();
        context.print(
            Json.object().put("invite", line.encode()).put("recovery", recovery),
            "On the new machine, within 15 minutes, with a name for it:\n  rollcall init "
                + line.encode()
                + " --device NAME"
                + (recovery == null ? "" : "\n\n" + keep(recovery)));
        mentionLoopback(line, context);
        return Exit.OK;
      }
    }
  }

  @Command(name = "list", header = "Show your devices, revoked ones too.")
  static final class Listing implements Action {
    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
        List<Devices.Device> devices = client.devices().list();
        context.print(devices, table(devices, client.address().pubkey()));
        return Exit.OK;
      }
    }
  }

  @Command(
      name = "revoke",
      header = "Lock a device out, with those that it added.",
      description =
          "It ends their tokens, unused invites and open requests, and replaces the keys that they knew.")
  static final class Revoke implements Action {
    @Parameters(paramLabel = "NAME|KEY", description = "As `rollcall device list` shows it.")
    private String device;

    @Option(
        names = "--keep",
        paramLabel = "NAME",
        description = "A device that it added, and that stays. Repeat it for several.")
    private List<String> keep = new ArrayList<>();

    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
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
        done.problems()
            .forEach(
                (where, problem) ->
                    context.note(
                        "Not finished for "
                            + where
                            + ": "
                            + problem.getMessage()
                            + " Run this again when that is mended."));
        return Exit.OK;
      }
    }
  }

  @Command(
      name = "recovery",
      header = "Print a line that works after every device is lost.",
      description =
          "Only a lone device with no such line may make one, or whoever gives the old one on stdin. The old one then stops working.",
      footer = {"  rollcall device recovery", "  rollcall device recovery < old-line.txt"})
  static final class Recovery implements Action {
    @Option(names = "--url", paramLabel = "URL", description = URL)
    private @Nullable String url;

    @Override
    public int run(Context context) throws IOException {
      UnaryOperator<Line> dialling = dialling(url, context);
      try (Rollcall client = context.client().open()) {
        Line line = dialling.apply(make(client.devices(), context));
        context.print(Map.of("invite", line.encode()), keep(line.encode()));
        mentionLoopback(line, context);
        return Exit.OK;
      }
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
  static final class Trust implements Action {
    @Parameters(
        arity = "0..1",
        paramLabel = "PEER",
        description = "A peer's name or key (default: yourself).")
    private String peer = Peers.SELF;

    @Override
    public int run(Context context) {
      try (Rollcall client = context.client().open()) {
        List<Devices.Device> devices = client.devices().trust(peer);
        context.print(
            devices,
            devices.isEmpty()
                ? peer + " has one device, and no history to trust."
                : table(devices, client.address().pubkey()));
        return Exit.OK;
      }
    }
  }

  /** What {@code init} does with a device's line or a recovery line. */
  static void link(Line line, String device, @Nullable String name, Context context) {
    try (Rollcall client = context.client().open()) {
      Devices.Link link = client.devices().link(line, device);
      Home home = client.home();
      String recovery = link.recovery() == null ? null : link.recovery().encode();
      context.print(
          Json.object()
              .put("url", line.relay().url().toString())
              .put("pubkey", home.pubkey().toString())
              .put("identity", link.identity().toString())
              .put("recovery", recovery),
          "This machine is now "
              + home.name()
              + "'s device "
              + device
              + "."
              + (recovery == null
                  ? " `rollcall device list` shows the others."
                  : " Lock the lost ones out with `rollcall device revoke`.\n\nThat line is spent. "
                      + keep(recovery)));
      link.problems()
          .forEach(
              (what, problem) ->
                  context.note(what + " has not come along: " + problem.getMessage()));
      if (name != null) {
        home.rename(name);
      }
    }
  }

  private static String keep(String recovery) {
    return "Keep this recovery line offline. No home stores it, and whoever has it can become you:\n  "
        + recovery;
  }

  /** The URL is checked first, since a recovery line that is made must be printed. */
  private static UnaryOperator<Line> dialling(@Nullable String url, Context context) {
    if (url == null) {
      return line -> line;
    }
    RelayUrl parsed = RelayUrl.parse(url);
    String fingerprint = parsed.tls() ? context.home().relays().get(0).fingerprint() : null;
    return line -> line.withRelay(new Invite(parsed, line.relay().token(), fingerprint));
  }

  private static void mentionLoopback(Line line, Context context) {
    if (line.relay().url().isLoopback()) {
      context.hint(
          "The line names "
              + line.relay().url()
              + ", which another machine reaches only through a tunnel. --url gives another.");
    }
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
