package dev.rollcall.client;

import dev.rollcall.protocol.Invite;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The folder that holds an identity, its peers, its relays and its mail. Many processes may share
 * one. Nothing is created until it is needed.
 */
public interface Home {
  /** The home that this process's environment names. */
  static Home standard() {
    return from(System.getenv());
  }

  /**
   * {@code ROLLCALL_HOME}, else the platform's folder. Relay, session and proxy variables apply
   * too. With {@code ROLLCALL_BOT_TOKEN}, it is that bot's own folder within.
   */
  static Home from(Map<String, String> environment) {
    return Provider.load().homeFrom(environment);
  }

  /** A home in this folder, which no environment variable affects. */
  static Home at(Path folder) {
    return Provider.load().homeAt(folder);
  }

  Path folder();

  /** This device's key, which is made on first use. */
  Pubkey pubkey();

  /** The key that names the identity: this device's, unless a line made it another's. */
  Pubkey identity();

  /** What the identity calls itself: at first {@code USER-MACHINE}. */
  String name();

  void rename(String name);

  /** Takes this name, unless the home has one already. */
  void nameIfUnnamed(String name);

  /** Whether it is a bot's: by {@code ROLLCALL_BOT_TOKEN}, or as the home of a swarm's seats. */
  boolean isBot();

  /**
   * The session that commands share: {@code cli}. A bot has one key in many homes, so each of those
   * adds some digits of its own.
   */
  String sharedSession();

  Peers peers();

  /**
   * The relays in use: {@code ROLLCALL_URL}, else those added, else this home's own broker, else
   * the local one.
   */
  List<Invite> relays();

  /** Stores a relay, or a new token and fingerprint for one that is stored. */
  void addRelay(Invite invite);

  /** Returns whether it was stored. */
  boolean removeRelay(RelayUrl url);

  /**
   * Records the ways to the broker that runs from this home, the best first, so that it needs no
   * invite.
   */
  void setOwnBroker(List<Invite> ways);
}
