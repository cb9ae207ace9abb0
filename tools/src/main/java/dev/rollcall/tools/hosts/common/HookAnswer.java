package dev.rollcall.tools.hosts.common;

import org.jspecify.annotations.Nullable;

/**
 * What a conversation says to an event.
 *
 * @param forAgent a notice
 * @param forPerson a word to show in the terminal
 * @param stop why the tool call that is about to run must not, in words for the agent
 */
public record HookAnswer(
    @Nullable String forAgent, @Nullable String forPerson, @Nullable String stop) {
  public static final HookAnswer NONE = new HookAnswer(null, null);

  public HookAnswer(@Nullable String forAgent, @Nullable String forPerson) {
    this(forAgent, forPerson, null);
  }
}
