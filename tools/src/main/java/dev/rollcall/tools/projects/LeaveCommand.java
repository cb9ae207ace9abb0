package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;

@Command(
    name = "leave",
    header = "Take this session's agent offline.",
    description = "Its name, card, claims and waiting mail are kept for when it joins again.",
    footer = "  rollcall leave --as api")
public final class LeaveCommand extends ProjectAction implements Shortcut {
  @Override
  void run(Projects projects, Context context) {
    Optional<Joined> joined = projects.agent().joined();
    projects.agent().leave();
    joined.ifPresent(
        it -> context.print(Map.of("project", it.project(), "name", it.name()), it + " has left."));
  }
}
