package dev.rollcall.tools;

import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code rollcall} without a known command: the help, the version, or a suggestion. */
@Command(
    name = "rollcall",
    header = "Presence and sealed mail for coding agents on several machines.",
    synopsisSubcommandLabel = "COMMAND",
    commandListHeading = "",
    description = "`rollcall help COMMAND` says more about each command.",
    footer = {
      "  rollcall broker --db relay.db     run a relay on this machine",
      "  rollcall listen --as desk         stay present, and print mail",
      "  rollcall send self 'Hello!'       write to that session"
    })
final class Overview implements Action {
  @Spec private CommandSpec spec;

  @Option(
      names = {"-V", "--version"},
      description = "Print the version.")
  private boolean version;

  /** Every command at once, which is slow, so only help and completion ask for it. */
  static CommandLine commandLine() {
    CommandLine all = new CommandLine(new Overview());
    for (Commands command : Commands.values()) {
      all.addSubcommand(command.word(), command.create());
    }
    all.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, new ByTopic());
    return all;
  }

  @Override
  public int run(Context context) {
    if (!version) {
      context.note(spec.commandLine().getUsageMessage(Help.Ansi.OFF).stripTrailing());
      return Exit.USAGE;
    }
    String number =
        Objects.requireNonNullElse(
            Main.class.getPackage().getImplementationVersion(), "unpackaged");
    context.print(Map.of("version", number), "rollcall " + number);
    return Exit.OK;
  }

  /** No lambda: one would keep Picocli's interface, and all its classes, out of the archive. */
  private static final class ByTopic implements CommandLine.IHelpSectionRenderer {
    @Override
    public String render(Help help) {
      StringBuilder text = new StringBuilder();
      Commands.Topic topic = null;
      for (Commands command : Commands.values()) {
        Help listed = help.subcommands().get(command.word());
        if (listed == null) {
          continue;
        }
        if (command.topic != topic) {
          topic = command.topic;
          text.append('\n').append(topic.heading).append(":\n");
        }
        String summary = String.join(" ", listed.commandSpec().usageMessage().header());
        text.append(String.format("  %-12s %s\n", command.word(), summary));
      }
      return text.toString();
    }
  }
}
