package dev.rollcall.tools.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Handover;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.tools.cli.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;

/** One call of a tool. Models fill unused arguments with null or "", so those count as absent. */
final class Call {
  /** Set by the opencode plugin, over anything that the model wrote. */
  private static final String CONVERSATION = "_conversation";

  private final Tool tool;
  private final Context context;
  private final BooleanSupplier wanted;
  private final Map<String, Object> values;
  private final List<Consumer<Boolean>> listeners = new ArrayList<>();

  Call(Tool tool, Map<String, Object> values, Context context, BooleanSupplier wanted) {
    this.tool = tool;
    this.values = values;
    this.context = context;
    this.wanted = wanted;
  }

  Context context() {
    return context;
  }

  /** The calling conversation, as our plugin names it, or else as the host does. */
  @Nullable String conversation(@Nullable Object namedByHost) {
    return Objects.toString(values.getOrDefault(CONVERSATION, namedByHost), null);
  }

  /**
   * Hosts add arguments of their own, which are ignored. But to ignore a misspelt one would do
   * something else than was asked. Returns a line for the result, or "".
   */
  String checkArguments() {
    List<String> known = tool.parameters().stream().map(Tool.Parameter::name).toList();
    List<String> unknown =
        values.keySet().stream()
            .filter(name -> !known.contains(name) && !name.equals(CONVERSATION))
            .sorted()
            .toList();
    boolean incomplete =
        tool.parameters().stream()
            .anyMatch(each -> each.required() && values.get(each.name()) == null);
    for (String name : unknown) {
      if (incomplete || known.stream().anyMatch(ours -> isNearMiss(Quote.field(name, 40), ours))) {
        throw ErrorCode.BAD_REQUEST.because(
            "There is no argument %s. %s takes %s."
                .formatted(Quote.field(name, 40), tool.name(), String.join(", ", known)));
      }
    }
    return unknown.isEmpty()
        ? ""
        : "\nIgnored arguments: " + Quote.field(String.join(", ", unknown), 100) + ".";
  }

  /** A slip of a letter or two, the same beginning, or one name as a word of the other. */
  private static boolean isNearMiss(String given, String ours) {
    String name = given.replaceAll("(?<=[a-z])(?=[A-Z])|\\W+", "_").toLowerCase(Locale.ROOT);
    List<String> words = List.of(name.split("_"));
    String letters = name.replace("_", "");
    String ourLetters = ours.replace("_", "");
    return new LevenshteinDistance(ours.length() > 3 ? 2 : 1).apply(letters, ourLetters) >= 0
        || letters.regionMatches(0, ourLetters, 0, 3)
        || words.contains(ours)
        || (letters.length() > 3 && ourLetters.contains(letters));
  }

  /** False once the host has cancelled it. */
  boolean isWanted() {
    return wanted.getAsBoolean();
  }

  /** This mail is in the result, and is read only if the result reaches the host. */
  void confirmOnDelivery(Handover taken) {
    listeners.add(
        delivered -> {
          if (delivered) {
            taken.confirm();
          } else {
            taken.close();
          }
        });
  }

  void settle(boolean delivered) {
    listeners.forEach(listener -> listener.accept(delivered));
  }

  String text(String name) {
    String text = optionalText(name);
    if (text == null) {
      throw mustBe(name, "given");
    }
    return text;
  }

  String text(String name, String ifAbsent) {
    return Objects.requireNonNullElse(optionalText(name), ifAbsent);
  }

  /** Empty if absent. */
  List<String> texts(String name) {
    return Objects.requireNonNullElse(optionalTexts(name), List.of());
  }

  @Nullable String optionalText(String name) {
    Object value = values.getOrDefault(name, "");
    if (value == null || value.equals("")) {
      return null;
    }
    if (value instanceof String text) {
      return text;
    }
    throw mustBe(name, "a string");
  }

  @Nullable List<String> optionalTexts(String name) {
    Object value = values.get(name) instanceof String text ? asList(text) : values.get(name);
    if (value == null || value.equals(List.of())) {
      return null;
    }
    if (value instanceof List<?> items && items.stream().allMatch(String.class::isInstance)) {
      return items.stream().map(String.class::cast).toList();
    }
    throw mustBe(name, "an array of strings");
  }

  /** Some hosts send an array as its JSON text. */
  private static Object asList(String text) {
    if (!text.stripLeading().startsWith("[")) {
      return text.isEmpty() ? List.of() : text;
    }
    try {
      return Json.parse(text).valueStream().map(JsonNode::textValue).toList();
    } catch (RollcallException notJson) {
      return text;
    }
  }

  /** False if absent. */
  boolean flag(String name) {
    return switch (Objects.toString(values.get(name), "")) {
      case "true" -> true;
      case "false", "" -> false;
      default -> throw mustBe(name, "true or false");
    };
  }

  int requiredCount(String name) {
    if (values.get(name) == null) {
      throw mustBe(name, "given");
    }
    return count(name);
  }

  /** Zero if absent. */
  int count(String name) {
    Object value = values.get(name);
    if (value == null || value.equals("")) {
      return 0;
    }
    if (!value.toString().matches("\\d{1,9}")) {
      throw mustBe(name, "a whole number, 0 or more");
    }
    return Integer.parseInt(value.toString());
  }

  private static RollcallException mustBe(String name, String what) {
    return ErrorCode.BAD_REQUEST.because("\"" + name + "\" must be " + what + ".");
  }
}
