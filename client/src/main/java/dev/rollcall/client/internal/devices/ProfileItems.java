package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a profile holds. Devices merge it item by item, so an old profile undoes nothing. Pure.
 *
 * @param items by {@code KIND/NAME}
 */
record ProfileItems(Map<String, Item> items) {
  static final ProfileItems NONE = new ProfileItems(Map.of());

  // Far above any honest count, and far enough below the largest number that one can always follow.
  private static final long MAX_LEAP = 1L << 20;

  /**
   * @param value null once it was removed
   * @param changes how often it has changed
   * @param by the device that changed it last
   */
  record Item(@Nullable String value, long changes, Pubkey by) {}

  static ProfileItems fromJson(JsonNode json) {
    Map<String, Item> items = new HashMap<>();
    for (Map.Entry<String, JsonNode> entry : json.properties()) {
      JsonNode item = entry.getValue();
      items.put(
          entry.getKey(),
          new Item(
              Json.optionalText(item, "value"),
              Json.integer(item, "changes"),
              Pubkey.parse(Json.text(item, "by"))));
    }
    return new ProfileItems(items);
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object();
    items.forEach(
        (name, item) ->
            Json.putIfPresent(json.putObject(name), "value", item.value)
                .put("changes", item.changes)
                .put("by", item.by.toString()));
    return json;
  }

  @Nullable String value(String name) {
    Item item = items.get(name);
    return item == null ? null : item.value;
  }

  /** With what a device has changed between two looks at its own files. */
  ProfileItems withChanges(Map<String, String> before, Map<String, String> now, Pubkey device) {
    Map<String, Item> next = new HashMap<>(items);
    Set<String> names = new HashSet<>(before.keySet());
    names.addAll(now.keySet());
    for (String name : names) {
      String value = now.get(name);
      if (!Objects.equals(value, before.get(name)) && !Objects.equals(value, value(name))) {
        next.put(name, new Item(value, changes(name) + 1, device));
      }
    }
    return new ProfileItems(next);
  }

  /**
   * The item that has changed more often wins. Among equals a removal does, then the higher key.
   */
  ProfileItems merge(ProfileItems other) {
    Comparator<Item> order =
        Comparator.comparingLong(Item::changes)
            .thenComparing(item -> item.value == null)
            .thenComparing(item -> item.by.toString());
    Map<String, Item> next = new HashMap<>(items);
    other.items.forEach(
        (name, item) ->
            next.merge(
                name,
                new Item(item.value, Math.min(item.changes, changes(name) + MAX_LEAP), item.by),
                BinaryOperator.maxBy(order)));
    return new ProfileItems(next);
  }

  private long changes(String name) {
    Item item = items.get(name);
    return item == null ? 0 : item.changes;
  }
}
