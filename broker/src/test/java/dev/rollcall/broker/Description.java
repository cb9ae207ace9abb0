package dev.rollcall.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.rollcall.broker.testing.Response;
import dev.rollcall.broker.testing.Wire;
import dev.rollcall.protocol.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** An OpenAPI document, and requests that are checked against it together with their replies. */
final class Description {
  private static final SchemaRegistry SCHEMAS =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);

  private final JsonNode document;
  private final Map<String, JsonNode> operations = new TreeMap<>();
  private final Set<String> untried;

  Description(String text) {
    document = Json.parse(text.replace("#/components/schemas/", "#/$defs/"));
    // Clients must tolerate new fields, but the description may leave none out.
    refuseOtherFields(document);
    for (Map.Entry<String, JsonNode> path : document.get("paths").properties()) {
      for (Map.Entry<String, JsonNode> item : path.getValue().properties()) {
        if (!item.getKey().equals("parameters")) {
          operations.put(
              item.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey(), item.getValue());
        }
      }
    }
    untried = new TreeSet<>(operations.keySet());
  }

  /** The credentials that each operation takes, by names such as {@code POST /send}. */
  Map<String, List<String>> credentials() {
    Map<String, List<String>> credentials = new TreeMap<>();
    operations.forEach(
        (name, operation) -> {
          JsonNode choices = (operation.has("security") ? operation : document).get("security");
          credentials.put(
              name, choices.valueStream().map(choice -> choice.fieldNames().next()).toList());
        });
    return credentials;
  }

  /** The operations that no call has yet succeeded with. */
  Set<String> untried() {
    return untried;
  }

  /** Makes a request such as {@code GET /roster?pubkey=…}, which must succeed. */
  JsonNode call(Wire wire, String request) {
    return call(wire, request, "");
  }

  /** The body is written as for {@link Wire#post}. */
  JsonNode call(Wire wire, String request, String json, Object... arguments) {
    String name = operationOf(request);
    JsonNode operation = operations.get(name);
    String body = json.replace('\'', '"').formatted(arguments);
    assertThat(operation.has("requestBody")).as("%s has a body", name).isEqualTo(!body.isEmpty());
    if (!body.isEmpty() && !operation.at("/requestBody/content").has("application/octet-stream")) {
      validate(name, operation.at("/requestBody/content/application~1json/schema"), body);
    }
    String[] line = request.split("[ ?&]");
    assertThat(Stream.of(line).skip(2).map(pair -> pair.split("=")[0]))
        .isSubsetOf(operation.path("parameters").findValuesAsText("name"));

    String target = request.split(" ")[1];
    Response reply =
        wire.write(wire.head(line[0], target, body.getBytes(UTF_8).length) + body).read();
    JsonNode described = operation.get("responses").get(Integer.toString(reply.status()));
    assertThat(described).as("%s answered %s", name, reply).isNotNull();
    untried.remove(name);
    return check(name, described, reply);
  }

  void checkProblem(Response reply) {
    check("a problem", document.at("/components/responses/Problem"), reply);
  }

  private JsonNode check(String name, JsonNode described, Response reply) {
    for (Map.Entry<String, JsonNode> header : described.path("headers").properties()) {
      assertThat(reply.headers()).containsKey(header.getKey().toLowerCase(Locale.ROOT));
    }
    String type = reply.headers().getOrDefault("content-type", "").split(";")[0];
    JsonNode content = described.path("content");
    assertThat(content.has(type) || (content.isEmpty() && type.isEmpty()))
        .as("%s answers with '%s'", name, type)
        .isTrue();
    return type.endsWith("json")
        ? validate(name, content.get(type).get("schema"), reply.body())
        : Json.object();
  }

  private JsonNode validate(String name, JsonNode schema, String text) {
    ObjectNode whole = schema.deepCopy();
    whole.set("$defs", document.at("/components/schemas"));
    JsonNode value = Json.parse(text);
    assertThat(SCHEMAS.getSchema(whole).validate(value)).as("%s: %s", name, text).isEmpty();
    return value;
  }

  private String operationOf(String request) {
    String withoutQuery = request.split("\\?")[0];
    return operations.keySet().stream()
        .filter(name -> withoutQuery.matches(name.replaceAll("\\{\\w+}", "[^/]+")))
        .findFirst()
        .orElseThrow(() -> new AssertionError(request + " is not described"));
  }

  private static void refuseOtherFields(JsonNode node) {
    node.forEach(Description::refuseOtherFields);
    if (node instanceof ObjectNode schema && schema.has("properties")) {
      schema.putIfAbsent("additionalProperties", schema.booleanNode(false));
    }
  }
}
