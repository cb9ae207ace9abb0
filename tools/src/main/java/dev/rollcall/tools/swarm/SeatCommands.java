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
import dev.rollcall.tools.system.ProcessTree;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The commands that reach the seats on this machine. */
final class SeatCommands {
  private SeatCommands() {}

  @Command(name = "stop", header = "End every seat, working or not, and hold the swarm.")
  static final class Stop extends SwarmCommand.OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException {
      Swarm swarm = swarms.named(folder.project());
      List<String> ended =
          folder.isSetUp() ? folder.alone(() -> stopHere(swarm, folder, context)) : swarm.stop();
      String reason = "`swarm " + folder.project() + " stop` was run";
      List<Decision.Step> steps =
          ended.stream().map(seat -> new Decision.Step(Decision.Kind.STOP, seat, reason)).toList();
      context.print(
          Map.of("actions", steps),
          "Ended %s. None is launched until `rollcall swarm %s resume`."
              .formatted(Units.count(ended.size(), "seat"), folder.project()));
      if (!folder.isSetUp() && !ended.isEmpty()) {
        context.hint("Their controller stops the processes at its next pass.");
      }
    }

    private static List<String> stopHere(Swarm swarm, SwarmFolder folder, Context context)
        throws InterruptedException {
      LocalSeats seats = new LocalSeats(folder, context);
      Map<SeatProcess, ProcessTree> trees = seats.trees(seat -> true);
      List<String> ended;
      try {
        ended = swarm.stop();
      } catch (RollcallException e) {
        requireStopped(seats.stop(trees, context.clock().millis()));
        throw e.code()
            .because(
                "The seats on this machine were stopped, but the swarm is not on hold, so a controller may launch more. "
                    + e.getMessage(),
                e);
      }
      requireStopped(seats.stop(trees, context.clock().millis()));
      return ended;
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
      header = "Stop being a controller of this swarm, and delete its bot and logs.")
  static final class Forget extends SwarmCommand.OnSwarm {
    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder)
        throws IOException, InterruptedException {
      requireSetUp(folder);
      folder.alone(
          () -> {
            if (!new LocalSeats(folder, context).running().isEmpty()) {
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
            folder.delete();
            return folder;
          });
      context.print(
          Map.of("forgotten", folder.project()),
          "This home no longer looks after " + folder.project() + ".");
    }
  }

  @Command(name = "log", header = "Show the end of a seat's output.")
  static final class Log extends SwarmCommand.OnSwarm {
    private static final int SHOWN_BYTES = 16 * 1024;

    @Parameters(paramLabel = "SEAT", description = "Such as seat-1.")
    private String seat;

    @Override
    void run(Context context, Swarms swarms, SwarmFolder folder) throws IOException {
      requireSetUp(folder);
      Path file = folder.logs().of(ProjectNames.agent(seat));
      try (FileChannel log = FileChannel.open(file)) {
        String text = new String(SeatLogs.endOf(log, SHOWN_BYTES), UTF_8);
        context.print(Map.of("file", file.toString(), "text", text), text.stripTrailing());
        context.hint("All of it is in " + file);
      }
    }
  }

  private static void requireSetUp(SwarmFolder folder) {
    if (!folder.isSetUp()) {
      throw ErrorCode.NO_SWARM.because(
          "This home is no controller of "
              + folder.project()
              + ". Run this where `swarm init` was run.");
    }
  }
}
