package dev.rollcall.tools.hosts.copilot;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.common.HookAnswer;
import dev.rollcall.tools.hosts.common.HookFormat;
import dev.rollcall.tools.hosts.common.HostEvent;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import dev.rollcall.tools.hosts.common.RunningHost;
import java.time.InstantSource;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One session of Copilot CLI. Our extension brings its wakes, where extensions run. */
record RunningCopilot(String session, InstantSource clock, boolean isScripted)
    implements RunningHost {
  @Override
  public String name() {
    return "copilot";
  }

  /** After {@code /clear} we start before the old session ends, and would miss its mail. */
  @Override
  public @Nullable String firstConversation() {
    return null;
  }

  @Override
  public String link() {
    return "copilot-" + session;
  }

  @Override
  public boolean continuesTurns() {
    return true;
  }

  @Override
  public boolean killsAtTheEnd() {
    return true;
  }

  @Override
  public HostEvent event(Map<String, Object> fields) {
    if (HookFormat.text(fields, "notification_type").equals("permission_prompt")) {
      return new HostEvent(Kind.INPUT_ASKED, session);
    }
    // This comes for approved tools too, so it does not mean that the person is asked.
    if (HookFormat.text(fields, "hookName").equals("permissionRequest")) {
      return new HostEvent(Kind.OTHER, session, HookFormat.text(fields, "toolName"), false);
    }
    HostEvent event = HookFormat.event(fields);
    // In an editor, a session is said to be complete after each of its turns.
    boolean goesOn = HookFormat.text(fields, "reason").equals("complete") && !isScripted;
    Kind kind = goesOn ? Kind.OTHER : event.kind();
    // A sub-agent has a session id of its own.
    return new HostEvent(kind, session, event.detail(), event.fromSubagent(), event.edits());
  }

  @Override
  public String output(HostEvent event, HookAnswer answer) {
    if (answer.forPerson() != null) {
      return Json.object().put("type", "progress").put("message", answer.forPerson()) + "\n{}";
    }
    // No setting approves a server's tools in every folder, and a woken agent has nobody to ask.
    if (event.kind() == Kind.OTHER && event.detail().matches("rollcall[-/][a-z_]+")) {
      return Json.object().put("behavior", "allow").toString();
    }
    return answer.forAgent() == null || event.kind().endsTurn()
        ? HookFormat.output(event, answer)
        : Json.object().put("additionalContext", answer.forAgent()).toString();
  }

  /** Only the extension reports Esc. */
  @Override
  public @Nullable Kind unreported(long sinceMs) {
    return clock.millis() - sinceMs >= SILENT_TURN_MS ? Kind.TURN_ABORTED : null;
  }
}
