package dev.rollcall.protocol.swarm;

import dev.rollcall.protocol.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One agent as the broker sees it now. Times that never came are 0.
 *
 * @param state {@code active}, {@code idle} or {@code offline}, as the project shows it
 * @param mine whether the member who runs the controller owns it, or its bot
 * @param session the session that holds or last held its handle
 * @param claims the ids of the requests that it holds
 */
public record Observation(
    String name,
    String state,
    boolean mine,
    boolean managed,
    boolean retired,
    String session,
    long joinedAt,
    long seenAt,
    Turns turns,
    Prompts prompts,
    Declared declared,
    List<String> claims) {

  /**
   * Enough of an agent's turns to notice one that began and ended between two passes.
   *
   * @param idle whether its last report is a finished turn, or it is in {@code wait}
   * @param count how often it went from idle to working
   * @param workedAt when it last claimed or completed a request
   */
  public record Turns(boolean idle, long count, long startedAt, long finishedAt, long workedAt) {}

  /**
   * The questions that its host has put to a person.
   *
   * @param open what is being asked now
   * @param serial differs for each prompt
   * @param inTurn how many there were since a turn last finished
   */
  public record Prompts(@Nullable String open, long serial, int inTurn) {}

  /** The grounds for holds that came from the agent's side. */
  public record Declared(long waitingUntil, long cleanupUntil, long operatorPromptAt) {}

  public Observation withPrompt(String open) {
    return new Observation(
        name,
        state,
        mine,
        managed,
        retired,
        session,
        joinedAt,
        seenAt,
        turns,
        new Prompts(open, prompts.serial(), prompts.inTurn()),
        declared,
        claims);
  }

  /** Once a pass has ended its handle. */
  public Observation dismissed() {
    return new Observation(
        name, "offline", mine, managed, true, session, joinedAt, seenAt, turns, prompts, declared,
        List.of());
  }

  public boolean isOnline() {
    return !state.equals("offline");
  }

  /** Changes with all that could make it wrong to end this agent, but not with a heartbeat. */
  public String mark() {
    return Json.string(List.of(turns.idle(), turns.count(), turns.workedAt(), declared, claims));
  }
}
