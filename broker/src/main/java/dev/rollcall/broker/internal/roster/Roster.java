package dev.rollcall.broker.internal.roster;

import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Pubkey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The sessions that announced in the last three days. In memory, and thread-safe. */
public final class Roster {
  private static final Comparator<Listing> OLDEST_FIRST =
      Comparator.comparingLong(Listing::receivedAt)
          .thenComparing(listing -> listing.address().sessionId())
          .thenComparing(listing -> listing.address().pubkey().toString());

  private final int capacity;
  private final int capacityPerKey;
  private final Map<Pubkey, Map<String, Listing>> byKey = new HashMap<>();

  // Sorted by time and not by arrival, since the wall clock can step back.
  private final NavigableSet<Listing> byAge = new TreeSet<>(OLDEST_FIRST);

  public Roster(int capacity, int capacityPerKey) {
    this.capacity = capacity;
    this.capacityPerKey = capacityPerKey;
  }

  public synchronized void announce(Listing listing) {
    forgetExpired(listing.receivedAt());
    Address address = listing.address();
    Map<String, Listing> siblings = byKey.getOrDefault(address.pubkey(), Map.of());
    Listing previous = siblings.get(address.sessionId());
    if (previous != null) {
      byAge.remove(previous);
    } else if (byAge.size() >= capacity) {
      throw ErrorCode.ROSTER_FULL.because(
          "The roster holds its limit of %d sessions. End some, or raise the broker's --roster-cap."
              .formatted(capacity));
    } else if (siblings.size() >= capacityPerKey) {
      throw ErrorCode.RATE_LIMITED.because(
          "One key may list %d sessions. End some of yours.".formatted(capacityPerKey));
    }
    byKey
        .computeIfAbsent(address.pubkey(), key -> new HashMap<>())
        .put(address.sessionId(), listing);
    byAge.add(listing);
  }

  public synchronized void unregister(Address address) {
    Map<String, Listing> siblings = byKey.get(address.pubkey());
    Listing listing = siblings == null ? null : siblings.remove(address.sessionId());
    if (siblings != null && listing != null) {
      byAge.remove(listing);
      if (siblings.isEmpty()) {
        byKey.remove(address.pubkey());
      }
    }
  }

  /** The sessions of one key, or of all. */
  public synchronized List<Listing> list(@Nullable Pubkey key, long now) {
    List<Listing> listings =
        new ArrayList<>(key == null ? byAge : byKey.getOrDefault(key, Map.of()).values());
    listings.removeIf(listing -> listing.isExpired(now));
    return listings;
  }

  /** How many more sessions it can list. */
  synchronized int free(long now) {
    forgetExpired(now);
    return capacity - byAge.size();
  }

  private void forgetExpired(long now) {
    while (!byAge.isEmpty() && byAge.first().isExpired(now)) {
      unregister(byAge.first().address());
    }
  }
}
