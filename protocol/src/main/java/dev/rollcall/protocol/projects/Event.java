package dev.rollcall.protocol.projects;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A line of a project's log. Numbers rise by one, so a reader can tell that it missed nothing.
 *
 * @param type such as {@code agent_left}; readers skip those that they do not know
 * @param request the id of the request that it concerns
 * @param detail a reason, or a request's target
 */
public record Event(
    long seq,
    String type,
    @Nullable String agent,
    long ts,
    @Nullable String member,
    @Nullable String request,
    @Nullable String detail) {
  /** Stands in for events that are no longer kept. The log goes on after its {@code seq}. */
  public static final String GAP = "gap";

  /** Ends a stream. Its data is a problem document, not an event. */
  public static final String ERROR = "error";

  public static final String AGENT_LEFT = "agent_left";
  public static final String HOLDER_SILENT = "holder_silent";

  public static final String MEMBER_REMOVED = "member_removed";

  /**
   * Some of a log, oldest first.
   *
   * @param more whether others follow the last one's {@code seq}
   */
  public record Page(List<Event> events, boolean more) {}
}
