package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The {@code hooks} setting in Claude Code's shape: events, their groups, and each group's
 * handlers. Ours go last and then stay put, since Codex trusts a hook by its position.
 */
public record HookTable(JsonSettings settings, Handlers ours) {
  private static final String HOOKS = "hooks";

  /** Knows our handlers. */
  public interface Handlers {
    /** What tells it from our others on the same event. Null if it is not ours. */
    @Nullable String role(JsonNode handler);

    /** Whether its command is to stay as the person has written it. */
    default boolean keepsCommand(JsonNode handler) {
      return false;
    }
  }

  /** Leaves exactly these handlers of ours, by event, and everyone else's. */
  public void set(Map<String, List<ObjectNode>> wanted) {
    JsonNode table = settings.root().path(HOOKS);
    Set<String> events = new TreeSet<>(wanted.keySet());
    table.fieldNames().forEachRemaining(events::add);
    List<String> removed = new ArrayList<>();
    List<String> added = new ArrayList<>();
    for (String event : events) {
      JsonNode before = table.path(event).deepCopy();
      List<ObjectNode> missing = new ArrayList<>(wanted.getOrDefault(event, List.of()));
      if (table.path(event) instanceof ArrayNode groups) {
        groups.removeIf(group -> isEmptiedBy(missing, group));
      }
      if (!missing.isEmpty()) {
        ArrayNode groups = settings.array(settings.object(settings.root(), HOOKS), event);
        groups
            .addObject()
            .putArray(HOOKS)
            .addAll(missing.stream().map(ObjectNode::deepCopy).toList());
      }
      if (!settings.root().path(HOOKS).path(event).equals(before)) {
        (wanted.containsKey(event) ? added : removed).add(event);
      }
    }
    if (!added.isEmpty()) {
      settings.edited("+ hooks on " + String.join(", ", added));
    }
    if (!removed.isEmpty()) {
      removed.forEach(event -> settings.prune(table, event));
      settings.prune(settings.root(), HOOKS);
      settings.edited("- hooks on " + String.join(", ", removed));
    }
  }

  /** Updates our handlers in a group, ticks them off the missing ones, and removes any surplus. */
  private boolean isEmptiedBy(List<ObjectNode> missing, JsonNode group) {
    return group.path(HOOKS) instanceof ArrayNode handlers
        && !handlers.isEmpty()
        && handlers.removeIf(each -> ours.role(each) != null && !update(each, missing)).isEmpty();
  }

  private boolean update(JsonNode handler, List<ObjectNode> missing) {
    for (ObjectNode wanted : missing) {
      if (Objects.equals(ours.role(wanted), ours.role(handler))) {
        ObjectNode fields = wanted.deepCopy();
        if (ours.keepsCommand(handler)) {
          fields.remove("command");
        }
        if (handler.has("timeout")) {
          fields.remove("timeout");
        }
        ((ObjectNode) handler).setAll(fields);
        return missing.remove(wanted);
      }
    }
    return false;
  }
}
