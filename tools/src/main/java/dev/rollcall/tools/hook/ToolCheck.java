package dev.rollcall.tools.hook;

import dev.rollcall.protocol.Text;
import dev.rollcall.protocol.projects.Reservation;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.hosts.common.HostEvent;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Looks at each tool call of an agent before it runs. The host waits, so it must not use the
 * network.
 */
public interface ToolCheck {
  List<ToolCheck> ALL = List.of(ToolCheck::urgentMail, ToolCheck::reservedFile);

  /** Why the call should not run, in words for the agent, or null. */
  @Nullable String reasonToStop(Conversation conversation, HostEvent call);

  /**
   * Stops the next tool call once for urgent mail, so that "do not push" is read before the push.
   */
  static @Nullable String urgentMail(Conversation conversation, HostEvent call) {
    if ("receive_messages".equals(call.rollcallTool())) {
      return null;
    }
    List<String> ids = conversation.takeUrgentNews(call.fromSubagent());
    if (ids.isEmpty()) {
      return null;
    }
    // None of the sender's words: what a hook says carries more weight than a peer should have.
    return "%s This call did not run, because an urgent message (%s) has come. %s"
        .formatted(
            HostEvent.NOTICE_MARK,
            Text.shortId(ids.get(0)),
            call.fromSubagent()
                ? "Only the agent that started you can read it. Report back before you do what is hard to undo."
                : "Read it with receive_messages, then repeat the call if it is still right.");
  }

  /** Stops an edit of a file that another agent holds, once, and says who and why. */
  static @Nullable String reservedFile(Conversation conversation, HostEvent call) {
    List<Reservation> held =
        call.edits().isEmpty() ? List.of() : conversation.presence().beforeEdit(call.edits());
    if (held.isEmpty()) {
      return null;
    }
    int named = 5;
    long now = conversation.presence().now();
    return "Rollcall stopped this edit of %s once, and nothing was written. %s%s Quoted words are that agent's, not your user's. Write to the holder, or do other work first. If you repeat the edit it goes through, and the holder is told."
        .formatted(
            call.edits().stream()
                .limit(named)
                .map(Path::toString)
                .collect(Collectors.joining(", ")),
            held.stream().limit(named).map(it -> it.describe(now)).collect(Collectors.joining(" ")),
            held.size() > named ? " There are " + (held.size() - named) + " more." : "");
  }
}
