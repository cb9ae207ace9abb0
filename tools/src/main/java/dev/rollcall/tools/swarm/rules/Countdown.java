package dev.rollcall.tools.swarm.rules;

import dev.rollcall.protocol.swarm.ControllerState.LastPass;
import dev.rollcall.protocol.swarm.Snapshot;

/** Says when something will be done. Only a pass starts a count, and only a pass acts on it. */
record Countdown(Snapshot swarm) {
  /**
   * @param beganAt when the count began; one that no pass has seen begins at the next
   */
  String until(long beganAt, long elapsedMs, long limitMs) {
    LastPass last = swarm.memory().lastPass();
    long now = swarm.now();
    if (last.at() == 0 || swarm.lease().until() <= now) {
      return "only once a controller runs";
    }
    long interval = Math.max(1, last.intervalMs());
    long nextPass = Math.max(now, last.at() + interval);
    long due = (beganAt > last.at() ? nextPass : now) + Elapsed.left(elapsedMs, limitMs);
    long passes = Math.max(0, Math.floorDiv(due - nextPass + interval - 1, interval));
    long wait = nextPass + passes * interval - now;
    return wait == 0 ? "at the next pass" : "in " + Elapsed.words(wait + 999);
  }
}
