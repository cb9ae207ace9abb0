package dev.rollcall.tools.projects;

import dev.rollcall.client.Attachments.Fetched;
import dev.rollcall.client.Attachments.Wanted;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.tools.cli.Context;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fetch",
    header = "Write out the files attached to a message, a broadcast or a request.",
    description =
        "It checks them, overwrites nothing, and prints their paths. A request's result's files come too.",
    footer = {"  rollcall fetch 3f9a61c2", "  rollcall fetch 3f9a61c2 --to logs"})
public final class FetchCommand extends ProjectAction {
  @Parameters(paramLabel = "ID", description = "An id, or its first digits.")
  private String id;

  @Option(
      names = "--to",
      paramLabel = "DIR",
      description = "Default: a new folder outside any repository.")
  private @Nullable Path to;

  @Mixin private ProjectOption project = new ProjectOption();

  @Override
  void run(Projects projects, Context context) {
    List<Fetched> files =
        projects.fetch(
            Wanted.of(id).into(to == null ? null : context.cwd().resolve(to)), project.name);
    context.printList(
        files.stream()
            .map(file -> new Listed(file.name(), file.size(), file.path().toString()))
            .toList(),
        files.stream().map(file -> file.path().toString()).collect(Collectors.joining("\n")),
        "Nothing is attached to " + id + ".");
  }

  private record Listed(String name, long size, String path) {}
}
