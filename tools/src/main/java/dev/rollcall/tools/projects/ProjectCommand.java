package dev.rollcall.tools.projects;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.projects.Project;
import dev.rollcall.client.projects.Projects;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Grant;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.AccessLevel;
import dev.rollcall.protocol.projects.Member;
import dev.rollcall.protocol.projects.ProjectInfo;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.projects.Repository;
import dev.rollcall.tools.broker.BrokerHome;
import dev.rollcall.tools.cli.ClientAction;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.FallenPins;
import dev.rollcall.tools.cli.Table;
import dev.rollcall.tools.cli.Terminal;
import dev.rollcall.tools.cli.UsageException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "project",
    header = "Make a project, and say who is in it.",
    description =
        "A project lives on one broker, and has members, named agents, a pool of requests and a log.",
    subcommands = {
      ProjectCommand.Create.class,
      ProjectCommand.ListOwn.class,
      ProjectCommand.Members.class,
      ProjectCommand.Invite.class,
      ProjectCommand.Remove.class,
      ProjectCommand.Trust.class,
      ProjectCommand.Seal.class,
      ProjectCommand.Release.class,
      ProjectCommand.Repo.class,
      ProjectCommand.Delete.class
    },
    footer = {
      "  rollcall project create shop",
      "  rollcall project invite shop bob         # a peer",
      "  rollcall project invite shop carol KEY   # anyone else",
      "  rollcall project create shop --repo https://github.com/acme/shop"
    })
public final class ProjectCommand {
  abstract static class OnProject extends ProjectAction {
    @Parameters(index = "0", paramLabel = "NAME", description = "The project.")
    String name;
  }

  abstract static class OnMember extends OnProject {
    @Parameters(index = "1", paramLabel = "MEMBER", description = "Their name in it.")
    String member;
  }

  @Command(
      name = "create",
      header = "Make a project, with yourself as its admin.",
      description =
          "It is sealed, unless it has --readable or --repo: its broker can neither read it nor add a member.")
  static final class Create extends OnProject {
    @Option(
        names = "--repo",
        paramLabel = "URL",
        description = "Admit whoever has access to this GitHub or GitLab repository.")
    private @Nullable String repo;

    @Option(
        names = "--min-access",
        paramLabel = "LEVEL",
        description = "read, triage, write (the default), maintain or admin.")
    private @Nullable String level;

    @Option(
        names = "--readable",
        description = "Leave text plain and members to the broker, for programs that speak HTTP.")
    private boolean readable;

    @Override
    void run(Projects projects, Context context) {
      if (level != null && repo == null) {
        throw new UsageException("--min-access needs --repo.");
      }
      ProjectInfo made =
          readable && repo == null
              ? projects.createReadable(name)
              : projects.create(
                  name,
                  repo == null ? null : Repository.parse(repo),
                  level == null ? null : AccessLevel.parse(level),
                  context.variable("ROLLCALL_REPO_TOKEN"));
      context.print(
          made,
          "Made %1$s, with you as its admin. It is %2$s.\nJoin it: rollcall join %1$s --name AGENT\nLet others in: rollcall invite --for NAME --project %1$s"
              .formatted(made.name(), kindOf(made)));
      mentionIfUnproved(made, context);
    }
  }

  @Command(
      name = "repo",
      header = "Name a project's repository, or prove your access to it.",
      description =
          "For admins. Put your token for the code host in ROLLCALL_REPO_TOKEN; the broker does not keep it.")
  static final class Repo extends OnProject {
    @Parameters(index = "1", paramLabel = "URL", description = "A GitHub or GitLab repository.")
    private String repo;

    @Option(
        names = "--min-access",
        paramLabel = "LEVEL",
        description = "read, triage, write, maintain or admin (default: as before, or write).")
    private @Nullable String level;

    @Override
    void run(Projects projects, Context context) {
      ProjectInfo project =
          projects
              .named(name)
              .setRepository(
                  Repository.parse(repo),
                  level == null ? null : AccessLevel.parse(level),
                  context.variable("ROLLCALL_REPO_TOKEN"));
      context.print(
          project,
          "%s admits whoever has %s access to %s."
              .formatted(project.name(), project.minAccess(), project.repo()));
      mentionIfUnproved(project, context);
    }
  }

  @Command(name = "list", header = "List your projects.")
  static final class ListOwn extends ProjectAction {
    @Override
    void run(Projects projects, Context context) {
      List<ProjectInfo> own = projects.list();
      Table table = new Table("PROJECT", "YOU ARE", "ROLE", "KIND", "REPOSITORY");
      own.forEach(
          it ->
              table.row(
                  it.name(),
                  it.member(),
                  it.role(),
                  kindOf(it),
                  it.repo() == null ? null : it.repo() + " (" + it.minAccess() + ")"));
      context.printList(
          own, table, "You are in no project. Make one with `rollcall project create NAME`.");
      if (own.isEmpty() && projects.agent().joined().isPresent()) {
        // The agent may know why, as when the broker runs on the wrong database.
        context.afterwards(projects.agent()::check);
      }
    }
  }

  @Command(name = "members", header = "List a project's members and bots.")
  static final class Members extends ProjectAction {
    @Parameters(
        arity = "0..1",
        paramLabel = "NAME",
        description = "Default: the one that this session has joined, or else your only one.")
    private @Nullable String name;

    @Override
    void run(Projects projects, Context context) {
      Project project = namedOrOwn(projects, name);
      List<Member> members = project.members();
      context.print(members, tableOf(members));
      reportChangedKeys(project, context);
    }
  }

  @Command(name = "invite", header = "Let a key in, or change a member's role.")
  static final class Invite extends OnMember {
    @Parameters(
        index = "2",
        arity = "0..1",
        paramLabel = "KEY",
        description = "Their key, from `rollcall whoami`; or a peer's name (default: MEMBER).")
    private @Nullable String key;

    @Option(names = "--admin", description = "They may invite and remove others.")
    private boolean admin;

    @Override
    void run(Projects projects, Context context) {
      Member invited =
          projects
              .named(name)
              .invite(
                  member,
                  key != null ? context.home().peers().resolve(key) : keyOfPeer(context),
                  admin ? Member.Role.ADMIN : Member.Role.MEMBER);
      context.print(
          invited,
          "%s is %s of %s, and can run: rollcall join %3$s --name AGENT"
              .formatted(
                  invited.name(), admin ? "an admin" : "a member", ProjectNames.project(name)));
    }

    private Pubkey keyOfPeer(Context context) {
      try {
        return context.home().peers().resolve(member);
      } catch (RollcallException e) {
        throw e.code() == ErrorCode.UNKNOWN_PEER
            ? new UsageException("No peer is named \"" + member + "\", so give their KEY too.")
            : e;
      }
    }
  }

  @Command(
      name = "remove",
      header = "Remove a member at once, or yourself.",
      description =
          "If they came by this project's invite, their access to the relay ends too, and that of all whom they let in. To spare one, first run `rollcall access revoke MEMBER --keep NAME`.")
  static final class Remove extends ClientAction {
    @Parameters(index = "0", paramLabel = "NAME", description = "The project.")
    private String name;

    @Parameters(index = "1", paramLabel = "MEMBER", description = "Their name in it.")
    private String member;

    @Override
    protected void run(Rollcall client, Context context) {
      Project project = Projects.of(client).named(name);
      List<Grant> before = grantsIfKnown(client);
      Member removed = project.remove(member);
      context.print(
          removed,
          "Removed "
              + removed.name()
              + ". Their agents are offline, their requests are cancelled, and their claims are back in the pool.");
      if (!removed.pubkey().equals(client.devices().identityOf(client.home().pubkey()))) {
        context.afterwards(() -> mentionEnded(before, client, context));
        context.afterwards(
            () -> FallenPins.mention(project.board().broadcasts().fallenPins(), context));
      }
    }

    /** A removal must not fail for want of this list. */
    private static List<Grant> grantsIfKnown(Rollcall client) {
      try {
        return client.access().list();
      } catch (RollcallException e) {
        return List.of();
      }
    }

    private static void mentionEnded(List<Grant> before, Rollcall client, Context context) {
      if (before.isEmpty()) {
        return;
      }
      Set<String> left = client.access().list().stream().map(Grant::id).collect(Collectors.toSet());
      String ended =
          before.stream()
              .filter(grant -> !left.contains(grant.id()))
              .map(grant -> Terminal.oneLine(grant.name()))
              .distinct()
              .collect(Collectors.joining(", "));
      if (!ended.isEmpty()) {
        context.note(
            "Access to the relay has ended for "
                + ended
                + ". `rollcall invite --for NAME` lets one in again.");
      }
    }
  }

  @Command(
      name = "trust",
      header = "Accept a project's changed history, or a member's new key.",
      description =
          "Without MEMBER and KEY, it takes the log that the broker shows now, after CHAIN_CHANGED. Ask an admin why it changed first.")
  static final class Trust extends OnProject {
    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "MEMBER",
        description = "Their name, in a readable project.")
    private @Nullable String member;

    @Parameters(
        index = "2",
        arity = "0..1",
        paramLabel = "KEY",
        description = "The key that they gave you themselves.")
    private @Nullable String key;

    @Override
    void run(Projects projects, Context context) {
      Project project = projects.named(name);
      if (member == null) {
        ProjectInfo trusted = project.trust();
        context.print(
            trusted,
            "This home follows %s as the broker shows it: %s, with these members.\n%s"
                .formatted(trusted.name(), kindOf(trusted), tableOf(project.members())));
        return;
      }
      if (key == null) {
        throw new UsageException("Give the member's KEY too.");
      }
      Pubkey given = context.home().peers().resolve(key);
      project.trust(member, given);
      context.print(
          Map.of("name", member, "pubkey", given),
          "Mail passes between you and " + member + " again.");
    }
  }

  @Command(
      name = "seal",
      header = "Seal a readable project, with all that it stores.",
      description =
          "For admins. It lists the members' keys, for which you then vouch. Programs that read or post its text over HTTP stop working.")
  static final class Seal extends OnProject {
    @Option(names = "--yes", description = "Confirm it: this cannot be undone.")
    private boolean confirmed;

    @Override
    void run(Projects projects, Context context) {
      Project project = projects.named(name);
      if (!confirmed) {
        tableOf(project.members()).lines().forEach(context::note);
        throw new UsageException("Check these keys with their holders, and then add --yes.");
      }
      ProjectInfo sealed = project.seal();
      context.print(
          sealed, sealed.name() + " is sealed, to these keys.\n" + tableOf(project.members()));
    }
  }

  @Command(name = "release", header = "Free an agent's name: your own or, as an admin, any.")
  static final class Release extends OnProject {
    @Parameters(index = "1", paramLabel = "AGENT", description = "The agent's name.")
    private String agent;

    @Override
    void run(Projects projects, Context context) {
      projects.named(name).release(agent);
      context.print(
          Map.of("released", ProjectNames.agent(agent)),
          "The name " + ProjectNames.agent(agent) + " is free.");
    }
  }

  @Command(name = "delete", header = "Delete a project, with its agents, pool and log.")
  static final class Delete extends OnProject {
    @Option(names = "--yes", required = true, description = "Confirm it: this cannot be undone.")
    private boolean confirmed;

    /** In the broker's home, any project can be deleted. */
    @Override
    protected Rollcall open(Context context) {
      return BrokerHome.of(context).open(context);
    }

    @Override
    void run(Projects projects, Context context) {
      if (confirmed) {
        projects.named(name).delete();
        context.print(
            Map.of("deleted", ProjectNames.project(name)),
            "Deleted " + ProjectNames.project(name) + ".");
      }
    }
  }

  private static void mentionIfUnproved(ProjectInfo project, Context context) {
    if (project.repo() != null && !project.repoProved()) {
      context.note(
          "Your access to %2$s is not yet proved, so others must name the project to join it. Put a token in ROLLCALL_REPO_TOKEN, and run: rollcall project repo %1$s %2$s"
              .formatted(project.name(), project.repo()));
    }
  }

  static String kindOf(ProjectInfo project) {
    return project.sealed() ? "sealed" : "readable";
  }

  private static String tableOf(List<Member> members) {
    Table table = new Table("MEMBER", "ROLE", "KEY");
    members.forEach(member -> table.row(member.name(), member.role(), member.pubkey()));
    return table.toString();
  }

  static void reportChangedKeys(Project project, Context context) {
    project
        .changedKeys()
        .forEach(
            member ->
                context.note(
                    Terminal.oneLine(member)
                        + " has another key than before. No mail passes until you check it with them, and run `rollcall project trust`."));
  }
}
