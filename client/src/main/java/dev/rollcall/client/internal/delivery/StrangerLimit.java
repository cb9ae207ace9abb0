package dev.rollcall.client.internal.delivery;

import dev.rollcall.protocol.Pubkey;
import java.util.HashMap;
import java.util.Map;

/** How many strangers' messages are answered. Each answer costs us a seal and room at the relay. */
final class StrangerLimit {
  static final int PER_KEY = 16;
  static final int IN_ALL = 128;
  static final long WINDOW_MS = 60_000;

  private final Map<Pubkey, Integer> counts = new HashMap<>();
  private int total;
  private long windowStart;

  synchronized boolean allows(Pubkey stranger, long now) {
    if (Math.abs(now - windowStart) >= WINDOW_MS) {
      windowStart = now;
      total = 0;
      counts.clear();
    }
    if (total >= IN_ALL || counts.getOrDefault(stranger, 0) >= PER_KEY) {
      return false;
    }
    total++;
    counts.merge(stranger, 1, Integer::sum);
    return true;
  }
}
