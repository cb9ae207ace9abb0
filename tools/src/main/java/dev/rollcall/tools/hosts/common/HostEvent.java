package dev.rollcall.tools.hosts.common;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened in a conversation, in the same terms for every host.
 *
 * @param conversation the host's id for it
 * @param detail the tool that it is about, as the host names it; for {@link Kind#OPENED}, why
 * @param fromSubagent whether a helper did it, which the conversation's own agent does not see
 * @param edits the files that a {@link Kind#TOOL_STARTED} is about to change, as absolute paths
 */
public record HostEvent(
    Kind kind, String conversation, String detail, boolean fromSubagent, List<Path> edits) {
  /** The start of every notice that Rollcall gives an agent. */
  public static final String NOTICE_MARK = "[Rollcall notice]";

  /** The detail of a conversation that opened by {@code /clear} or {@code /new}. */
  public static final String CLEARED = "clear";

  /** What happened. */
  public enum Kind {
    /** The conversation began, was resumed or was compacted. */
    OPENED,
    /** The person typed a prompt. */
    OPERATOR_PROMPT,
    /** A turn began, and not by a prompt of the person's. */
    TURN_STARTED,
    TOOL_STARTED,
    TOOL_FINISHED,
    /** The agent waits for the person's permission or answer. */
    INPUT_ASKED,
    INPUT_GIVEN,
    TURN_FINISHED,
    /** The turn finished, but work that it started goes on in the background. */
    TURN_PAUSED,
    /** The turn was interrupted, or failed. */
    TURN_ABORTED,
    /** The answer that held a notice came too late for the host. */
    NOTICE_MISSED,
    ENDED,
    /** It only shows that the host is there. */
    OTHER;

    public boolean endsTurn() {
      return this == TURN_FINISHED || this == TURN_PAUSED || this == TURN_ABORTED;
    }
  }

  public HostEvent(Kind kind, String conversation, String detail, boolean fromSubagent) {
    this(kind, conversation, detail, fromSubagent, List.of());
  }

  public HostEvent(Kind kind, String conversation) {
    this(kind, conversation, "", false);
  }

  /** The same event, where a host means something else by it. */
  public HostEvent as(Kind meant) {
    return new HostEvent(meant, conversation, detail, fromSubagent, edits);
  }

  /** Which of our tools it is about, without the prefix that each host spells in its own way. */
  public @Nullable String rollcallTool() {
    return detail.contains("rollcall") ? detail.replaceFirst(".*rollcall[_/-]+", "") : null;
  }
}
