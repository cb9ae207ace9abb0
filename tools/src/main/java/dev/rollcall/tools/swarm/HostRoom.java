package dev.rollcall.tools.swarm;

import static dev.rollcall.tools.swarm.rules.ControllerView.USUAL_RAISE_AFTER_MS;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.system.FreeMemory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Whether this machine can launch a swarm's seats, and how many.
 *
 * @param missing the value that it lacks, in words
 */
record HostRoom(int spareSeats, long raiseAfterMs, @Nullable String missing) {
  static HostRoom of(SwarmFolder folder) {
    SeatCommand command;
    try {
      command = folder.command();
    } catch (RollcallException unusable) {
      return lacking("a command; run `swarm " + folder.project() + " init` again");
    }
    if (!Files.isDirectory(Path.of(command.folder()))) {
      return lacking("the folder " + command.folder() + ", where seats run");
    }
    OptionalLong free = FreeMemory.bytes();
    return free.isPresent()
        ? new HostRoom(
            command.seatsIn(free.getAsLong()),
            Objects.requireNonNullElse(command.raiseAfterMs(), USUAL_RAISE_AFTER_MS),
            null)
        : lacking("a figure for free memory");
  }

  private static HostRoom lacking(String value) {
    return new HostRoom(0, USUAL_RAISE_AFTER_MS, value);
  }
}
