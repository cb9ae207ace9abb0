package dev.rollcall.tools.hosts.common;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Hook input and output as Claude Code defines them. Codex shares the format, and our plugins use
 * it too, with more events: {@code TurnStart}, {@code PermissionReply} and {@code NoticeMissed}.
 */
public final class HookFormat {
  private static final JsonFactory JSON = new JsonFactory();
  private static final String EVENT = "hook_event_name";
  private static final String BACKGROUND = "background_tasks";
  private static final Set<String> NEEDED =
      Set.of(EVENT, "session_id", "prompt", "tool_name", "agent_id", "notification_type");

  private HookFormat() {}

  /**
   * Reads one event's fields, passing over a tool's input and output however large. The stream
   * stays open.
   */
  public static Map<String, Object> read(InputStream in) throws IOException {
    Map<String, Object> fields = new HashMap<>();
    try (JsonParser parser = JSON.createParser(in).disable(JsonParser.Feature.AUTO_CLOSE_SOURCE)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        JsonToken value = parser.nextToken();
        if (value == JsonToken.VALUE_STRING && NEEDED.contains(name)) {
          fields.put(name, parser.getText());
        } else if (value == JsonToken.START_ARRAY && name.equals(BACKGROUND)) {
          while (parser.nextToken() != JsonToken.END_ARRAY) {
            fields.put(BACKGROUND, true);
            parser.skipChildren();
          }
        } else {
          parser.skipChildren();
        }
      }
    }
    return fields;
  }

  public static HostEvent event(Map<String, Object> fields) {
    return new HostEvent(
        kind(fields),
        text(fields, "session_id"),
        text(fields, "tool_name"),
        fields.containsKey("agent_id"));
  }

  public static String output(HostEvent event, HookAnswer answer) {
    String forAgent = answer.forAgent();
    ObjectNode output = Json.putIfPresent(Json.object(), "systemMessage", answer.forPerson());
    if (forAgent != null && event.kind().endsTurn()) {
      output.put("decision", "block").put("reason", forAgent);
    } else if (forAgent != null) {
      String name = event.kind() == Kind.TOOL_FINISHED ? "PostToolUse" : "UserPromptSubmit";
      output
          .putObject("hookSpecificOutput")
          .put("hookEventName", name)
          .put("additionalContext", forAgent);
    }
    return output.toString();
  }

  private static Kind kind(Map<String, Object> fields) {
    return switch (text(fields, EVENT)) {
      case "SessionStart" -> Kind.OPENED;
      case "UserPromptSubmit" ->
          typed(text(fields, "prompt")) ? Kind.OPERATOR_PROMPT : Kind.TURN_STARTED;
      case "TurnStart" -> Kind.TURN_STARTED;
      case "PreToolUse" -> Kind.TOOL_STARTED;
      case "PostToolUse" -> Kind.TOOL_FINISHED;
      case "PermissionRequest" -> Kind.INPUT_ASKED;
      // A failed call ends any prompt about it, and takes no notice in its output.
      case "PermissionReply", "PostToolUseFailure" -> Kind.INPUT_GIVEN;
      case "Stop" -> fields.containsKey(BACKGROUND) ? Kind.TURN_PAUSED : Kind.TURN_FINISHED;
      case "StopFailure", "Interrupt" -> Kind.TURN_ABORTED;
      case "Notification" ->
          text(fields, "notification_type").equals("idle_prompt") ? Kind.TURN_ABORTED : Kind.OTHER;
      case "NoticeMissed" -> Kind.NOTICE_MISSED;
      case "SessionEnd" -> Kind.ENDED;
      default -> Kind.OTHER;
    };
  }

  /** Hosts report our wakes, and their own background tasks' results, as prompts. */
  private static boolean typed(String prompt) {
    return !prompt.contains(HostEvent.NOTICE_MARK) && !prompt.startsWith("<task-notification>");
  }

  private static String text(Map<String, Object> fields, String name) {
    return fields.get(name) instanceof String text ? text : "";
  }
}
