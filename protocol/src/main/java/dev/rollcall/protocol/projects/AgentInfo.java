package dev.rollcall.protocol.projects;

import dev.rollcall.protocol.Address;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A name in a project, with its card.
 *
 * @param serves for a seat, the member whose controller launched it
 * @param address where its direct messages wait, whichever session it runs in
 * @param ageMs since it was last seen
 * @param managed whether it asked to be looked after by a controller
 * @param session the id of the session that has, or last had, the name
 * @param holds the ids of the requests that it has claimed
 * @param wakeable whether mail or an offer would rouse it
 * @param silent whether it holds a request, but is offline or its session is away
 * @param prompt what its host is asking a person now
 */
public record AgentInfo(
    String name,
    String owner,
    @Nullable String serves,
    Address address,
    State state,
    long ageMs,
    List<String> caps,
    String card,
    boolean managed,
    @Nullable String session,
    List<String> holds,
    boolean wakeable,
    boolean silent,
    @Nullable String prompt) {
  /** An older broker names no claims. */
  public AgentInfo {
    holds = Objects.requireNonNullElse(holds, List.of());
  }

  public enum State {
    ACTIVE,
    IDLE,
    OFFLINE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Some of a project's agents, by name.
   *
   * @param more whether others follow the last one
   */
  public record Page(List<AgentInfo> agents, boolean more) {}

  /**
   * All that a sender asks before a direct message.
   *
   * @param projectId under which the sender remembers its owner's key
   */
  public record Recipient(AgentInfo agent, String projectId) {}

  /** With what a client has checked in place of the broker's word. */
  public AgentInfo with(String owner, String card, @Nullable String prompt) {
    return new AgentInfo(
        name, owner, serves, address, state, ageMs, caps, card, managed, session, holds, wakeable,
        silent, prompt);
  }

  /** The targets whose requests it may claim. */
  public List<String> targets() {
    return targets(address, name, owner, serves, caps);
  }

  public static List<String> targets(
      Address address, String name, String owner, @Nullable String serves, List<String> caps) {
    // A mailbox is PROJECT.AGENT.DIGITS, and both names may hold dots.
    String mailbox = address.sessionId();
    String project =
        mailbox.substring(0, Math.max(0, mailbox.lastIndexOf('.') - name.length() - 1));
    return Stream.concat(targets(owner, serves, caps).stream(), Stream.of(project + "/" + name))
        .toList();
  }

  /** Those that do not depend on its name. */
  public static List<String> targets(String owner, @Nullable String serves, List<String> caps) {
    return Stream.concat(
            Stream.of(owner, serves).filter(Objects::nonNull).map(ProjectNames::memberTarget),
            caps.stream().map(ProjectNames::capabilityTarget))
        .toList();
  }
}
