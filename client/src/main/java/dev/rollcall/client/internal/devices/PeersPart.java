package dev.rollcall.client.internal.devices;

import dev.rollcall.client.Peers;
import dev.rollcall.client.internal.home.PeerFile;
import dev.rollcall.protocol.Pubkey;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The peers' names, by their keys. */
public record PeersPart(PeerFile peers) implements ProfilePart {
  static final String KIND = "peer";

  @Override
  public String kind() {
    return KIND;
  }

  @Override
  public Map<String, String> items() {
    Map<String, String> names = new HashMap<>();
    peers.list().forEach(peer -> names.putIfAbsent(peer.key().toString(), peer.name()));
    return names;
  }

  @Override
  public void put(String key, @Nullable String name) {
    Pubkey peer = Pubkey.parse(key);
    if (peers.nameOf(peer).filter(present -> !present.equals(Peers.SELF)).isPresent()) {
      peers.remove(key);
    }
    if (name != null) {
      peers.addClaiming(name, peer);
    }
  }
}
