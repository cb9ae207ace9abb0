package dev.rollcall.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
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
  /** Takes a person's line. It may be for a project, which this layer knows nothing of. */
  @FunctionalInterface
  public interface MemberLines {
    void use(Line line, @Nullable String name, Context context);
  }

  private static final int INPUT_BYTES = 8192;

  private final MemberLines members;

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
      description = "What to call this machine, with a device's line or a recovery line.")
  private @Nullable String device;

  @Option(names = "--forget", paramLabel = "URL", description = "Stop using a stored relay.")
  private @Nullable String forget;

  public InitCommand(MemberLines members) {
    this.members = members;
  }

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
              ? "This line would make this machine a device of whoever made it, who could then act as you. If you made it yourself, add --device NAME."
              : "--device needs a line from `rollcall device invite`, or a recovery line.");
    } else if (line == null) {
      join(parse(text), context);
    } else if (device != null) {
      DeviceCommand.link(line, device, name, context);
    } else if (line.purpose() == Line.Purpose.MEMBER) {
      members.use(line, name, context);
    } else {
      throw ErrorCode.BAD_INVITE.because(
          "This line is for a " + line.purpose() + ". A bot's goes in ROLLCALL_BOT_TOKEN.");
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

  private void join(Invite invite, Context context) {
    try (Rollcall client = context.client().relay(invite).open()) {
      client.checkRelays().require();
      Home home = client.home();
      if (name != null) {
        home.rename(name);
      }
      home.addRelay(invite);
      context.print(
          Json.object().put("url", invite.url().toString()).put("pubkey", home.pubkey().toString()),
          "Joined "
              + invite.url()
              + " as "
              + home.name()
              + ". `rollcall discover` shows who is here.");
      if (home.relays().stream().noneMatch(relay -> relay.url().equals(invite.url()))) {
        context.note("ROLLCALL_URL names other relays. Unset it to use this one.");
      }
    }
  }

  private static void leave(RelayUrl url, Context context) {
    if (!context.home().removeRelay(url)) {
      throw ErrorCode.BAD_URL.because("This home has not joined " + url + ".");
    }
    context.print(Map.of("url", url.toString()), "Forgot " + url + ".");
  }
}
