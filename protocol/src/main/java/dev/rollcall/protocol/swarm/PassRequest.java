package dev.rollcall.protocol.swarm;

import dev.rollcall.protocol.ErrorCode;

/**
 * A controller's bid for the lease, which begins a pass.
 *
 * @param controller the id of its home
 */
public record PassRequest(String controller, long intervalMs) {
  public static final long LONGEST_INTERVAL_MS = 86_400_000;

  /** Long enough to miss two passes. */
  public long leaseMs() {
    return 3 * intervalMs + 5000;
  }

  public PassRequest checked() {
    if (controller == null || !controller.matches("[0-9a-f]{32}")) {
      throw ErrorCode.BAD_REQUEST.because("\"controller\" must be 32 hex digits.");
    }
    if (intervalMs < 1 || intervalMs > LONGEST_INTERVAL_MS) {
      throw ErrorCode.BAD_REQUEST.because("\"interval_ms\" must be from 1 to a day.");
    }
    return this;
  }
}
