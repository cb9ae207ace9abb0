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
import java.util.Optional;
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

  private final Map<String, Integer> perAccount = new HashMap<>();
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
      count(previous, -1);
    } else if (byAge.size() >= capacity) {
      throw ErrorCode.ROSTER_FULL.because(
          "The roster holds its limit of %d sessions. End some, or have its operator run `rollcall access usage` or raise --roster-cap."
              .formatted(capacity));
    } else if (perAccount.getOrDefault(listing.account(), 0) >= shareOf(listing.account())) {
      throw ErrorCode.RATE_LIMITED.because(
          "One account may list %d sessions. End some of yours."
              .formatted(shareOf(listing.account())));
    }
    byKey
        .computeIfAbsent(address.pubkey(), key -> new HashMap<>())
        .put(address.sessionId(), listing);
    byAge.add(listing);
    count(listing, 1);
  }

  public synchronized void unregister(Address address) {
    Map<String, Listing> siblings = byKey.get(address.pubkey());
    Listing listing = siblings == null ? null : siblings.remove(address.sessionId());
    if (siblings != null && listing != null) {
      byAge.remove(listing);
      count(listing, -1);
      if (siblings.isEmpty()) {
        byKey.remove(address.pubkey());
      }
    }
  }

  public synchronized Optional<Listing> find(Address address) {
    return Optional.ofNullable(
        byKey.getOrDefault(address.pubkey(), Map.of()).get(address.sessionId()));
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

  /** However small the roster, a grant leaves half of it to the others. */
  private int shareOf(String account) {
    return account.isEmpty() || Pubkey.isKey(account) ? capacityPerKey : Math.max(1, capacity / 2);
  }

  private void count(Listing listing, int change) {
    perAccount.merge(listing.account(), change, (had, more) -> had + more == 0 ? null : had + more);
  }

  private void forgetExpired(long now) {
    while (!byAge.isEmpty() && byAge.first().isExpired(now)) {
      unregister(byAge.first().address());
    }
  }
}
