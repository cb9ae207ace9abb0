package dev.rollcall.tools.swarm;

import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.swarm.SwarmRecord;
import dev.rollcall.protocol.swarm.SwarmSettings;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.SizeConverter;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.system.OperatingSystem;
import dev.rollcall.tools.system.Programs;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    header = "Make this home a controller of the project's swarm.",
    description = "Seats run the command in this folder. Run it again to change any of this.",
    customSynopsis = "rollcall swarm NAME init --quota N [OPTIONS] -- COMMAND...",
    footer = "  rollcall swarm web init --quota 4 --cap build --master lead -- ./worker.sh")
final class SwarmInitCommand extends SwarmCommand.OnSwarm {
  @Option(
      names = "--quota",
      required = true,
      paramLabel = "N",
      description = "How many seats may run.")
  private int quota;

  @Option(
      names = "--cap",
      paramLabel = "NAME",
      description = "A capability of each seat. May be repeated.")
  private List<String> caps = new ArrayList<>();

  @Option(names = "--master", paramLabel = "AGENT", description = "Never retired or stopped.")
  private @Nullable String master;

  @Option(names = "--dispatcher", paramLabel = "AGENT", description = "Woken for a bottleneck.")
  private @Nullable String dispatcher;

  @Option(
      names = "--seat-memory",
      paramLabel = "SIZE",
      converter = SizeConverter.class,
      description = "The free memory that one more seat needs (default: 1GiB).")
  private long seatMemory = 1L << 30;

  @Option(
      names = "--worktree",
      description = "Give each seat a Git worktree and a branch of its own, from this branch.")
  private boolean worktree;

  @Option(
      names = "--raise-after",
      paramLabel = "DURATION",
      description = "How long work must wait before seats are launched (default: 2m).")
  private @Nullable Duration raiseAfter;

  @Parameters(
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "A seat's program and arguments.")
  private List<String> command;

  @Override
  void run(Context context, Swarms swarms, SwarmFolder folder)
      throws IOException, InterruptedException {
    OperatingSystem.current().requireUnix("Running a swarm's seats");
    if (seatMemory < 1 << 20) {
      throw new UsageException("--seat-memory must be 1MiB or more. Give its unit, as in 2GiB.");
    }
    String program = command.get(0);
    if (program.isBlank() || program.startsWith("-")) {
      throw new UsageException("'" + program + "' is not a program. Options go before the `--`.");
    }
    if (raiseAfter != null && raiseAfter.compareTo(Duration.ofDays(1)) > 0) {
      throw new UsageException("--raise-after is from 0s to 1d.");
    }
    String base = worktree ? new Worktrees(folder, context).baseIn(context.cwd()) : null;
    SwarmRecord swarm =
        swarms
            .named(folder.project())
            .configure(new SwarmSettings(quota, caps, master, dispatcher));
    String bot = folder.locked(swarms.named(folder.project())::prepareBot);
    folder.setUp(
        new SeatSetup(
            command,
            context.cwd().toString(),
            seatMemory,
            raiseAfter == null ? null : raiseAfter.toMillis(),
            base));
    context.print(
        swarm.settings(),
        "%s may run %s here, as the bot %s. Start `rollcall controller run`, or run `rollcall swarm tick` each minute."
            .formatted(folder.project(), Units.count(quota, "seat"), bot));
    if (base != null) {
      context.hint(
          "Each seat gets a worktree from the latest commit of "
              + base.replace("refs/heads/", "")
              + ". What is not committed is not in it.");
    }
    if (!isRunnable(program, context)) {
      context.note(
          "There is no executable '"
              + program
              + "' here, so seats will die at launch. A script needs `chmod +x`, and no shell splits or expands the command.");
    }
    if (swarm.held()) {
      context.note("The swarm is on hold until `rollcall swarm " + folder.project() + " resume`.");
    }
  }

  private static boolean isRunnable(String program, Context context) {
    return program.equals("rollcall")
        || Programs.find(program, context.env(), context.cwd()).isPresent();
  }
}
