package dev.rollcall.tools.hook;

import dev.rollcall.protocol.Text;
import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.hosts.common.HostEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stops the next tool call once for urgent mail, so that "do not push" is read before the push. */
public final class UrgentMailCheck implements ToolCheck {
  @Override
  public @Nullable String reasonToStop(Conversation conversation, HostEvent call) {
    if (call.detail().contains("rollcall") && call.detail().endsWith("receive_messages")) {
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
}
