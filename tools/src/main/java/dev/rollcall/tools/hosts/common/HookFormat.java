package dev.rollcall.tools.hosts.common;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.common.HostEvent.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Hook input and output as Claude Code defines them. Most other hosts share the format, and our
 * plugins use it too, with more events: {@code TurnStart}, {@code PermissionReply} and {@code
 * NoticeMissed}.
 */
public final class HookFormat {
  private static final JsonFactory JSON = new JsonFactory();
  private static final String BACKGROUND = "background_tasks";
  private static final String TOOL_INPUT = "tool_input";

  /** The field that names the event. */
  public static final String EVENT = "hook_event_name";

  private HookFormat() {}

  /**
   * Reads one event's fields, passing over a tool's output however large. The stream stays open.
   */
  public static Map<String, Object> read(InputStream in) throws IOException {
    try (JsonParser parser = JSON.createParser(in).disable(JsonParser.Feature.AUTO_CLOSE_SOURCE)) {
      parser.nextToken();
      return texts(parser, name -> !name.equals("tool_response"));
    }
  }

  private static Map<String, Object> texts(JsonParser parser, Predicate<String> needed)
      throws IOException {
    Map<String, Object> fields = new HashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      JsonToken value = parser.nextToken();
      if (value == JsonToken.VALUE_STRING && needed.test(name)) {
        fields.put(name, parser.getText());
      } else if (value == JsonToken.START_OBJECT && name.equals(TOOL_INPUT)) {
        fields.put(name, texts(parser, EditedFiles::needs));
      } else if (value == JsonToken.START_ARRAY && name.equals(BACKGROUND)) {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          fields.put(BACKGROUND, true);
          parser.skipChildren();
        }
      } else {
        parser.skipChildren();
      }
    }
    return fields;
  }

  public static HostEvent event(Map<String, Object> fields) {
    return event(text(fields, EVENT), fields);
  }

  /** For a host that has its own name for this event of Claude Code's. */
  public static HostEvent event(String name, Map<String, Object> fields) {
    Kind kind = kind(name, fields);
    String tool = text(fields, "tool_name");
    List<Path> edits =
        kind == Kind.TOOL_STARTED
            ? EditedFiles.of(tool, fields.get(TOOL_INPUT), text(fields, "cwd"))
            : List.of();
    String detail = kind == Kind.OPENED ? text(fields, "source") : tool;
    return new HostEvent(
        kind, text(fields, "session_id"), detail, !text(fields, "agent_id").isEmpty(), edits);
  }

  public static String output(HostEvent event, HookAnswer answer) {
    String forAgent = answer.forAgent();
    ObjectNode output = Json.putIfPresent(Json.object(), "systemMessage", answer.forPerson());
    if (answer.stop() != null) {
      output
          .putObject("hookSpecificOutput")
          .put("hookEventName", "PreToolUse")
          .put("permissionDecision", "deny")
          .put("permissionDecisionReason", answer.stop());
    } else if (forAgent != null && event.kind().endsTurn()) {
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

  private static Kind kind(String name, Map<String, Object> fields) {
    return switch (name) {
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

  /** A field's text, or "" if it has none. */
  public static String text(Map<String, Object> fields, String name) {
    return fields.get(name) instanceof String text ? text : "";
  }
}
