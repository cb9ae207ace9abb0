package dev.rollcall.client.internal.home;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.Peer;
import dev.rollcall.client.Peers;
import dev.rollcall.client.internal.concurrent.Lenient;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@code peers.json}, indexed anew whenever it changes. */
public final class PeerFile implements Peers {

  private record Index(
      JsonNode source, List<Peer> all, Map<String, Pubkey> keys, Map<Pubkey, String> names) {}

  private final JsonFile file;
  private final Supplier<Pubkey> own;
  private volatile @Nullable Index index;

  PeerFile(JsonFile file, Supplier<Pubkey> own) {
    this.file = file;
    this.own = own;
  }

  @Override
  public List<Peer> list() {
    return index().all();
  }

  @Override
  public Peer add(String name, Pubkey key) {
    Peer peer = checked(name, key);
    file.edit(
        json -> {
          Pubkey holder = index().keys().get(Naming.fold(name));
          if (holder == null) {
            json.putObject(peer.name()).put("key", key.toString());
          } else if (!holder.equals(key)) {
            throw ErrorCode.NAME_TAKEN.because(
                peer.name()
                    + " already names the key "
                    + holder
                    + ". Choose another name, or remove that peer first.");
          }
        });
    return peer;
  }

  @Override
  public Peer remove(String name) {
    Pubkey key = resolve(name);
    String stored = index().names().get(key);
    if (stored == null) {
      throw unknown(name);
    }
    file.edit(json -> json.removeIf(entry -> keyIn(entry).equals(key)));
    return new Peer(stored, key);
  }

  @Override
  public Optional<String> nameOf(Pubkey key) {
    return key.equals(own.get())
        ? Optional.of(SELF)
        : Optional.ofNullable(index().names().get(key));
  }

  @Override
  public Map<Pubkey, String> names() {
    Map<Pubkey, String> names = new HashMap<>(index().names());
    names.put(own.get(), SELF);
    return names;
  }

  @Override
  public Pubkey resolve(String name) {
    return find(name).orElseThrow(() -> unknown(name));
  }

  public Optional<Pubkey> find(String name) {
    String folded = Naming.fold(name);
    if (folded.equals(SELF)) {
      return Optional.of(own.get());
    }
    return Pubkey.isKey(folded)
        ? Optional.of(Pubkey.parse(folded).requireUsable())
        : Optional.ofNullable(index().keys().get(folded));
  }

  /** Trusts a key under the name that it claims, lengthened if another key has that. */
  public void addClaiming(String name, Pubkey key) {
    if (nameOf(key).isEmpty()) {
      add(find(name).isEmpty() ? name : Names.qualified(name, key), key);
    }
  }

  /**
   * Writes the file once, however many change. A name that another key has is lengthened, and one
   * that cannot be a peer is left out.
   */
  public void change(Set<Pubkey> removed, List<Peer> added) {
    file.edit(
        json -> {
          json.removeIf(entry -> removed.contains(keyIn(entry)));
          Set<String> taken = new HashSet<>(indexOf(json).keys().keySet());
          for (Peer claim : added) {
            String name =
                taken.contains(Naming.fold(claim.name())) || Naming.fold(claim.name()).equals(SELF)
                    ? Names.qualified(claim.name(), claim.key())
                    : claim.name();
            Lenient.orEmpty(() -> checked(name, claim.key()))
                .filter(peer -> taken.add(Naming.fold(peer.name())))
                .ifPresent(peer -> json.putObject(peer.name()).put("key", peer.key().toString()));
          }
        });
  }

  private Peer checked(String name, Pubkey key) {
    Peer peer = new Peer(Names.require(name), key.requireUsable());
    if (key.equals(own.get())) {
      throw ErrorCode.BAD_KEY.because(
          "That is this home's own key, which is always known as `self`. Use the other side's key.");
    }
    return peer;
  }

  private RollcallException unknown(String name) {
    String advice =
        Names.nearest(name, list().stream().map(Peer::name).toList())
            .map(near -> "Did you mean " + near + "?")
            .orElse("`rollcall peer list` shows the peers, and `rollcall pair request` adds one.");
    return ErrorCode.UNKNOWN_PEER.because("No peer is named \"" + name + "\". " + advice);
  }

  @SuppressWarnings("ReferenceEquality") // The file gives the same tree until it changes.
  private Index index() {
    Index known = index;
    Index current =
        file.parse(json -> known != null && known.source() == json ? known : indexOf(json));
    index = current;
    return current;
  }

  private static Index indexOf(JsonNode json) {
    List<Peer> all = new ArrayList<>();
    Map<String, Pubkey> keys = new HashMap<>();
    Map<Pubkey, String> names = new HashMap<>();
    for (Map.Entry<String, JsonNode> entry : json.properties()) {
      try {
        Peer peer = new Peer(Names.require(entry.getKey()), keyIn(entry.getValue()));
        if (keys.put(Naming.fold(peer.name()), peer.key()) != null) {
          throw ErrorCode.NAME_TAKEN.because(
              "The name stands twice, since letter case does not count. Remove one.");
        }
        names.putIfAbsent(peer.key(), peer.name());
        all.add(peer);
      } catch (RollcallException e) {
        throw e.code().because("Peer \"" + entry.getKey() + "\": " + e.getMessage());
      }
    }
    return new Index(json, List.copyOf(all), keys, names);
  }

  private static Pubkey keyIn(JsonNode entry) {
    return Pubkey.parse(Naming.fold(Json.text(entry, "key")));
  }
}
