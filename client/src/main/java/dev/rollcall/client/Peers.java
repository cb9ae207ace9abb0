package dev.rollcall.client;

import dev.rollcall.protocol.Pubkey;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The keys that a home takes mail from, kept in {@code peers.json}, which people may edit. */
public interface Peers {
  /** The name of the home's own key. */
  String SELF = "self";

  List<Peer> list();

  /** Trusts a key. A name that another key has is refused, never moved. */
  Peer add(String name, Pubkey key);

  /** Stops trusting the key with this name, under all its names. */
  Peer remove(String name);

  /** This home's name for a key, {@code self} for its own, or empty for a stranger. */
  Optional<String> nameOf(Pubkey key);

  /** What {@link #nameOf} would say of every key that has a name. */
  Map<Pubkey, String> names();

  /** The key that a name in any letter case, {@code self} or a written key stands for. */
  Pubkey resolve(String name);
}
