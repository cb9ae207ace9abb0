package dev.rollcall.tools.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A model that follows rules about what it was last told, in four vendors' APIs. */
final class MockModel implements AutoCloseable {
  static final String RESULT = "Looks right";

  private static final ObjectMapper JSON = new ObjectMapper();

  /** Claude Code only mentions MCP tools, until the model looks them up. */
  private static final String DEFERRED = "mcp__rollcall__";

  /** A call of the tool whose name ends so. */
  record Call(String tool, Map<String, Object> arguments) {}

  private record Rule(Pattern when, Function<MatchResult, Call> then) {}

  private final HttpServer server;
  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final AtomicInteger replies = new AtomicInteger();
  private volatile List<String> offered = List.of();

  MockModel() throws IOException {
    this("127.0.0.1");
  }

  MockModel(String address) throws IOException {
    server = HttpServer.create(new InetSocketAddress(address, 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  String url() {
    return "http://" + server.getAddress().getHostString() + ":" + server.getAddress().getPort();
  }

  /** The first rule that matches decides. With none, the model ends its turn. */
  void on(String regex, Function<MatchResult, Call> then) {
    rules.add(new Rule(Pattern.compile(regex, Pattern.DOTALL), then));
  }

  /** Reads its messages when told of them, and claims and completes each request that is open. */
  void workOnRequests() {
    on("claim_request: (\\w{8})", open -> new Call("claim_request", Map.of("id", open.group(1))));
    on(
        "You hold this request.*?Request (\\w{8})",
        held -> new Call("complete_request", Map.of("id", held.group(1), "result", RESULT)));
    on("Call Rollcall's receive_messages", notice -> new Call("receive_messages", Map.of()));
  }

  /** What was new in each request. */
  List<String> heard() {
    return heard;
  }

  /** The end of each request's news, for a failure's message. */
  String transcript() {
    return heard.stream()
        .map(news -> news.substring(Math.max(0, news.length() - 900)))
        .collect(Collectors.joining("\n---\n", "The model heard:\n", ""));
  }

  /** The tools of the latest request. */
  List<String> offered() {
    return offered;
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      if (!exchange.getRequestMethod().equals("POST")) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      // Requests without tools are side jobs, such as titles.
      Call call = request.path("tools").isEmpty() ? null : decide(request);
      String id = "mock" + replies.incrementAndGet();
      exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(ModelReplies.stream(path, id, call).getBytes(UTF_8));
    }
  }

  private Call decide(JsonNode request) {
    offered = toolNames(request.get("tools"));
    String news =
        news(
            Stream.of("input", "contents", "messages")
                .filter(request::has)
                .map(request::get)
                .findFirst()
                .orElseThrow());
    heard.add(news);
    for (Rule rule : rules) {
      Matcher match = rule.when().matcher(news);
      if (match.find()) {
        Call call = rule.then().apply(match);
        String name =
            offered.stream()
                .filter(t -> t.endsWith(call.tool()))
                .min(
                    Comparator.comparing((String t) -> !t.contains("rollcall"))
                        .thenComparing(String::length))
                .orElse(DEFERRED + call.tool());
        return new Call(name, call.arguments());
      }
    }
    return null;
  }

  /** Codex groups tools in namespaces, written here as {@code namespace/tool}. */
  private static List<String> toolNames(JsonNode tools) {
    List<String> names = new ArrayList<>();
    for (JsonNode tool : tools) {
      String name = (tool.has("function") ? tool.get("function") : tool).path("name").asText();
      names.add(name);
      tool.path("functionDeclarations").forEach(inner -> names.add(inner.path("name").asText()));
      tool.path("tools").forEach(inner -> names.add(name + "/" + inner.path("name").asText()));
    }
    return names;
  }

  /** All the text since the model last spoke. */
  private static String news(JsonNode items) {
    StringBuilder text = new StringBuilder();
    for (JsonNode item : items) {
      if (item.path("role").asText().matches("assistant|model")
          || item.path("type").asText().matches("function_call|custom_tool_call")) {
        text.setLength(0);
      } else {
        collect(item, text);
      }
    }
    return text.toString();
  }

  private static void collect(JsonNode node, StringBuilder text) {
    if (node.isTextual()) {
      text.append(node.asText()).append('\n');
    }
    node.forEach(child -> collect(child, text));
  }
}
