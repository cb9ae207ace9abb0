package dev.rollcall.tools.host;

import dev.rollcall.tools.cli.Context;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The program that started this MCP server. The defaults describe one that we know nothing of. */
public interface Host {
  /** The hosts that can be named on the command line. */
  enum Name {
    CLAUDE,
    CODEX,
    OPENCODE,
    PI,
    OTHER;

    /** Variables may be inherited from an outer host, so only the handshake is believed. */
    public static Name ofClient(String clientName) {
      return switch (clientName) {
        case "claude-code" -> CLAUDE;
        case "codex-mcp-client" -> CODEX;
        default -> OTHER;
      };
    }

    /** The host, given the link that its adapter chose, if it has one. */
    public Host create(Context context, @Nullable String link) {
      return switch (this) {
        case CLAUDE -> new ClaudeCode(context);
        case CODEX -> new Codex(context);
        case OPENCODE, PI ->
            link == null
                ? new Host() {}
                : new Adapted(name().toLowerCase(Locale.ROOT), link, this == OPENCODE);
        case OTHER -> new Host() {};
      };
    }
  }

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
  default boolean wantsAttendant(int present) {
    return true;
  }

  default void saw(HostEvent event) {}

  /** A wake started no turn. */
  default void wakeWentUnheard() {}

  /** What has happened to a running turn since the given time, that no hook reports. */
  default HostEvent.@Nullable Kind unreported(long sinceMs) {
    return null;
  }
}
