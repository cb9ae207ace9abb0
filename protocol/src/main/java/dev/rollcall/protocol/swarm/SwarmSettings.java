package dev.rollcall.protocol.swarm;

import dev.rollcall.protocol.ErrorCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the broker knows of a swarm. Its command stays in the controller's home.
 *
 * @param caps the capabilities that seats are joined with
 * @param master the agent that is never retired or stopped
 * @param dispatcher the agent that is woken for a bottleneck
 */
public record SwarmSettings(
    int quota, List<String> caps, @Nullable String master, @Nullable String dispatcher) {
  public static final int MAX_QUOTA = 1000;

  public SwarmSettings {
    caps = caps == null ? List.of() : List.copyOf(caps);
  }

  public static int requireQuota(long quota) {
    if (quota < 0 || quota > MAX_QUOTA) {
      throw ErrorCode.BAD_REQUEST.because("A quota is from 0 to " + MAX_QUOTA + " seats.");
    }
    return (int) quota;
  }
}
