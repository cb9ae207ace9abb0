package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The projects that a home has named, each with what proves which project that is. */
public record ProjectsPart(ProjectKeys projects) implements ProfilePart {
  @Override
  public String kind() {
    return "project";
  }

  @Override
  public Map<String, String> items() {
    Map<String, String> items = new HashMap<>();
    for (ProjectKeys.Named project : projects.named()) {
      ObjectNode json = project.anchor() == null ? Json.object() : project.anchor().toJson();
      items.put(
          project.name(),
          Json.string(json.put("id", project.id()).put("relay", project.relay().toString())));
    }
    return items;
  }

  /** A removal is not taken: without its pin, a relay could show another project under the name. */
  @Override
  public void put(String name, @Nullable String value) {
    if (value != null) {
      JsonNode json = Json.parse(value);
      projects.adopt(
          new ProjectKeys.Named(
              name,
              Json.text(json, "id"),
              RelayUrl.parse(Json.text(json, "relay")),
              json.has("log") ? Line.Anchor.fromJson(json) : null));
    }
  }
}
