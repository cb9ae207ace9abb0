package dev.rollcall.protocol.swarm;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the broker keeps of a swarm for people to look at.
 *
 * @param status as of the latest pass; null before the first
 * @param history the latest changes of seats or target, oldest first; each holds until the next
 */
public record SwarmRecord(
    SwarmSettings settings,
    Snapshot.Lease lease,
    boolean held,
    @Nullable SwarmStatus status,
    List<Sample> history) {
  public static final int SAMPLES = 1440;

  public record Sample(long at, int seats, int target) {}
}
