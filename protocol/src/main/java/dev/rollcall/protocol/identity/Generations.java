package dev.rollcall.protocol.identity;

import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Json;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.SigningKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The keys that a log has named, oldest first. Each leads to those before it. */
public final class Generations {
  private static final String EARLIER = "earlier";

  private final String log;
  private final List<Pubkey> keys = new ArrayList<>();
  private final Map<Pubkey, String> earlier = new HashMap<>();

  Generations(String log) {
    this.log = log;
  }

  public List<Pubkey> all() {
    return List.copyOf(keys);
  }

  /** A log has one from its first entry on. */
  public Pubkey current() {
    return keys.get(keys.size() - 1);
  }

  public boolean includes(Pubkey key) {
    return earlier.containsKey(key);
  }

  /** All of this log's secrets that follow from those held and the wraps, by their public keys. */
  public Map<Pubkey, GroupKey> open(
      Collection<GroupKey> held, List<Wrap> wraps, List<SigningKey> own) {
    Map<Pubkey, GroupKey> opened = new HashMap<>();
    held.forEach(key -> opened.put(key.pubkey(), key));
    Set<String> known = held.stream().map(GroupKey::secret).collect(Collectors.toSet());
    for (int i = keys.size() - 1; i >= 0; i--) {
      Pubkey key = keys.get(i);
      if (!opened.containsKey(key)) {
        unwrap(key, wraps, own).ifPresent(found -> opened.put(key, found));
      }
      GroupKey secret = opened.get(key);
      if (secret != null) {
        secretsBefore(secret).stream()
            .filter(known::add)
            .map(GroupKey::of)
            .forEach(found -> opened.put(found.pubkey(), found));
      }
    }
    opened.keySet().removeIf(key -> !includes(key));
    return opened;
  }

  /** Whether the current key is held, and leads to all the others that are. */
  boolean leadToAll(Map<Pubkey, GroupKey> held) {
    return held.containsKey(current()) && loose(held).size() == 1;
  }

  /** The {@code earlier} of a new key. */
  String link(GroupKey next, Map<Pubkey, GroupKey> held) {
    return next.seal(log, EARLIER, String.join(" ", loose(held)));
  }

  void add(Entry entry) {
    Pubkey key = entry.key("key").requireUsable();
    String link = Json.optionalText(entry.json(), EARLIER);
    if (earlier.putIfAbsent(key, link == null ? "" : link) != null) {
      throw ErrorCode.BAD_ENTRY.because("A group's key cannot come back.");
    }
    keys.add(key);
  }

  /** The held secrets that no later one leads to. */
  private List<String> loose(Map<Pubkey, GroupKey> held) {
    List<String> loose = new ArrayList<>();
    Set<String> reached = new HashSet<>();
    for (int i = keys.size() - 1; i >= 0; i--) {
      GroupKey key = held.get(keys.get(i));
      if (key != null) {
        if (!reached.contains(key.secret())) {
          loose.add(key.secret());
        }
        reached.addAll(secretsBefore(key));
      }
    }
    return loose;
  }

  private Optional<GroupKey> unwrap(Pubkey key, List<Wrap> wraps, List<SigningKey> own) {
    return wraps.stream()
        .filter(wrap -> wrap.key().equals(key))
        .flatMap(wrap -> own.stream().flatMap(mine -> wrap.open(log, mine).stream()))
        .findFirst();
  }

  // A writer may have put anything there. Whoever holds what is missing links it again.
  private List<String> secretsBefore(GroupKey key) {
    try {
      String secrets = key.open(log, EARLIER, earlier.getOrDefault(key.pubkey(), ""));
      return Arrays.stream(secrets.split(" ")).filter(GroupKey::isSecret).toList();
    } catch (RollcallException unreadable) {
      return List.of();
    }
  }
}
