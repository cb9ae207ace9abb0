package dev.rollcall.tools.mcp;

import dev.rollcall.client.Handover;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of a tool. Models fill unused arguments with null or "", so those count as absent. */
final class Call {
  /** Set by the opencode adapter, over anything that the model wrote. */
  private static final String CONVERSATION = "_conversation";

  private final Tool tool;
  private final Map<String, Object> values;
  private final List<Consumer<Boolean>> listeners = new ArrayList<>();

  Call(Tool tool, Map<String, Object> values) {
    this.tool = tool;
    this.values = values;
  }

  /** The calling conversation, as our plugin names it, or else as the host does. */
  @Nullable String conversation(@Nullable Object namedByHost) {
    return Objects.toString(values.getOrDefault(CONVERSATION, namedByHost), null);
  }

  /** Ignoring a misspelt name would do something else than was asked. */
  void requireKnownArguments() {
    List<String> known = tool.parameters().stream().map(Tool.Parameter::name).toList();
    for (String name : values.keySet()) {
      if (!known.contains(name) && !name.equals(CONVERSATION)) {
        String takes = known.isEmpty() ? "none" : String.join(", ", known);
        throw ErrorCode.BAD_REQUEST.because(
            "There is no argument %s. %s takes %s."
                .formatted(Quote.field(name, 40), tool.name(), takes));
      }
    }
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

  /** Runs if the result does not reach the host, or the host no longer wants it. */
  void ifLost(Runnable undo) {
    listeners.add(
        delivered -> {
          if (!delivered) {
            undo.run();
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
    Object value = values.get(name);
    if (value == null || value.equals("") || value.equals(List.of())) {
      return null;
    }
    if (value instanceof List<?> items && items.stream().allMatch(String.class::isInstance)) {
      return items.stream().map(String.class::cast).toList();
    }
    throw mustBe(name, "an array of strings");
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
    if (value == null) {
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
