package dev.rollcall.tools.swarm;

import dev.rollcall.tools.system.ProcessId;

/**
 * A home's record of a seat that it launched.
 *
 * @param stopFailedAt the first attempt to stop it that failed, or 0
 */
record SeatProcess(
    String name, String session, long launchedAt, ProcessId process, long stopFailedAt) {
  SeatProcess failedToStop(long now) {
    return stopFailedAt == 0 ? new SeatProcess(name, session, launchedAt, process, now) : this;
  }
}
