package dev.rollcall.tools.swarm.rules;

import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Streaks;
import java.util.List;
import java.util.Set;

/**
 * What a controller observes of its own side.
 *
 * @param running its seats whose process is alive
 * @param ended the sessions of its seats whose process was started, and is gone
 * @param unheard the sessions of its home whose last report never reached the broker
 * @param spareSeats how many more seats free memory holds
 * @param wasCutOff whether it found the broker unreachable since its last pass
 * @param streaks including this pass, if it is one
 */
public record ControllerView(
    String controller,
    long intervalMs,
    List<Seat> running,
    Set<String> ended,
    Set<String> unheard,
    int spareSeats,
    boolean wasCutOff,
    Streaks streaks) {

  /** The controller's machine as its last pass left it, for a look from another. */
  public static ControllerView lastKnown(ControllerState memory) {
    String controller = memory.lastPass().controller();
    return new ControllerView(
        controller,
        memory.lastPass().intervalMs(),
        memory.seats().stream().filter(seat -> seat.controller().equals(controller)).toList(),
        Set.of(),
        Set.of(),
        memory.lastPass().spareSeats(),
        false,
        memory.streaks());
  }
}
