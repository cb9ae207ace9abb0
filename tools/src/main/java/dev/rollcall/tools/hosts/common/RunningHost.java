package dev.rollcall.tools.hosts.common;

import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The program that started this MCP server. The defaults describe one that we know nothing of. */
public interface RunningHost {
  RunningHost UNKNOWN = new RunningHost() {};

  /** What the roster calls it. */
  default String name() {
    return "mcp";
  }

  /** Whether a script runs it for one job, so that it should take no mail but its own. */
  default boolean isScripted() {
    return false;
  }

  /** Whether a turn runs for as long as this server does, even if no hook says so. */
  default boolean runsOneTurn() {
    return false;
  }

  /** The conversation that is there from the start. Null if an event has to name it first. */
  default @Nullable String firstConversation() {
    return UUID.randomUUID().toString();
  }

  /** The name under which hooks or an adapter look for this server. */
  default @Nullable String link() {
    return null;
  }

  /** Whether conversations run side by side. Otherwise a new one takes the last one's place. */
  default boolean holdsMany() {
    return false;
  }

  /** Whether our environment came from a shared daemon, and says nothing of this session. */
  default boolean sharesEnvironment() {
    return false;
  }

  /** Whether the answer to a finished turn can make it go on. */
  default boolean continuesTurns() {
    return false;
  }

  /** The host's own way to wake the conversation, if it has one that would work now. */
  default @Nullable Waker waker(String conversation) {
    return null;
  }

  /** Whether a caller of the link should be kept, to be sent wakes. */
  default boolean wantsLinkWaker(int present) {
    return true;
  }

  /** The key under which a tool call's {@code _meta} names its conversation. */
  default @Nullable String conversationKey() {
    return null;
  }

  /** The tool that its hooks call, if they do that and run no command. */
  default @Nullable String hookTool() {
    return null;
  }

  /** Whether a call of the {@link #hookTool} came from the conversation's own hook. */
  default boolean isOwnHook(HostEvent event, Map<String, Object> meta) {
    return false;
  }

  /** The event that a hook's input describes. */
  default HostEvent event(Map<String, Object> fields) {
    return HookFormat.event(fields);
  }

  /** The hook's output that gives the host this answer. */
  default String output(HostEvent event, HookAnswer answer) {
    return HookFormat.output(event, answer);
  }

  /** Whether it kills the server as the conversation ends, too soon for the server to leave. */
  default boolean killsAtTheEnd() {
    return false;
  }

  default void saw(HostEvent event) {}

  /** A wake started no turn. */
  default void wakeWentUnheard() {}

  /** Whether the person can interrupt a turn and leave no sign of it. */
  default boolean hidesInterrupts() {
    return false;
  }

  /** What has happened to a running turn since the given time, that no hook reports. */
  default HostEvent.@Nullable Kind unreported(long sinceMs) {
    return null;
  }
}
