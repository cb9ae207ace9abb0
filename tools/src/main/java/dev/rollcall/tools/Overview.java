package dev.rollcall.tools;

import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.system.PackageLauncher;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.Help.TextTable;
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
      "  rollcall install                           set up this machine's agent hosts",
      "  rollcall project create shop               make a project",
      "  rollcall invite --for bob --project shop   let a teammate in",
      "  rollcall doctor                            find out what is wrong"
    })
final class Overview implements Action {
  private static final List<Commands> DAILY =
      List.of(
          Commands.DISCOVER,
          Commands.SEND,
          Commands.INBOX,
          Commands.ASK,
          Commands.JOIN,
          Commands.BOARD,
          Commands.REQUEST,
          Commands.CLAIM,
          Commands.COMPLETE,
          Commands.WAIT,
          Commands.ATTENTION,
          Commands.ANSWER);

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
    String number = PackageLauncher.version();
    context.print(Map.of("version", number), "rollcall " + number);
    return Exit.OK;
  }

  /** No lambda: one would keep Picocli's interface, and all its classes, out of the archive. */
  private static final class ByTopic implements CommandLine.IHelpSectionRenderer {
    @Override
    public String render(Help help) {
      StringBuilder text = new StringBuilder("\nEvery day:\n");
      for (Commands command : DAILY) {
        Help listed = Objects.requireNonNull(help.subcommands().get(command.word()));
        String summary = String.join(" ", listed.commandSpec().usageMessage().header());
        text.append(String.format("  %-11s %s\n", command.word(), summary));
      }
      TextTable others = TextTable.forColumnWidths(help.colorScheme(), 23, 57);
      others.indentWrappedLines = 0;
      for (Commands.Topic topic : Commands.Topic.values()) {
        StringJoiner words = new StringJoiner(", ");
        for (Commands command : Commands.values()) {
          if (command.topic == topic && !DAILY.contains(command)) {
            words.add(command.word());
          }
        }
        others.addRowValues("  " + topic.heading + ":", words.toString());
      }
      return text + "\nOther commands:\n" + others;
    }
  }
}
