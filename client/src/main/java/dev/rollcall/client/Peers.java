package dev.rollcall.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rollcall.client.internal.home.JsonFile;
import dev.rollcall.client.internal.home.Names;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The keys that a home takes mail from, kept in {@code peers.json}, which people may edit. */
public final class Peers {
  /** The name of the home's own key. */
  public static final String SELF = Names.SELF;

  private record Index(
      JsonNode source, List<Peer> all, Map<String, Pubkey> keys, Map<Pubkey, String> names) {}

  private final JsonFile file;
  private final Supplier<Pubkey> own;
  private volatile @Nullable Index index;

  Peers(JsonFile file, Supplier<Pubkey> own) {
    this.file = file;
    this.own = own;
  }

  public List<Peer> list() {
    return index().all();
  }

  /** Trusts a key. A name that another key has is refused, never moved. */
  public Peer add(String name, Pubkey key) {
    Peer peer = new Peer(Names.require(name), key.requireUsable());
    if (key.equals(own.get())) {
      throw ErrorCode.BAD_KEY.because(
          "That is this home's own key, which is always known as `self`. Use the other side's key.");
    }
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

  /** Stops trusting the key with this name, under all its names. */
  public Peer remove(String name) {
    Pubkey key = resolve(name);
    if (!index().names().containsKey(key)) {
      throw unknown(name);
    }
    file.edit(json -> json.removeIf(entry -> keyIn(entry).equals(key)));
    return new Peer(name, key);
  }

  /** This home's name for a key, {@code self} for its own, or empty for a stranger. */
  public Optional<String> nameOf(Pubkey key) {
    return key.equals(own.get())
        ? Optional.of(SELF)
        : Optional.ofNullable(index().names().get(key));
  }

  /** What {@link #nameOf} would say of every key that has a name. */
  public Map<Pubkey, String> names() {
    Map<Pubkey, String> names = new HashMap<>(index().names());
    names.put(own.get(), SELF);
    return names;
  }

  /** The key that a name in any letter case, {@code self} or a written key stands for. */
  public Pubkey resolve(String name) {
    return find(name).orElseThrow(() -> unknown(name));
  }

  Optional<Pubkey> find(String name) {
    String folded = Naming.fold(name);
    if (folded.equals(SELF)) {
      return Optional.of(own.get());
    }
    return Pubkey.isKey(folded)
        ? Optional.of(Pubkey.parse(folded).requireUsable())
        : Optional.ofNullable(index().keys().get(folded));
  }

  /** Trusts a key under the name that it claims, lengthened if another key has that. */
  void addClaiming(String name, Pubkey key) {
    if (nameOf(key).isEmpty()) {
      add(find(name).isEmpty() ? name : Names.qualified(name, key), key);
    }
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
              "The name stands twice, since letter case does not count.");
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
