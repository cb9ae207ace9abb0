package dev.rollcall.tools.swarm.rules;

import dev.rollcall.protocol.swarm.ControllerState;
import dev.rollcall.protocol.swarm.ControllerState.Seat;
import dev.rollcall.protocol.swarm.ControllerState.Streaks;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * What a controller observes of its own side.
 *
 * @param running its seats whose process is alive
 * @param ended the sessions of its seats whose process was started, and is gone
 * @param exitStatuses by session, of those that left one
 * @param unheard the sessions of its home whose last report never reached the broker
 * @param spareSeats how many more seats free memory holds
 * @param raiseAfterMs how long it holds a raise
 * @param wasCutOff whether it found the broker unreachable since its last pass
 * @param streaks including this pass, if it is one
 */
public record ControllerView(
    String controller,
    long intervalMs,
    List<Seat> running,
    Set<String> ended,
    Map<String, Integer> exitStatuses,
    Set<String> unheard,
    int spareSeats,
    long raiseAfterMs,
    boolean wasCutOff,
    Streaks streaks) {
  public static final long USUAL_RAISE_AFTER_MS = 2 * Elapsed.MINUTE;

  /** The controller's machine as its last pass left it, for a look from another. */
  public static ControllerView lastKnown(ControllerState memory) {
    String controller = memory.lastPass().controller();
    return new ControllerView(
        controller,
        memory.lastPass().intervalMs(),
        memory.seats().stream().filter(seat -> seat.controller().equals(controller)).toList(),
        Set.of(),
        Map.of(),
        Set.of(),
        memory.lastPass().spareSeats(),
        Objects.requireNonNullElse(memory.lastPass().raiseAfterMs(), USUAL_RAISE_AFTER_MS),
        false,
        memory.streaks());
  }
}
