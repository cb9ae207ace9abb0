package dev.rollcall.tools.projects;

import dev.rollcall.client.projects.Agent;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Joined;
import dev.rollcall.protocol.projects.Joining;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Shortcut;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "join",
    header = "Take a name in a project.",
    description = {
      "Later commands with the same --as act as that agent. Joining again brings back its card and waiting mail, and replaces any other session that has the name.",
      "",
      "To get in by access to the project's repository, put your token for its code host in ROLLCALL_REPO_TOKEN."
    },
    footer = {
      "  rollcall join shop --name reviewer --cap review --card 'Reviews Java'",
      "  rollcall join --name api     # in a checkout of the project's repository"
    })
public final class JoinCommand extends ProjectAction {
  private static final int CLAIMS_SHOWN = 50;

  @Parameters(
      arity = "0..1",
      paramLabel = "PROJECT",
      description = "Default: the project of this checkout's git remote.")
  private @Nullable String project;

  @Option(
      names = "--name",
      required = true,
      paramLabel = "AGENT",
      description = "The agent's name.")
  private String name;

  @Option(
      names = "--cap",
      paramLabel = "NAME",
      description = "A capability, for requests to cap:NAME. May be repeated.")
  private @Nullable List<String> caps;

  @Option(
      names = "--card",
      paramLabel = "TEXT",
      description = "What it does, for other members to read.")
  private @Nullable String card;

  @Option(
      names = "--managed",
      description = "Let the project's swarm controller nudge and retire it.")
  private boolean managed;

  @Override
  void run(Projects projects, Context context) {
    Joining joining =
        new Joining(name, caps, card, managed, context.variable("ROLLCALL_REPO_TOKEN"));
    Optional<Joined> before = projects.agent().joined();
    Agent agent =
        project != null
            ? projects.join(project, joining)
            : projects.join(() -> Remotes.of(context.cwd(), context.env()), joining);
    Joined joined = agent.joined().orElseThrow();
    context.print(
        Map.of(
            "project",
            joined.project(),
            "name",
            joined.name(),
            "handle",
            joined.handle(),
            "address",
            joined.address()),
        "Joined as "
            + joined
            + ", in the session "
            + context.sessionOrShared()
            + ". `rollcall wait` blocks until there is mail or a request.");
    before
        .filter(former -> !former.address().equals(joined.address()))
        .ifPresent(
            former ->
                context.note(
                    "This session is no longer "
                        + former
                        + ". To be both, give each its own --as."));
    context.afterwards(
        () ->
            agent
                .board()
                .broadcasts()
                .pins()
                .forEach(pin -> context.note(BroadcastText.line(pin, context))));
    context.afterwards(() -> showClaims(agent, context));
    context.afterwards(() -> context.hint(kindOf(projects.named(joined.project()).info())));
    context.afterwards(
        () -> ProjectCommand.reportChangedKeys(projects.named(joined.project()), context));
  }

  /**
   * Whoever was invited by key trusts the first log that they see, and can check it only by this.
   */
  private static String kindOf(ProjectInfo project) {
    return project.sealed()
        ? project.name() + " is sealed. Its founder's key is " + project.founder() + "."
        : project.name() + " is readable: its broker reads its texts, and says who is a member.";
  }

  private static void showClaims(Agent agent, Context context) {
    agent
        .claims(CLAIMS_SHOWN)
        .forEach(
            request ->
                context.note(
                    "You hold " + Text.shortId(request.id()) + ": " + RequestText.title(request)));
  }

  @Command(
      name = "leave",
      header = "Take this session's agent offline.",
      description = "Its name, card, claims and waiting mail are kept for when it joins again.",
      footer = "  rollcall leave --as api")
  public static final class Leave extends ProjectAction implements Shortcut {
    @Override
    void run(Projects projects, Context context) {
      Optional<Joined> joined = projects.agent().joined();
      projects.agent().leave();
      joined.ifPresent(
          it ->
              context.print(Map.of("project", it.project(), "name", it.name()), it + " has left."));
    }
  }
}
