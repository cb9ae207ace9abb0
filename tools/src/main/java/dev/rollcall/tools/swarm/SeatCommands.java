package dev.rollcall.tools.swarm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rollcall.client.swarm.Swarm;
import dev.rollcall.client.swarm.Swarms;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.projects.ProjectNames;
import dev.rollcall.protocol.swarm.Decision;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.Units;
import dev.rollcall.tools.swarm.SwarmFolder.SeatProcess;
import dev.rollcall.tools.system.ProcessTree;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that reach the seats on this machine. */
final class SeatCommands {
  private SeatCommands() {}

  @Command(
      name = "stop",
      customSynopsis = "rollcall swarm NAME stop [OPTIONS] [SEAT]",
      header = "End one seat, working or not; or end all, and hold the swarm.")
  static final class Stop extends SwarmCommand.OnSwarm {
    @Parameters(arity = "0..1", paramLabel = "SEAT", description = "Such as seat-1.")
    private @Nullable String seat;

    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException {
      Swarm swarm = swarms.named(folder.project());
      seat = seat == null ? null : ProjectNames.agent(seat);
      List<String> here = folder.seats().stream().map(SeatProcess::name).toList();
      List<String> ended =
          folder.isSetUp()
              ? folder.locked(() -> stopHere(swarm, folder, context))
              : endHandles(swarm);
      String reason = "`rollcall swarm " + folder.project() + " stop` was run";
      List<Decision.Step> steps =
          ended.stream().map(name -> new Decision.Step(Decision.Kind.STOP, name, reason)).toList();
      context.print(Map.of("actions", steps), describe(ended, folder.project()));
      if (!here.containsAll(ended)) {
        context.hint("Their controller stops the processes at its next pass.");
      }
      Worktrees.noteKept(folder, context);
    }

    private String describe(List<String> ended, String project) {
      if (seat == null) {
        return "Ended %s. None is launched until `rollcall swarm %s resume`."
            .formatted(Units.count(ended.size(), "seat"), project);
      }
      return ended.isEmpty()
          ? seat + " had ended already."
          : "Ended "
              + seat
              + ". What it held is open again, and a new seat may be launched for it.";
    }

    private List<String> endHandles(Swarm swarm) {
      if (seat == null) {
        return swarm.stop();
      }
      return swarm.stop(seat) ? List.of(seat) : List.of();
    }

    private List<String> stopHere(Swarm swarm, SwarmFolder folder, Context context)
        throws IOException, InterruptedException {
      LocalSeats seats = new LocalSeats(folder, context);
      Map<SeatProcess, ProcessTree> trees =
          seats.trees(it -> seat == null || it.name().equalsIgnoreCase(seat));
      try {
        return endHandles(swarm);
      } catch (RollcallException e) {
        if (seat != null && trees.isEmpty()) {
          throw e;
        }
        String outcome =
            seat == null
                ? "The seats on this machine were stopped, but the swarm is not on hold, so a controller may launch more. "
                : seat + " was stopped, but it keeps its claims until the next pass. ";
        throw e.code().because(outcome + e.getMessage(), e);
      } finally {
        requireStopped(seats.stop(trees, context.clock().millis()));
        new Worktrees(folder, context).tidy();
      }
    }

    private static void requireStopped(List<String> resisted) {
      if (!resisted.isEmpty()) {
        throw ErrorCode.SEATS_RUNNING.because(
            "Some processes of "
                + String.join(", ", resisted)
                + " could not be stopped. Look for ones that another user owns.");
      }
    }
  }

  @Command(
      name = "forget",
      customSynopsis = "rollcall swarm NAME forget [OPTIONS]",
      header = "Stop being a controller of this swarm, and delete its bot and logs.")
  static final class Forget extends SwarmCommand.OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException {
      requireSetUp(folder);
      folder.locked(
          () -> {
            LocalSeats seats = new LocalSeats(folder, context);
            if (!seats.running(context.clock().millis()).isEmpty()) {
              throw ErrorCode.SEATS_RUNNING.because(
                  "Seats still run here. End them with `rollcall swarm "
                      + folder.project()
                      + " stop`.");
            }
            try {
              swarms.named(folder.project()).revokeBot();
            } catch (RollcallException e) {
              context.note(
                  "The seats' bot was not revoked, but its key is deleted. " + e.getMessage());
            }
            seats.stop(seats.trees(dead -> true), context.clock().millis());
            new Worktrees(folder, context).tidy();
            Worktrees.noteKept(folder, context);
            folder.delete();
            return folder;
          });
      context.print(
          Map.of("forgotten", folder.project()),
          "This home no longer looks after " + folder.project() + ".");
    }
  }

  @Command(
      name = "log",
      customSynopsis = "rollcall swarm NAME log [OPTIONS] SEAT",
      header = "Show the end of a seat's output.")
  static final class Log extends SwarmCommand.OnSwarm {
    private static final int SHOWN_BYTES = 16 * 1024;
    private static final long POLL_MS = 200;

    @Parameters(paramLabel = "SEAT", description = "Such as seat-1.")
    private String seat;

    @Option(
        names = {"-f", "--follow"},
        description = "Go on until the seat ends.")
    private boolean follow;

    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException {
      requireSetUp(folder);
      Path file = folder.logs().of(ProjectNames.agent(seat));
      if (Files.notExists(file)) {
        throw ErrorCode.UNKNOWN_AGENT.because(
            "No seat called %s has run on this machine. `rollcall swarm %s status` lists the seats."
                .formatted(seat, folder.project()));
      }
      try (FileChannel log = FileChannel.open(file)) {
        if (follow) {
          follow(log, file, folder, context);
          return;
        }
        String text = new String(SeatLogs.endOf(log, SHOWN_BYTES), UTF_8);
        context.print(Map.of("file", file.toString(), "text", text), text.stripTrailing());
        context.hint("All of it is in " + file);
      }
    }

    private void follow(FileChannel log, Path file, SwarmFolder folder, Context context)
        throws IOException, InterruptedException {
      CountDownLatch stop = context.stop().latch();
      SeatProcess followed =
          folder.seats().stream()
              .filter(it -> folder.logs().of(it.name()).equals(file))
              .reduce((older, newer) -> newer)
              .orElse(null);
      log.position(Math.max(0, log.size() - SHOWN_BYTES));
      boolean runs;
      do {
        runs = followed != null && new LocalSeats(folder, context).seemsToRun(followed);
        String lines = SeatLogs.nextLines(log, SHOWN_BYTES, !runs);
        while (!lines.isEmpty() && stop.getCount() > 0) {
          // A blank line alone would not be printed.
          context.print(
              Map.of("file", file.toString(), "text", lines),
              lines.equals("\n") ? " " : lines.replaceFirst("\n\\z", ""));
          lines = SeatLogs.nextLines(log, SHOWN_BYTES, !runs);
        }
      } while (runs && !stop.await(POLL_MS, TimeUnit.MILLISECONDS));
      if (!runs) {
        context.hint(seat + " has ended.");
      }
    }
  }

  private static void requireSetUp(SwarmFolder folder) {
    if (!folder.isSetUp()) {
      throw ErrorCode.NO_SWARM.because(
          "This home is no controller of "
              + folder.project()
              + ". Run this where `rollcall swarm init` was run.");
    }
  }
}
