package dev.rollcall.tools.relay;

import dev.rollcall.client.Home;
import dev.rollcall.client.Rollcall;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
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
      "  rollcall init rollcall1_eyJ1cmwi...",
      "  ssh relay rollcall invite --url https://relay.example:7655 | rollcall init",
      "  rollcall init --forget https://relay.example:7655"
    })
public final class InitCommand implements Action {
  @Parameters(
      arity = "0..1",
      paramLabel = "INVITE",
      description = "From `rollcall invite`, or the URL of an open relay (default: stdin).")
  private @Nullable String given;

  @Option(names = "--forget", paramLabel = "URL", description = "Stop using a stored relay.")
  private @Nullable String forget;

  @Override
  public int run(Context context) throws IOException {
    if (forget == null) {
      join(context.textOrInput(given).strip(), context);
    } else if (given == null) {
      leave(RelayUrl.parse(forget), context);
    } else {
      throw new UsageException("Give an invite or --forget, not both.");
    }
    return Exit.OK;
  }

  private static void join(String text, Context context) {
    Invite invite = text.startsWith("http") ? Invite.to(RelayUrl.parse(text)) : Invite.parse(text);
    try (Rollcall client = context.client().relay(invite).open()) {
      client.checkRelays().require();
      Home home = client.home();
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
