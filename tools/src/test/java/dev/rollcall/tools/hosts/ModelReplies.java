package dev.rollcall.tools.hosts;

import dev.rollcall.protocol.Json;
import dev.rollcall.tools.hosts.MockModel.Call;

/** One reply as server-sent events: a tool call or, without one, the words that end a turn. */
final class ModelReplies {
  static final String DONE = "Turn over.";

  private ModelReplies() {}

  static String stream(String path, String id, Call call) {
    String arguments = call == null ? "" : Json.string(Json.string(call.arguments()));
    if (path.contains("/messages")) {
      return anthropic(id, call, arguments);
    }
    if (path.contains("GenerateContent")) {
      return gemini(call);
    }
    return path.contains("/responses") ? responses(id, call, arguments) : chat(id, call, arguments);
  }

  private static String anthropic(String id, Call call, String arguments) {
    String block =
        call == null
            ? json("{'type':'text','text':''}")
            : json("{'type':'tool_use','id':'%s','name':'%s','input':{}}", id, call.tool());
    String delta =
        call == null
            ? json("{'type':'text_delta','text':'%s'}", DONE)
            : json("{'type':'input_json_delta','partial_json':%s}", arguments);
    return event(
            "message_start",
            "'message':{'id':'%s','type':'message','role':'assistant','model':'mock','content':[],"
                + "'usage':{'input_tokens':1,'output_tokens':1}}",
            id)
        + event("content_block_start", "'index':0,'content_block':%s", block)
        + event("content_block_delta", "'index':0,'delta':%s", delta)
        + event("content_block_stop", "'index':0")
        + event(
            "message_delta",
            "'delta':{'stop_reason':'%s'},'usage':{'output_tokens':1}",
            call == null ? "end_turn" : "tool_use")
        + event("message_stop", "'index':0");
  }

  private static String gemini(Call call) {
    String part =
        call == null
            ? json("{'text':'%s'}", DONE)
            : json(
                "{'functionCall':{'name':'%s','args':%s}}",
                call.tool(), Json.string(call.arguments()));
    return json(
        "data: {'candidates':[{'content':{'role':'model','parts':[%s]},'finishReason':'STOP'}]}\n\n",
        part);
  }

  private static String responses(String id, Call call, String arguments) {
    String item =
        call == null
            ? json(
                "{'type':'message','role':'assistant','id':'%s',"
                    + "'content':[{'type':'output_text','text':'%s'}]}",
                id, DONE)
            : json(
                "{'type':'function_call',%s,'call_id':'%s','arguments':%s}",
                namespaced(call.tool().split("/")), id, arguments);
    if (call != null && call.tool().endsWith("apply_patch")) {
      item =
          json(
              "{'type':'custom_tool_call','name':'apply_patch','call_id':'%s','input':%s}",
              id, Json.string(call.arguments().get("input")));
    }
    return event("response.created", "'response':{'id':'%s'}", id)
        + event("response.output_item.done", "'item':%s", item)
        + event("response.completed", "'response':{'id':'%s'}", id);
  }

  private static String namespaced(String[] name) {
    return name.length == 1
        ? json("'name':'%s'", name[0])
        : json("'namespace':'%s','name':'%s'", name[0], name[1]);
  }

  private static String chat(String id, Call call, String arguments) {
    String delta =
        call == null
            ? json("{'role':'assistant','content':'%s'}", DONE)
            : json(
                "{'role':'assistant','tool_calls':[{'index':0,'id':'%s','type':'function',"
                    + "'function':{'name':'%s','arguments':%s}}]}",
                id, call.tool(), arguments);
    String chunk = "data: {'id':'%s','choices':[{'index':0,'delta':%s,'finish_reason':%s}]}\n\n";
    return json(chunk, id, delta, "null")
        + json(chunk, id, "{}", json(call == null ? "'stop'" : "'tool_calls'"))
        + "data: [DONE]\n\n";
  }

  private static String event(String type, String fields, Object... values) {
    return json("event: %s\ndata: {'type':'%s',%s}\n\n", type, type, json(fields, values));
  }

  private static String json(String template, Object... values) {
    return template.replace('\'', '"').formatted(values);
  }
}
