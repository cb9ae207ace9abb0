package dev.rollcall.tools.mcp;

import dev.rollcall.tools.conversation.Conversation;
import io.modelcontextprotocol.spec.McpSchema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A tool as the model sees it. Every word here is paid for on each of the user's turns. */
record Tool(
    String name, String description, List<Parameter> parameters, Handler handler, Effect effect) {
  /** What a call does. */
  enum Effect {
    READS,
    ACTS,
    /** It can undo the work of others. */
    DESTROYS,
    /** It takes the agent's mail, or changes who the agent is. No sub-agent may do that. */
    CHANGES_AGENT
  }

  Tool(String name, String description, List<Parameter> parameters, Handler handler) {
    this(name, description, parameters, handler, Effect.ACTS);
  }

  Tool that(Effect other) {
    return new Tool(name, description, parameters, handler, other);
  }

  /** Answers a call in words for the model, or throws a {@code RollcallException}. */
  interface Handler {
    String call(Conversation conversation, Call call);
  }

  /** One argument, with its JSON Schema type. An array is one of strings. */
  record Parameter(String name, String type, String description, boolean required) {
    static Parameter required(String name, String description) {
      return new Parameter(name, "string", description, true);
    }

    static Parameter optional(String name, String description) {
      return new Parameter(name, "string", description, false);
    }

    Parameter ofType(String other) {
      return new Parameter(name, other, description, required);
    }

    private Map<String, Object> schema() {
      Map<String, Object> schema = new LinkedHashMap<>();
      schema.put("type", type);
      if (type.equals("array")) {
        schema.put("items", Map.of("type", "string"));
      }
      if (!description.isEmpty()) {
        schema.put("description", description);
      }
      return schema;
    }
  }

  McpSchema.Tool definition() {
    Map<String, Object> properties = new LinkedHashMap<>();
    parameters.forEach(parameter -> properties.put(parameter.name(), parameter.schema()));
    List<String> required =
        parameters.stream().filter(Parameter::required).map(Parameter::name).toList();
    // In a fixed order, so that the host's prompt cache outlasts a restart.
    Map<String, Object> schema = new LinkedHashMap<>();
    schema.put("type", "object");
    schema.put("properties", properties);
    if (!required.isEmpty()) {
      schema.put("required", required);
    }
    McpSchema.ToolAnnotations.Builder hints = McpSchema.ToolAnnotations.builder();
    if (effect == Effect.READS) {
      hints.readOnlyHint(true);
    } else {
      hints.destructiveHint(effect == Effect.DESTROYS);
    }
    return McpSchema.Tool.builder(name, schema)
        .description(description)
        .annotations(hints.build())
        .build();
  }
}
