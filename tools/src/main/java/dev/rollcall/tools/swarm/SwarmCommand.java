package dev.rollcall.tools.swarm;

import dev.rollcall.client.Rollcall;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.swarm.Snapshot;
import dev.rollcall.protocol.swarm.SwarmStatus;
import dev.rollcall.tools.cli.Action;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Exit;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.cli.UsageException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "swarm",
    header = "Set up a project's swarm, look at it, and steer it.",
    customSynopsis = {
      "rollcall swarm NAME COMMAND [OPTIONS]",
      "       rollcall swarm tick [--dry-run]"
    },
    preprocessor = SwarmCommand.NameFirst.class,
    subcommands = {
      SwarmInitCommand.class,
      SwarmCommand.Status.class,
      SwarmCommand.Autoscale.class,
      SwarmCommand.Report.class,
      SwarmCommand.Quota.class,
      SwarmCommand.Hold.class,
      SwarmCommand.Resume.class,
      SeatCommands.Log.class,
      SeatCommands.Stop.class,
      SeatCommands.Forget.class,
      TickCommand.class
    },
    footer = {
      "  rollcall swarm web init --quota 4 --cap build -- ./worker.sh",
      "  rollcall swarm web status",
      "  rollcall swarm tick --dry-run"
    })
public final class SwarmCommand {
  @Parameters(arity = "0..1", paramLabel = "NAME", description = "The project.")
  private @Nullable String name;

  boolean hasName() {
    return name != null;
  }

  String project() {
    if (name == null) {
      throw new UsageException("Name the project first, as in `rollcall swarm web status`.");
    }
    return ProjectNames.project(name);
  }

  /** What {@code swarm status} prints now. */
  public static SwarmStatus statusOf(String project, Swarms swarms, Context context) {
    SwarmFolder folder = new SwarmFolder(context.home(), project);
    return new Pass(swarms, folder, context, ControllerSettings.USUAL_INTERVAL).status();
  }

  /** A project may be called "status" or "tick", which Picocli would take for the command. */
  static final class NameFirst implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // Picocli's choice.
    public boolean preprocess(
        Stack<String> args, CommandSpec spec, ArgSpec none, Map<String, Object> info) {
      Set<String> commands = spec.subcommands().keySet();
      for (int i = args.size() - 1; i > 0; i--) {
        if (commands.contains(args.get(i))) {
          if (commands.contains(args.get(i - 1)) && !namesProject(args, i + 1)) {
            ((SwarmCommand) spec.userObject()).name = args.remove(i);
          }
          break;
        }
      }
      return false;
    }

    private static boolean namesProject(List<String> args, int at) {
      boolean isOptionsValue = at + 1 < args.size() && args.get(at + 1).equals("--as");
      return at < args.size() && !args.get(at).startsWith("-") && !isOptionsValue;
    }
  }

  /** A command on the swarm that was named before it. */
  abstract static class OnSwarm implements Action {
    @ParentCommand private SwarmCommand parent;

    @Override
    public final int run(Context context) throws IOException, InterruptedException {
      SwarmFolder folder = new SwarmFolder(context.home(), parent.project());
      try (Rollcall client = context.client().open()) {
        run(context, Swarms.of(client), folder);
      }
      return Exit.OK;
    }

    abstract void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException;
  }

  @Command(
      name = "status",
      customSynopsis = "rollcall swarm NAME status [OPTIONS]",
      header = "Show the agents, what happens next, and the findings.")
  static final class Status extends OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      SwarmStatus status = statusOf(folder.project(), swarms, context);
      context.print(status, SwarmText.status(status));
      Worktrees.noteKept(folder, context);
    }
  }

  @Command(
      name = "autoscale",
      customSynopsis = "rollcall swarm NAME autoscale [OPTIONS]",
      header = "Show the seats, their target, and the limit that binds.")
  static final class Autoscale extends OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      SwarmStatus status = statusOf(folder.project(), swarms, context);
      context.print(status.capacity(), SwarmText.capacity(status));
    }
  }

  @Command(
      name = "report",
      customSynopsis = "rollcall swarm NAME report [OPTIONS] BOTTLENECK",
      header = "Name the bottleneck. If it lasts, the dispatcher is woken.")
  static final class Report extends OnSwarm {
    @Parameters(paramLabel = "BOTTLENECK", description = "A few words, the same each time.")
    private String bottleneck;

    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      Snapshot.Bottleneck run = swarms.named(folder.project()).reportBottleneck(bottleneck);
      context.print(
          run, "Noted. It was first reported " + Units.ago(run.latestAt() - run.firstAt()) + ".");
    }
  }

  @Command(
      name = "quota",
      customSynopsis = "rollcall swarm NAME quota [OPTIONS] N",
      header = "Set how many seats may run.")
  static final class Quota extends OnSwarm {
    @Parameters(paramLabel = "N", description = "From 0 to 1000.")
    private int quota;

    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      swarms.named(folder.project()).setQuota(quota);
      context.print(Map.of("quota", quota), "The quota is " + quota + " from the next pass.");
    }
  }

  @Command(
      name = "hold",
      customSynopsis = "rollcall swarm NAME hold [OPTIONS]",
      header = "Stop nudging, retiring and launching, until `resume`.")
  static final class Hold extends OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      swarms.named(folder.project()).hold();
      context.print(Map.of("held", true), "Held. Seats go on working.");
    }
  }

  @Command(
      name = "resume",
      customSynopsis = "rollcall swarm NAME resume [OPTIONS]",
      header = "End a hold, or start again after `stop`.")
  static final class Resume extends OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) {
      swarms.named(folder.project()).resume();
      context.print(Map.of("held", false), "Resumed. Counts go on from where they were.");
    }
  }
}
