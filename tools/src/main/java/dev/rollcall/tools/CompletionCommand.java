package dev.rollcall.tools;

import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Dispatcher;
import dev.rollcall.tools.cli.Exit;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    header = "Print a completion script for bash and zsh.",
    footer = "  source <(rollcall completion)")
final class CompletionCommand implements Action {
  @Override
  public int run(Context context) {
    context.print(AutoComplete.bash("rollcall", Dispatcher.parser(Overview.commandLine())));
    return Exit.OK;
  }
}
