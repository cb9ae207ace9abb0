package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.identity.Line;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.FallenPins;
import dev.rollcall.tools.cli.UrlOption;
import java.util.Map;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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
    @Mixin private UrlOption url = new UrlOption();

    @Override
    void run(Projects projects, Context context) {
      UnaryOperator<Line> redirect = url.redirect();
      Line token = redirect.apply(projects.named(project).createBot(name));
      context.print(Map.of("token", token.encode()), token.encode());
      context.hint(
          "Keep this secret, and give it to the bot as ROLLCALL_BOT_TOKEN. It is not shown again.");
      UrlOption.mentionLoopback(token, context);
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
      context.afterwards(
          () ->
              FallenPins.mention(
                  projects.named(project).board().broadcasts().fallenPins(), context));
    }
  }
}
