package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.tools.cli.Context;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bot",
    header = "Make and revoke members that need no set-up.",
    description =
        "A program with ROLLCALL_BOT_TOKEN set acts as that bot, and finds the broker by itself.",
    subcommands = {BotCommand.Create.class, BotCommand.Revoke.class},
    footer = {
      "  rollcall bot create shop ci",
      "  ROLLCALL_BOT_TOKEN=... rollcall join shop --name builder",
      "  rollcall bot revoke shop ci"
    })
public final class BotCommand {
  abstract static class OnBot extends ProjectAction {
    @Parameters(index = "0", paramLabel = "PROJECT", description = "The project.")
    String project;

    @Parameters(index = "1", paramLabel = "NAME", description = "The bot's name as a member.")
    String name;
  }

  @Command(name = "create", header = "Make a bot, and print its token once.")
  static final class Create extends OnBot {
    @Option(
        names = "--url",
        paramLabel = "URL",
        description = "Where the bot reaches the broker (default: where you do).")
    private @Nullable String url;

    @Override
    void run(Projects projects, Context context) {
      RelayUrl elsewhere = url == null ? null : RelayUrl.parse(url);
      Line token = projects.named(project).createBot(name);
      Invite way = token.relay();
      if (elsewhere != null) {
        token =
            token.withRelay(
                new Invite(elsewhere, way.token(), elsewhere.tls() ? way.fingerprint() : null));
      }
      context.print(Map.of("token", token.encode()), token.encode());
      context.hint(
          "Keep this secret, and give it to the bot as ROLLCALL_BOT_TOKEN. It is not shown again. It leads to "
              + token.relay().url()
              + (token.relay().url().isLoopback()
                  ? ", so it works on this machine alone; see --url."
                  : "."));
    }
  }

  @Command(name = "revoke", header = "End a bot's access at once.")
  static final class Revoke extends OnBot {
    @Override
    void run(Projects projects, Context context) {
      Member revoked = projects.named(project).revokeBot(name);
      context.print(
          revoked,
          "Revoked "
              + revoked.name()
              + ". Its agents are offline, its requests are cancelled, and its claims are back in the pool.");
    }
  }
}
