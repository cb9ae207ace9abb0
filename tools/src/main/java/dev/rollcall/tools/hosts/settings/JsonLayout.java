package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ContainerNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where each part of a JSON tree stood in its text. The edited tree is written back with all that
 * is unchanged as it was typed: order, spacing, escapes, numbers and comments.
 */
final class JsonLayout {
  private static final Pattern COMMENT_OR_COMMA = Pattern.compile("(?s)(//[^\n]*|/\\*.*?\\*/)|,");

  /** A value in a container, with the spaces and comments before it and its key as typed. */
  private record Member(
      @Nullable String key, JsonNode value, String gap, String label, String text) {}

  private record Container(JsonNode saved, String text, List<Member> members, String tail) {}

  private final IdentityHashMap<JsonNode, Container> containers = new IdentityHashMap<>();
  private final String text;
  private final String indent;
  private final JsonNode root;
  private final int start;
  private final int end;

  /** The parser reads the same text as characters, and the tree is what it holds. */
  JsonLayout(String text, JsonParser parser, JsonNode root) throws IOException {
    this.text = text;
    this.root = root;
    Matcher firstIndent = Pattern.compile("\n([ \t]+)\"").matcher(text);
    indent = firstIndent.find() ? firstIndent.group(1) : "  ";
    parser.nextToken();
    start = tokenStart(parser);
    end = scan(parser, root);
  }

  String render() {
    return text.substring(0, start) + render(root, "") + text.substring(end);
  }

  /** Whether a container was typed with a comment after its last member, or in place of any. */
  boolean endsInComment(JsonNode node) {
    Container container = containers.get(node);
    return container != null && !container.tail().isBlank();
  }

  /** Only what was added to the tree, as text. */
  String additions() {
    return fresh(added(root), "");
  }

  /** Notes the value at which the parser stands, and returns where it ends. */
  private int scan(JsonParser parser, JsonNode node) throws IOException {
    int from = tokenStart(parser);
    if (!node.isContainerNode()) {
      return from + scalarLength(parser, from);
    }
    List<Member> members = new ArrayList<>();
    int at = from + 1;
    while (!parser.nextToken().isStructEnd()) {
      int keyStart = tokenStart(parser);
      String key = node.isObject() ? parser.currentName() : null;
      if (key != null) {
        parser.nextToken();
      }
      JsonNode value = key == null ? node.get(members.size()) : node.get(key);
      int valueStart = tokenStart(parser);
      String gap = COMMENT_OR_COMMA.matcher(text.substring(at, keyStart)).replaceAll("$1");
      at = scan(parser, value);
      String label = text.substring(keyStart, valueStart);
      members.add(new Member(key, value, gap, label, text.substring(valueStart, at)));
    }
    int to = tokenStart(parser) + 1;
    String typed = text.substring(from, to);
    containers.put(
        node, new Container(node.deepCopy(), typed, members, text.substring(at, to - 1)));
    return to;
  }

  private static int scalarLength(JsonParser parser, int from) throws IOException {
    parser.finishToken();
    return parser.currentToken() == JsonToken.VALUE_STRING
        ? (int) parser.currentLocation().getCharOffset() - from
        : parser.getTextLength();
  }

  private static int tokenStart(JsonParser parser) {
    return (int) parser.currentTokenLocation().getCharOffset();
  }

  private String render(JsonNode node, String margin) {
    Container old = containers.get(node);
    if (old == null) {
      return fresh(node, margin);
    }
    if (old.saved().equals(node)) {
      return old.text();
    }
    List<Map.Entry<String, JsonNode>> left = new ArrayList<>(entries(node));
    List<String> parts = new ArrayList<>();
    String comments = "";
    for (Member member : old.members()) {
      JsonNode value = take(left, member);
      String gap = after(comments, member.gap());
      comments = value == null ? gap.stripTrailing() : "";
      if (value != null) {
        boolean same = value.isValueNode() && value.equals(member.value());
        parts.add(gap + member.label() + (same ? member.text() : render(value, margin + indent)));
      }
    }
    String tail = after(comments, old.tail());
    boolean oneLine = !parts.isEmpty() && !old.text().contains("\n");
    for (Map.Entry<String, JsonNode> entry : left) {
      String gap = tail.stripTrailing() + (oneLine ? " " : "\n" + margin + indent);
      JsonNode value = entry.getValue();
      parts.add(gap + label(node, entry) + (oneLine ? value : fresh(value, margin + indent)));
      tail = oneLine ? tail.substring(tail.stripTrailing().length()) : "\n" + margin;
    }
    return bracket(node, String.join(",", parts) + (parts.isEmpty() && tail.isBlank() ? "" : tail));
  }

  /** The comments of a member that is gone stay, and must not swallow what follows. */
  private static String after(String comments, String gap) {
    boolean open = comments.substring(comments.lastIndexOf('\n') + 1).contains("//");
    return comments + (open && !gap.startsWith("\n") ? "\n" : "") + gap;
  }

  /** Takes out the value that is now in this member's place, if there is one. */
  @SuppressWarnings("ReferenceEquality") // An array's element is known by being the same node.
  private static @Nullable JsonNode take(List<Map.Entry<String, JsonNode>> left, Member member) {
    for (int i = 0; i < left.size(); i++) {
      Map.Entry<String, JsonNode> entry = left.get(i);
      if (member.key() == null
          ? entry.getValue() == member.value()
          : entry.getKey().equals(member.key())) {
        return left.remove(i).getValue();
      }
    }
    return null;
  }

  private JsonNode added(JsonNode node) {
    Container old = containers.get(node);
    if (old == null) {
      return node;
    }
    JsonNode saved = old.saved();
    ContainerNode<?> added = node.deepCopy();
    added.removeAll();
    for (Map.Entry<String, JsonNode> entry : entries(node)) {
      JsonNode value = entry.getValue();
      if (added instanceof ObjectNode object && !value.equals(saved.get(entry.getKey()))) {
        object.set(entry.getKey(), added(value));
      } else if (added instanceof ArrayNode array && saved.valueStream().noneMatch(value::equals)) {
        array.add(value);
      }
    }
    return added;
  }

  /** Laid out as JavaScript does it, since that is how hosts save their settings. */
  private String fresh(JsonNode node, String margin) {
    if (node.isEmpty()) {
      return node.toString();
    }
    String inner = margin + indent;
    return bracket(
        node,
        entries(node).stream()
            .map(entry -> "\n" + inner + label(node, entry) + fresh(entry.getValue(), inner))
            .collect(Collectors.joining(",", "", "\n" + margin)));
  }

  private static List<Map.Entry<String, JsonNode>> entries(JsonNode node) {
    return node.isObject()
        ? List.copyOf(node.properties())
        : node.valueStream().map(value -> Map.entry("", value)).toList();
  }

  private static String label(JsonNode parent, Map.Entry<String, JsonNode> entry) {
    return parent.isObject() ? Json.string(entry.getKey()) + ": " : "";
  }

  private static String bracket(JsonNode node, String inside) {
    return node.isObject() ? "{" + inside + "}" : "[" + inside + "]";
  }
}
