package dev.rollcall.tools.hosts.gemini;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import java.time.InstantSource;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gemini CLI. Nothing can wake it, so it hears of mail only while a turn runs. */
record RunningGemini(String name, String link, InstantSource clock, boolean isScripted)
    implements RunningHost {
  /**
   * Its events, and Claude Code's names for them. Its only notification is of a permission prompt.
   */
  static final Map<String, String> EVENTS =
      Map.of(
          "SessionStart",
          "SessionStart",
          "BeforeAgent",
          "UserPromptSubmit",
          "BeforeTool",
          "PreToolUse",
          "Notification",
          "PermissionRequest",
          "AfterTool",
          "PostToolUse",
          "AfterAgent",
          "Stop");

  @Override
  public @Nullable String firstConversation() {
    return null;
  }

  @Override
  public boolean continuesTurns() {
    return true;
  }

  @Override
  public HostEvent event(Map<String, Object> fields) {
    return HookFormat.event(
        EVENTS.getOrDefault(HookFormat.text(fields, HookFormat.EVENT), ""), fields);
  }

  @Override
  public String output(HostEvent event, HookAnswer answer) {
    return answer.stop() == null
        ? HookFormat.output(event, answer)
        : Json.object().put("decision", "deny").put("reason", answer.stop()).toString();
  }

  /** No hook follows Esc. */
  @Override
  public @Nullable Kind unreported(long sinceMs) {
    return clock.millis() - sinceMs >= SILENT_TURN_MS ? Kind.TURN_ABORTED : null;
  }
}
