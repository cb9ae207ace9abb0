package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.swarm.seats.FreeMemory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Whether this machine can launch a swarm's seats, and how many.
 *
 * @param missing the value that it lacks, in words
 */
record Survey(int spareSeats, @Nullable String missing) {
  static Survey of(SwarmFolder folder) {
    SeatCommand command;
    try {
      command = folder.command();
    } catch (RollcallException unusable) {
      return new Survey(0, "a command; run `swarm " + folder.project() + " init` again");
    }
    if (!Files.isDirectory(Path.of(command.folder()))) {
      return new Survey(0, "the folder " + command.folder() + ", where seats run");
    }
    OptionalLong free = FreeMemory.bytes();
    return free.isPresent()
        ? new Survey(command.seatsIn(free.getAsLong()), null)
        : new Survey(0, "a figure for free memory");
  }
}
