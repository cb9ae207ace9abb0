package dev.rollcall.tools.hosts.qwen;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.HostProgram;
import dev.rollcall.tools.hosts.common.RunningHost;
import dev.rollcall.tools.hosts.common.Waker;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Qwen Code, which is woken through its inbox socket. */
record RunningQwen(String name, String link, Context context, boolean isScripted)
    implements RunningHost {
  @Override
  public @Nullable String firstConversation() {
    return context.variable("QWEN_CODE_SESSION_ID");
  }

  @Override
  public boolean continuesTurns() {
    return true;
  }

  /** The prompt hook also follows each tool result, and our own notice at the end of a turn. */
  @Override
  public HostEvent event(Map<String, Object> fields) {
    HostEvent event = HookFormat.event(fields);
    boolean typed = fields.containsKey("submitted_prompt");
    return event.kind() == Kind.OPERATOR_PROMPT && !typed ? event.as(Kind.TURN_STARTED) : event;
  }

  /** A script's socket would be that of the session that runs it. */
  @Override
  public @Nullable Waker waker(String conversation) {
    String socket = context.variable("QWEN_CODE_MESSAGING_SOCKET");
    return socket == null || isScripted ? null : notice -> post(socket, notice);
  }

  private void post(String socket, String notice) throws IOException {
    ObjectNode auth = Json.object().put("msgV", 1).put("type", "auth");
    auth.put("token", context.variable("QWEN_CODE_MESSAGING_TOKEN"));
    ObjectNode message = Json.object().put("msgV", 1).put("type", "user");
    message.put("msgId", UUID.randomUUID().toString());
    message.putObject("message").put("role", "user").put("content", notice);
    HostProgram.post(socket, auth, message);
  }
}
