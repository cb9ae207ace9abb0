package dev.rollcall.protocol.swarm;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.projects.ProjectNames;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one pass leaves for the next, at the broker, so that any controller can go on from it. Times
 * that never came are 0.
 *
 * @param watches by agent
 * @param crashes the recent ones, and only the latest under each name
 * @param dispatchedFor the start of the run of reports that last woke the dispatcher
 */
public record ControllerState(
    LastPass lastPass,
    Streaks streaks,
    Map<String, Timers> watches,
    List<Seat> seats,
    Deaths deaths,
    List<Crash> crashes,
    long raiseSince,
    long dispatchedFor) {
  public static final ControllerState EMPTY =
      new ControllerState(
          new LastPass("", 0, 0, 0, SwarmSettings.MAX_QUOTA, null),
          Streaks.NONE,
          Map.of(),
          List.of(),
          Deaths.NONE,
          List.of(),
          0,
          0);

  public ControllerState {
    Objects.requireNonNull(lastPass, "last_pass is missing");
    Objects.requireNonNull(streaks, "streaks is missing");
    Objects.requireNonNull(deaths, "deaths is missing");
    watches = Map.copyOf(watches);
    seats = List.copyOf(seats);
    crashes = crashes == null ? List.of() : List.copyOf(crashes);
  }

  /**
   * The pass that wrote this.
   *
   * @param recoveringSince the first pass after the latest outage
   * @param spareSeats how many more seats its machine's free memory held
   * @param raiseAfterMs how long its controller holds a raise; null for the usual time
   */
  public record LastPass(
      String controller,
      long at,
      long intervalMs,
      long recoveringSince,
      int spareSeats,
      @Nullable Long raiseAfterMs) {}

  /**
   * Runs of passes that went badly.
   *
   * @param missing the value for which the last pass ended early
   */
  public record Streaks(int slow, int early, @Nullable String missing) {
    public static final Streaks NONE = new Streaks(0, 0, null);

    public Streaks after(boolean wasSlow, @Nullable String lacked) {
      int earlyBefore = Objects.equals(lacked, missing) ? early : 0;
      return new Streaks(wasSlow ? slow + 1 : 0, lacked == null ? 0 : earlyBefore + 1, lacked);
    }
  }

  /** What is being timed for the holder of one handle. */
  public record Timers(
      long joinedAt,
      @Nullable Stretch idle,
      @Nullable Count input,
      long prompt,
      long staleAt,
      @Nullable Held held) {}

  /**
   * The requests that an agent held when it was last heard from. They are kept after they lapse.
   *
   * @param hung whether they have been charged with a hung seat
   */
  public record Held(List<String> requests, long seenAt, boolean hung) {}

  /**
   * An idle stretch.
   *
   * @param turns the agent's count of turns that it has accounted for
   * @param wokenAt when a nudge was sent whose turn has not been seen yet
   */
  public record Stretch(long beganAt, Count count, long turns, boolean nudged, long wokenAt) {}

  /**
   * A tick count and the start that it is measured from, which moves on by any time that was held.
   *
   * @param startedAt 0 once it has expired
   * @param observedAt the last observation that counted
   */
  public record Count(int ticks, long startedAt, long observedAt, boolean held) {}

  /**
   * A launched process.
   *
   * @param proven whether it outlived its start, or took work
   * @param stopFailedAt the first attempt to stop it that failed
   * @param outputAt when it last wrote to its log
   */
  public record Seat(
      String name,
      String session,
      String controller,
      long launchedAt,
      boolean proven,
      long stopFailedAt,
      long outputAt) {
    public Seat {
      name = ProjectNames.agent(Objects.requireNonNull(name, "name is missing"));
      Address.requireSessionId(Objects.requireNonNull(session, "session is missing"));
      Objects.requireNonNull(controller, "controller is missing");
    }
  }

  /** Seats in a row that died at launch, and the last of them. */
  public record Deaths(int count, long at, @Nullable String seat) {
    public static final Deaths NONE = new Deaths(0, 0, null);
  }

  /**
   * A seat whose process failed, or ended while it held requests.
   *
   * @param at the pass that found it gone
   * @param exitStatus null if it left none
   */
  public record Crash(String seat, long at, @Nullable Integer exitStatus, List<String> held) {
    public Crash {
      seat = ProjectNames.agent(Objects.requireNonNull(seat, "seat is missing"));
      held = List.copyOf(held);
    }

    /** In a few words. */
    public String how() {
      return exitStatus == null ? "no exit status" : "exit status " + exitStatus;
    }
  }

  /** For when the operator has mended the command. */
  public ControllerState withoutDeaths() {
    return new ControllerState(
        lastPass, streaks, watches, seats, Deaths.NONE, List.of(), raiseSince, dispatchedFor);
  }

  /** After an admin has stopped these seats. */
  public ControllerState withoutSeats(Collection<String> names) {
    List<Seat> left = seats.stream().filter(seat -> !names.contains(seat.name())).toList();
    return new ControllerState(
        lastPass, streaks, watches, left, deaths, crashes, raiseSince, dispatchedFor);
  }

  /** After an admin has stopped the whole swarm. */
  public ControllerState stopped() {
    return new ControllerState(
        lastPass, Streaks.NONE, watches, List.of(), Deaths.NONE, List.of(), 0, dispatchedFor);
  }
}
