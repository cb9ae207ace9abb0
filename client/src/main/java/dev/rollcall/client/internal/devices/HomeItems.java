package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Peers;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.home.PeerFile;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.identity.Line;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This home's peers and projects, as items of the profile. */
public record HomeItems(PeerFile peers, ProjectKeys projects) {
  /** Followed by the peer's key. The value is its name. */
  static final String PEER = "peer/";

  /** Followed by the project's name. The value proves which project that is. */
  private static final String PROJECT = "project/";

  Map<String, String> all() {
    Map<String, String> items = new HashMap<>();
    peers.list().forEach(peer -> items.putIfAbsent(PEER + peer.key(), peer.name()));
    for (ProjectKeys.Named project : projects.named()) {
      ObjectNode json = project.anchor() == null ? Json.object() : project.anchor().toJson();
      json.put("id", project.id()).put("relay", project.relay().toString());
      items.put(PROJECT + project.name(), Json.string(json));
    }
    return items;
  }

  /** Takes another device's change. A null value is a removal. */
  void put(String item, @Nullable String value) {
    if (item.startsWith(PEER)) {
      putPeer(Pubkey.parse(item.substring(PEER.length())), value);
    } else if (item.startsWith(PROJECT) && value != null) {
      // No project is removed: without its pin, a relay could show another under the name.
      adopt(item.substring(PROJECT.length()), Json.parse(value));
    }
  }

  private void putPeer(Pubkey key, @Nullable String name) {
    if (peers.nameOf(key).filter(present -> !present.equals(Peers.SELF)).isPresent()) {
      peers.remove(key.toString());
    }
    if (name != null) {
      peers.addClaiming(name, key);
    }
  }

  private void adopt(String name, JsonNode json) {
    projects.adopt(
        new ProjectKeys.Named(
            name,
            Json.text(json, "id"),
            RelayUrl.parse(Json.text(json, "relay")),
            json.has("log") ? Line.Anchor.fromJson(json) : null));
  }
}
