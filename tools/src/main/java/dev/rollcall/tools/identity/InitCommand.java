package dev.rollcall.tools.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Devices;
import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    header = "Join a relay with its invite, or become one more of your devices.",
    description =
        "The relay is tried first, and stored only if it answers. Run it again for further"
            + " relays. An invite is a secret: on stdin it stays out of the shell's history.",
    footer = {
      "  rollcall init --name alice rollcall1_eyJ1cmwi...",
      "  ssh relay rollcall invite --url https://relay.example:7655 | rollcall init",
      "  rollcall init rollcall2_eyJ1cmwi... --device desk",
      "  rollcall init --forget https://relay.example:7655"
    })
public final class InitCommand implements Action {
  private static final int INPUT_BYTES = 8192;

  @Parameters(
      arity = "0..1",
      paramLabel = "INVITE",
      description =
          "From `rollcall invite` or `rollcall device invite`, or the URL of an open relay (default: stdin).")
  private @Nullable String given;

  @Option(names = "--name", paramLabel = "NAME", description = "The name that others see.")
  private @Nullable String name;

  @Option(
      names = "--device",
      paramLabel = "NAME",
      description = "What to call this device, with a device's invite or a recovery line.")
  private @Nullable String device;

  @Option(names = "--forget", paramLabel = "URL", description = "Stop using a stored relay.")
  private @Nullable String forget;

  @Override
  public int run(Context context) throws IOException {
    if (forget == null) {
      use(given == null || given.equals("-") ? read(context) : given, context);
    } else if (given == null && name == null && device == null) {
      leave(RelayUrl.parse(forget), context);
    } else {
      throw new UsageException("--forget takes no invite and no name.");
    }
    return Exit.OK;
  }

  private void use(String text, Context context) {
    Line line = Line.isLine(text) ? Line.parse(text) : null;
    boolean forDevice =
        line != null
            && (line.purpose() == Line.Purpose.DEVICE || line.purpose() == Line.Purpose.RECOVERY);
    if (forDevice != (device != null)) {
      // Or someone could pass it off as a team's invite, and read all that this home does.
      throw ErrorCode.BAD_INVITE.because(
          forDevice
              ? "This invite would make this machine a device of whoever made it, who could then act as you. If you made it yourself, add --device NAME."
              : "--device needs an invite from `rollcall device invite`, or a recovery line.");
    } else if (line == null) {
      join(parse(text), null, context);
    } else if (device != null) {
      link(line, device, context);
    } else if (line.purpose() == Line.Purpose.MEMBER) {
      join(line.relay(), line, context);
    } else {
      throw ErrorCode.BAD_INVITE.because("This is a bot token. Put it in ROLLCALL_BOT_TOKEN.");
    }
  }

  private static String read(Context context) throws IOException {
    context.hint("Reading the invite from stdin.");
    return readUntil(
        context,
        text -> {
          if (Line.isLine(text)) {
            Line.parse(text);
          } else {
            parse(text);
          }
        });
  }

  /**
   * Stops at the line that satisfies the parser, since someone who pastes sends no end of input.
   */
  static String readUntil(Context context, Consumer<String> parser) throws IOException {
    ByteArrayOutputStream input = new ByteArrayOutputStream();
    for (int next = context.in().read();
        next >= 0 && input.size() < INPUT_BYTES;
        next = context.in().read()) {
      input.write(next);
      if (next == '\n' && isComplete(input.toString(UTF_8), parser)) {
        break;
      }
    }
    return input.toString(UTF_8);
  }

  private static boolean isComplete(String text, Consumer<String> parser) {
    try {
      parser.accept(text);
      return true;
    } catch (RollcallException notYet) {
      return false;
    }
  }

  private static Invite parse(String text) {
    String line = text.replace("\uFEFF", "").strip();
    return line.toLowerCase(Locale.ROOT).startsWith("http")
        ? Invite.to(RelayUrl.parse(line))
        : Invite.parse(line);
  }

  /**
   * It can be run again after a crash, since a token binds to the home's key.
   *
   * @param personal what {@code invite --for} printed, or null for the relay's shared invite
   */
  private void join(Invite relay, @Nullable Line personal, Context context) {
    ProjectInfo project = null;
    try (Rollcall client = context.client().relay(relay).open()) {
      if (personal != null && name != null) {
        ProjectNames.member(name);
      }
      client.checkRelays().require();
      if (personal != null && personal.project() != null) {
        project = Projects.of(client).accept(personal);
      }
    }
    Home home = context.home();
    if (name != null) {
      home.rename(name);
    } else if (personal != null) {
      home.nameIfUnnamed(personal.name());
    }
    // Leaving the project ends the invite's token, which must not cost a home the one that it had.
    if (project == null || !isLetIn(relay.url(), context)) {
      home.addRelay(relay);
    }
    reportJoined(relay.url(), project, context);
  }

  private static boolean isLetIn(RelayUrl url, Context context) {
    if (context.home().relays().stream()
        .noneMatch(relay -> relay.url().equals(url) && relay.token() != null)) {
      return false;
    }
    try (Rollcall client = context.client().relay(url.toString()).open()) {
      return !client.checkRelays().answered().isEmpty();
    }
  }

  private static void reportJoined(RelayUrl url, @Nullable ProjectInfo project, Context context) {
    Home home = context.home();
    ObjectNode result =
        Json.object().put("url", url.toString()).put("pubkey", home.pubkey().toString());
    String next = "`rollcall discover` shows who is here.";
    if (project != null) {
      result.put("project", project.name()).put("member", project.member());
      next =
          "You are %s in %s. Start working with: rollcall join %2$s --name AGENT"
              .formatted(project.member(), project.name());
    }
    context.print(result, "Joined " + url + " as " + home.name() + ". " + next);
    if (home.relays().stream().noneMatch(relay -> relay.url().equals(url))) {
      context.note("ROLLCALL_URL names other relays. Unset it to use this one.");
    }
  }

  /** Makes this home one more device of the identity that made the invite or recovery line. */
  private void link(Line line, String device, Context context) {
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
                      + DeviceCommand.keep(recovery)));
      link.problems()
          .forEach(
              (what, problem) ->
                  context.note(what + " has not come along: " + problem.getMessage()));
      if (name != null) {
        home.rename(name);
      }
    }
  }

  private static void leave(RelayUrl url, Context context) {
    if (!context.home().removeRelay(url)) {
      throw ErrorCode.BAD_URL.because(
          "This home has not joined " + url + ". `rollcall doctor` lists its relays.");
    }
    context.print(Map.of("url", url.toString()), "Forgot " + url + ".");
  }
}
