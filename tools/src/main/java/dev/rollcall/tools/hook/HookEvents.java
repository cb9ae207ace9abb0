package dev.rollcall.tools.hook;

import dev.rollcall.tools.conversation.Conversation;
import dev.rollcall.tools.conversation.Conversations;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Takes a host's events to their conversations, and has each tool call checked before it runs. */
public final class HookEvents {
  private final RunningHost host;
  private final Conversations conversations;
  private final List<ToolCheck> checks;
  private final Path cwd;

  // Guarded by this.
  private final Map<Conversation, Recent> recent = new WeakHashMap<>();

  /** What one conversation's hooks said last. */
  private static final class Recent {
    final Map<String, Boolean> subagentCalls = new HashMap<>();
    final Set<String> stops = new HashSet<>();
    boolean subagentActs;
  }

  public HookEvents(
      RunningHost host, Conversations conversations, List<ToolCheck> checks, Path cwd) {
    this.host = host;
    this.conversations = conversations;
    this.checks = checks;
    this.cwd = cwd;
  }

  public Conversations conversations() {
    return conversations;
  }

  public RunningHost host() {
    return host;
  }

  /** The event that a hook's input describes. */
  public HostEvent read(Map<String, Object> input) {
    Map<String, Object> fields = new HashMap<>(input);
    fields.putIfAbsent("cwd", cwd.toString());
    return host.event(fields);
  }

  public HookAnswer answer(HostEvent event) {
    if (event.kind() == Kind.ENDED && host.killsAtTheEnd()) {
      conversations.close();
    }
    HookAnswer answer = conversations.report(event);
    if (event.kind() == Kind.ENDED || event.kind() == Kind.OTHER) {
      return answer;
    }
    Conversation conversation = conversations.calling(event.conversation());
    note(conversation, event);
    String stop = event.kind() == Kind.TOOL_STARTED ? reasonToStop(conversation, event) : null;
    return stop == null ? answer : new HookAnswer(null, null, stop);
  }

  /** A sub-agent's call looks like its parent's. Only the hook before it tells them apart. */
  public synchronized boolean isSubagentsCall(Conversation conversation, String tool) {
    Recent last = recent(conversation);
    return Objects.requireNonNullElse(last.subagentCalls.remove(tool), last.subagentActs);
  }

  private synchronized void note(Conversation conversation, HostEvent event) {
    Recent last = recent(conversation);
    if (event.kind().endsTurn() && !event.fromSubagent()) {
      last.stops.clear();
    }
    last.subagentActs = event.fromSubagent();
    String tool = event.rollcallTool();
    if (event.kind() == Kind.TOOL_STARTED && tool != null) {
      last.subagentCalls.put(tool, event.fromSubagent());
    }
  }

  private @Nullable String reasonToStop(Conversation conversation, HostEvent call) {
    for (ToolCheck check : checks) {
      try {
        String reason = check.reasonToStop(conversation, call);
        if (reason != null && isNew(conversation, reason)) {
          return reason;
        }
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(HookEvents.class).warn("A tool call went unchecked", e);
      }
    }
    return null;
  }

  /** A reason stops once in a turn, so that no check can hold an agent for ever. */
  private synchronized boolean isNew(Conversation conversation, String reason) {
    return recent(conversation).stops.add(reason);
  }

  private Recent recent(Conversation conversation) {
    return recent.computeIfAbsent(conversation, first -> new Recent());
  }
}
