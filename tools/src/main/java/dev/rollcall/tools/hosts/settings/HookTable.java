package dev.rollcall.tools.hosts.settings;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The {@code hooks} setting that Claude Code and Codex share: events, their groups, and each
 * group's handlers. Ours go last and then stay put, since Codex trusts a hook by its position.
 */
public final class HookTable {
  private static final String HOOKS = "hooks";

  private final JsonSettings settings;
  private final Predicate<JsonNode> ours;

  public HookTable(JsonSettings settings, Predicate<JsonNode> ours) {
    this.settings = settings;
    this.ours = ours;
  }

  /** Leaves exactly these handlers of ours, by event, and everyone else's. */
  public void set(Map<String, List<ObjectNode>> wanted) {
    JsonNode table = settings.root().path(HOOKS);
    TreeSet<String> events = new TreeSet<>(wanted.keySet());
    table.fieldNames().forEachRemaining(events::add);
    List<String> removed = new ArrayList<>();
    List<String> added = new ArrayList<>();
    for (String event : events) {
      List<ObjectNode> handlers = wanted.getOrDefault(event, List.of());
      List<JsonNode> present = ownHandlers(table.path(event));
      if (present.equals(handlers)) {
        continue;
      }
      removeOwnHandlers(table.path(event));
      if (handlers.isEmpty()) {
        JsonSettings.prune(table, event);
        removed.add(event);
      } else {
        ArrayNode groups = settings.array(settings.object(settings.root(), HOOKS), event);
        groups.addObject().putArray(HOOKS).addAll(handlers);
        added.add(event);
      }
    }
    if (!added.isEmpty()) {
      settings.edited("+ hooks on " + String.join(", ", added));
    }
    if (!removed.isEmpty()) {
      JsonSettings.prune(settings.root(), HOOKS);
      settings.edited("- hooks on " + String.join(", ", removed));
    }
  }

  private List<JsonNode> ownHandlers(JsonNode groups) {
    return groups.valueStream().flatMap(g -> g.path(HOOKS).valueStream()).filter(ours).toList();
  }

  private void removeOwnHandlers(JsonNode groups) {
    for (Iterator<JsonNode> group = groups.iterator(); group.hasNext(); ) {
      if (group.next().path(HOOKS) instanceof ArrayNode handlers
          && handlers.valueStream().anyMatch(ours)
          && handlers.removeIf(ours).isEmpty()) {
        group.remove();
      }
    }
  }
}
