package dev.rollcall.tools.swarm.seats;

/**
 * A home's record of a seat that it launched.
 *
 * @param stopFailedAt the first attempt to stop it that failed, or 0
 */
public record SeatProcess(
    String name, String session, long launchedAt, ProcessId process, long stopFailedAt) {
  public SeatProcess failedToStop(long now) {
    return stopFailedAt == 0 ? new SeatProcess(name, session, launchedAt, process, now) : this;
  }
}
