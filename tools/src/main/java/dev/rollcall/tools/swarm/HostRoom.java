package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.system.FreeMemory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Whether this machine can launch a swarm's seats, and how many.
 *
 * @param missing the value that it lacks, in words
 */
record HostRoom(int spareSeats, @Nullable String missing) {
  static HostRoom of(SwarmFolder folder) {
    SeatCommand command;
    try {
      command = folder.command();
    } catch (RollcallException unusable) {
      return new HostRoom(0, "a command; run `swarm " + folder.project() + " init` again");
    }
    if (!Files.isDirectory(Path.of(command.folder()))) {
      return new HostRoom(0, "the folder " + command.folder() + ", where seats run");
    }
    OptionalLong free = FreeMemory.bytes();
    return free.isPresent()
        ? new HostRoom(command.seatsIn(free.getAsLong()), null)
        : new HostRoom(0, "a figure for free memory");
  }
}
