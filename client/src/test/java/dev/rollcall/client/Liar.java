package dev.rollcall.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.identity.Entry;
import dev.rollcall.protocol.identity.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A real relay, as one home sees it through whatever lies a test has it tell. */
final class Liar {
  private final Map<String, Consumer<ObjectNode>> lies = new ConcurrentHashMap<>();
  private final Map<String, List<Entry>> shownLogs = new ConcurrentHashMap<>();
  private final List<String> heard = new ArrayList<>();
  private final Map<String, ObjectNode> extraWraps = new ConcurrentHashMap<>();
  private volatile String frozenStamp;

  /** Edits each reply to a path that matches, and each element of one that is a list. */
  void alter(String pathPattern, Consumer<ObjectNode> edit) {
    lies.put(pathPattern, edit);
  }

  /** Shows these entries as all of a log, and drops what the home uploads to it. */
  void show(String log, List<Entry> entries) {
    shownLogs.put(log, List.copyOf(entries));
  }

  /** As {@link #show(String, List)}, with one more entry and its wraps. */
  void show(List<Entry> entries, Log.Written next) {
    List<Entry> all = new ArrayList<>(entries);
    all.add(next.entry());
    show(next.entry().log(), all);
    ObjectNode wraps = Json.object();
    next.wraps().forEach(wrap -> wraps.withArray("wraps").add(wrap.toJson()));
    extraWraps.put(next.entry().log(), wraps);
  }

  /** From now on, says that no project has changed. */
  void freezeStamps() {
    frozenStamp = "frozen";
  }

  void stop() {
    lies.clear();
    shownLogs.clear();
    extraWraps.clear();
    frozenStamp = null;
  }

  /** The bodies of all the calls that the home has made. */
  synchronized String heard() {
    return String.join("\n", heard);
  }

  Relay around(Relay relay) {
    Intercept lying =
        (route, arguments, proceed) ->
            route.equals("call")
                ? Json.parse(
                    Json.bytes(answer(relay, (Relay.Call) arguments[0])), (Class<?>) arguments[1])
                : proceed.get();
    return lying.around(relay);
  }

  private JsonNode answer(Relay relay, Relay.Call call) {
    JsonNode body = Json.parse(Json.bytes(call.body() == null ? Map.of() : call.body()));
    synchronized (this) {
      heard.add(body.toString());
    }
    String path = call.path().split("\\?", -1)[0];
    if (path.equals("/logs/append") && shownLogs.containsKey(body.path("log").asText())) {
      return Json.object();
    }
    JsonNode reply = relay.call(call, JsonNode.class);
    if (path.equals("/logs/read")) {
      showLogs(body.path("after"), reply.withObject("logs"));
    } else if (path.endsWith("/heads")) {
      showHeads((ObjectNode) relay.call(Relay.Call.get(path), JsonNode.class), (ObjectNode) reply);
    }
    lies.forEach(
        (pattern, edit) -> {
          if (path.matches(pattern)) {
            (reply.isArray() ? reply : List.of(reply)).forEach(it -> edit.accept((ObjectNode) it));
          }
        });
    return reply;
  }

  private void showLogs(JsonNode after, ObjectNode logs) {
    shownLogs.forEach(
        (log, entries) -> {
          if (entries.isEmpty()) {
            logs.remove(log);
          } else if (after.has(log)) {
            ObjectNode page = logs.withObjectProperty(log).set("head", headOf(entries));
            page.putArray("entries")
                .addAll(entries.stream().skip(after.get(log).asLong()).map(Entry::json).toList());
            page.withArray("wraps")
                .addAll(extraWraps.getOrDefault(log, Json.object()).withArray("wraps"));
          }
        });
  }

  private void showHeads(ObjectNode whole, ObjectNode reply) {
    if (frozenStamp != null || !shownLogs.isEmpty()) {
      reply.setAll(whole);
      shownLogs.forEach(
          (log, entries) -> {
            if (entries.isEmpty()) {
              reply.withObject("heads").remove(log);
            } else {
              reply.withObject("heads").set(log, headOf(entries));
            }
          });
      String moving = Integer.toHexString(reply.get("heads").toString().hashCode());
      reply.put("stamp", frozenStamp != null ? frozenStamp : moving);
    }
  }

  private static ObjectNode headOf(List<Entry> entries) {
    return entries.get(entries.size() - 1).head().toJson();
  }
}
