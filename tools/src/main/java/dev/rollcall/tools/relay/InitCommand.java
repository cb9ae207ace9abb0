package dev.rollcall.tools.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    header = "Join a relay on another machine, with its invite.",
    description =
        "The relay is tried first, and stored only if it answers. Run it again for further"
            + " relays. An invite is a secret: on stdin it stays out of the shell's history.",
    footer = {
      "  rollcall init --name alice rollcall1_eyJ1cmwi...",
      "  ssh relay rollcall invite --url https://relay.example:7655 | rollcall init",
      "  rollcall init --forget https://relay.example:7655"
    })
public final class InitCommand implements Action {
  private static final int INPUT_BYTES = 8192;

  @Parameters(
      arity = "0..1",
      paramLabel = "INVITE",
      description = "From `rollcall invite`, or the URL of an open relay (default: stdin).")
  private @Nullable String given;

  @Option(names = "--name", paramLabel = "NAME", description = "The name that others see.")
  private @Nullable String name;

  @Option(names = "--forget", paramLabel = "URL", description = "Stop using a stored relay.")
  private @Nullable String forget;

  @Override
  public int run(Context context) throws IOException {
    if (forget == null) {
      join(given == null || given.equals("-") ? read(context) : parse(given), context);
    } else if (given == null && name == null) {
      leave(RelayUrl.parse(forget), context);
    } else {
      throw new UsageException("--forget takes no invite and no name.");
    }
    return Exit.OK;
  }

  /**
   * Stops at the line that completes the invite, since someone who pastes it sends no end of input.
   */
  private static Invite read(Context context) throws IOException {
    context.hint("Reading the invite from stdin.");
    ByteArrayOutputStream input = new ByteArrayOutputStream();
    for (int next = context.in().read();
        next >= 0 && input.size() < INPUT_BYTES;
        next = context.in().read()) {
      input.write(next);
      if (next == '\n' && isComplete(input.toString(UTF_8))) {
        break;
      }
    }
    return parse(input.toString(UTF_8));
  }

  private static boolean isComplete(String text) {
    try {
      parse(text);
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
