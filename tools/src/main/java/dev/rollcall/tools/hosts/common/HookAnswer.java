package dev.rollcall.tools.hosts.common;

import org.jspecify.annotations.Nullable;

/**
 * What a conversation says to an event: a notice for the agent, a word for the person, or neither.
 */
public record HookAnswer(@Nullable String forAgent, @Nullable String forPerson) {
  public static final HookAnswer NONE = new HookAnswer(null, null);
}
