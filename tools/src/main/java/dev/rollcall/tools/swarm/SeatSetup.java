package dev.rollcall.tools.swarm;

import dev.rollcall.protocol.swarm.SwarmSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a home launches a swarm's seats. It never leaves the home.
 *
 * @param folder where the command runs
 * @param seatMemory the bytes that each seat is taken to need
 * @param raiseAfterMs null for the usual time
 * @param worktreeBase what each seat's worktree starts from; null if seats share the folder
 */
record SeatSetup(
    List<String> command,
    String folder,
    long seatMemory,
    @Nullable Long raiseAfterMs,
    @Nullable String worktreeBase) {
  SeatSetup {
    if (command == null || command.isEmpty() || folder == null || seatMemory < 1) {
      throw new IllegalArgumentException("it needs a command, a folder and a seat_memory");
    }
  }

  /** How many more seats this much memory holds. */
  int seatsIn(long bytes) {
    return (int) Math.min(bytes / seatMemory, SwarmSettings.MAX_QUOTA);
  }
}
