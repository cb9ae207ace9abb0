package dev.rollcall.tools.swarm.rules;

/** When two of the findings are made. They move no action. */
public record Thresholds(int idleTicks, int earlyEnds) {
  public static final Thresholds DEFAULT = new Thresholds(3, 3);
}
