package dev.rollcall.protocol.swarm;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a swarm stands at one moment. */
public record SwarmStatus(
    long at, boolean held, List<Agent> agents, List<Finding> findings, Capacity capacity) {
  public SwarmStatus {
    agents = List.copyOf(agents);
    findings = List.copyOf(findings);
    Objects.requireNonNull(capacity, "capacity is missing");
  }

  public SwarmStatus with(List<Finding> others) {
    return new SwarmStatus(at, held, agents, others, capacity);
  }

  /**
   * An agent that is online, or a seat.
   *
   * @param idleSince the first observation of its idle stretch
   * @param next what the controller will do about it, in words
   */
  public record Agent(
      String name,
      String state,
      int idleTicks,
      int inputTicks,
      @Nullable Hold hold,
      boolean seat,
      @Nullable Long idleSince,
      String next) {}

  /** Why idle decisions are stopped. */
  public enum Hold {
    WAITING,
    CLEANUP,
    OPERATOR,
    OUTAGE,
    LEDGER
  }

  /**
   * Something for a person to look at.
   *
   * @param agent null if it concerns the whole swarm
   */
  public record Finding(String code, @Nullable String agent, String reason) {}

  /**
   * The seats that run, and those that should.
   *
   * @param pendingSince the first pass that asked for the raise that is under way
   */
  public record Capacity(int seats, int target, @Nullable Long pendingSince, String reason) {}
}
