package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Board;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Naming;
import dev.rollcall.tools.cli.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of the commands that need no agent. */
public final class ProjectOption {
  @Option(
      names = "--project",
      paramLabel = "PROJECT",
      description = "Default: the one that this session has joined, or else your only one.")
  @Nullable String name;

  public Board board(Projects projects) {
    return projects.board(name);
  }

  public Board board(Projects projects, @Nullable String target) {
    return projects.board(name, target);
  }

  /** For a command that also takes the project as an argument. */
  @Nullable String or(@Nullable String argument) {
    if (argument != null && name != null && !Naming.fold(argument).equals(Naming.fold(name))) {
      throw new UsageException("Name one project, as the argument or with --project.");
    }
    return argument != null ? argument : name;
  }
}
