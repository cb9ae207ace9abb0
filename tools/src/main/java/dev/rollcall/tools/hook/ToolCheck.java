package dev.rollcall.tools.hook;

import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.hosts.common.HostEvent;
import org.jspecify.annotations.Nullable;

/**
 * Looks at each tool call of an agent before it runs. The host waits, so it must not use the
 * network.
 */
public interface ToolCheck {
  /** Why the call should not run, in words for the agent, or null. */
  @Nullable String reasonToStop(Conversation conversation, HostEvent call);
}
