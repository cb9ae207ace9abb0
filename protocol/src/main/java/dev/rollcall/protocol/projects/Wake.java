package dev.rollcall.protocol.projects;

import java.util.Locale;

/** Why a wait ended. */
public enum Wake {
  /** A message, or a notice that is neither of the next two. */
  MAIL,
  /** A request that the agent may claim has opened. */
  REQUEST,
  /** One of the agent's own requests was completed, or expired. */
  RESULT,
  TIMEOUT;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
