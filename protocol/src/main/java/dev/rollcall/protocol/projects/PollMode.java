package dev.rollcall.protocol.projects;

/** What a session is doing while it polls for its agent's news. */
public enum PollMode {
  /** Nothing that counts as being seen: the lease runs on. */
  LISTENING,
  /** It waits to be woken, so it stays idle and reachable. */
  WAITING,
  /** A turn runs, so the lease and every claim are renewed. */
  WORKING
}
