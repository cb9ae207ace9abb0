package dev.rollcall.client.internal.devices;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rollcall.client.Peer;
import dev.rollcall.client.internal.contacts.ProjectKeys;
import dev.rollcall.client.internal.home.PeerFile;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.identity.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.LoggerFactory;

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

  /** Takes other devices' changes to these items, and passes over any that makes no sense. */
  void take(List<String> items, ProfileItems values) {
    Set<Pubkey> changed = new HashSet<>();
    List<Peer> added = new ArrayList<>();
    for (String item : items) {
      String value = values.value(item);
      if (item.startsWith(PEER) && Pubkey.isKey(item.substring(PEER.length()))) {
        Pubkey key = Pubkey.parse(item.substring(PEER.length()));
        changed.add(key);
        if (value != null) {
          added.add(new Peer(value, key));
        }
      } else if (item.startsWith(PROJECT) && value != null) {
        // No project is removed: without its pin, a relay could show another under the name.
        unlessRefused(() -> adopt(item.substring(PROJECT.length()), Json.parse(value)));
      }
    }
    if (!changed.isEmpty()) {
      unlessRefused(() -> peers.change(changed, added));
    }
  }

  private static void unlessRefused(Runnable change) {
    try {
      change.run();
    } catch (RollcallException e) {
      if (e.code().httpStatus() >= 500) {
        throw e;
      }
      LoggerFactory.getLogger(HomeItems.class)
          .debug("Skipped an item of the profile: {}", e.code());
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
