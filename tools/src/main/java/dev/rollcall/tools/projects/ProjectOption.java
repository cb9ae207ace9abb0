package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Naming;
import dev.rollcall.tools.cli.UsageException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The option of the commands that need no agent. */
final class ProjectOption {
  @Option(
      names = "--project",
      paramLabel = "PROJECT",
      description = "Default: the one that this session has joined, or else your only one.")
  @Nullable String name;

  Board board(Projects projects) {
    return projects.board(name);
  }

  Board board(Projects projects, @Nullable String target) {
    return projects.board(name, target);
  }

  /** For a command that also takes the project as its one argument. */
  static final class OrArgument {
    @Parameters(arity = "0..1", paramLabel = "PROJECT", description = "As --project.")
    private @Nullable String argument;

    @Mixin private ProjectOption option = new ProjectOption();

    /** As a shortcut does. */
    boolean take(List<String> words) {
      argument = words.isEmpty() ? null : words.get(0);
      return words.size() <= 1;
    }

    @Nullable String name() {
      String name = option.name;
      if (argument != null && name != null && !Naming.fold(argument).equals(Naming.fold(name))) {
        throw new UsageException("Name one project, as the argument or with --project.");
      }
      return argument != null ? argument : name;
    }
  }
}
