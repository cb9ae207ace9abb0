package dev.rollcall.client.internal.presence;

import dev.rollcall.client.Discovery;
import dev.rollcall.client.Identity;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Who is listed, over all relays, by verified announcements only. */
public final class Directory {
  /**
   * One key's sessions, the most recently heard first.
   *
   * @param refilling whether a relay started so lately that live sessions may be missing
   */
  public record Lookup(List<Session> sessions, boolean refilling, Reach reach) {}

  private record Listing(List<Verifier.Entry> entries, int dropped, boolean refilling) {}

  private final Relays relays;
  private final RelayLog log;
  private final Peers peers;
  private final Verifier verifier;
  private final Map<List<Object>, SharedCall<Listing>> lookups = new ConcurrentHashMap<>();

  public Directory(Relays relays, RelayLog log, Peers peers, VerifiedBefore before) {
    this.relays = relays;
    this.log = log;
    this.peers = peers;
    this.verifier = new Verifier(before);
  }

  public Discovery discover() {
    // Checking a large roster takes a while, which must not count as a relay's silence.
    Relays.Answers<Relay.Roster> answers =
        relays.ask(Relays.Patience.BRIEF, relay -> fetch(relay, null));
    answers.reach().require();
    List<Listing> listings =
        verifier.inBulk(() -> answers.values().stream().map(this::verify).toList());
    Map<Pubkey, String> names = peers.names();
    List<Identity> identities = new ArrayList<>();
    byKey(listings)
        .forEach(
            (key, entries) ->
                identities.add(
                    new Identity(
                        key,
                        entries.get(0).announcement().name(),
                        names.get(key),
                        sessions(entries))));
    identities.sort(
        Comparator.comparing(Identity::peer, Comparator.nullsLast(String.CASE_INSENSITIVE_ORDER))
            .thenComparing(Identity::name, String.CASE_INSENSITIVE_ORDER)
            .thenComparing(identity -> identity.pubkey().toString()));
    return new Discovery(
        List.copyOf(identities),
        listings.stream().mapToInt(Listing::dropped).sum(),
        answers.reach(),
        answers.values().stream().anyMatch(Relay.Roster::full));
  }

  /**
   * Asks for one key alone, so that its cost does not grow with the roster. Concurrent callers
   * share a request.
   */
  public Lookup lookup(Pubkey key, Relays.Patience patience) {
    Relays.Answers<Listing> answers =
        relays.ask(
            patience,
            relay ->
                lookups
                    .computeIfAbsent(
                        List.of(relay, key),
                        unused -> new SharedCall<>(() -> verify(fetch(relay, key))))
                    .call());
    boolean refilling = false;
    for (Listing listing : answers.values()) {
      refilling |= listing.refilling();
    }
    return new Lookup(
        sessions(byKey(answers.values()).getOrDefault(key, List.of())), refilling, answers.reach());
  }

  public Reach check(Pubkey own) {
    return relays
        .ask(
            Relays.Patience.ALL,
            relay -> {
              Relay.Roster roster = fetch(relay, own);
              relay.login();
              return roster;
            })
        .reach();
  }

  public Map<RelayUrl, Instant> clocks() {
    Map<RelayUrl, Instant> clocks = new ConcurrentHashMap<>();
    relays.ask(Relays.Patience.ALL, relay -> relay.time().map(now -> clocks.put(relay.url(), now)));
    return Map.copyOf(clocks);
  }

  /** Reads a roster, and with it learns whether the relay restarted. */
  public Relay.Roster fetch(Relay relay, @Nullable Pubkey only) {
    long askedAt = log.clock().getAsLong();
    Relay.Roster roster = relay.roster(only);
    if (roster.uptimeMs().isPresent()) {
      log.sawUptime(relay.url(), roster.uptimeMs().getAsLong(), askedAt, log.clock().getAsLong());
    }
    return roster;
  }

  private Listing verify(Relay.Roster roster) {
    List<Verifier.Entry> entries = Parallel.map(roster.entries(), verifier::check);
    return new Listing(
        entries,
        roster.entries().size() - entries.size(),
        roster.uptimeMs().orElse(Long.MAX_VALUE) < Limits.LIVE_MS);
  }

  /** Each address once, by its youngest entry, and without those that are gone. */
  private static Map<Pubkey, List<Verifier.Entry>> byKey(List<Listing> listings) {
    List<Verifier.Entry> all = new ArrayList<>();
    listings.forEach(listing -> all.addAll(listing.entries()));
    all.sort((a, b) -> Long.compare(a.ageMs(), b.ageMs()));
    Set<String> seen = new HashSet<>();
    Map<Pubkey, List<Verifier.Entry>> byKey = new HashMap<>();
    for (Verifier.Entry entry : all) {
      Address address = entry.announcement().address();
      if (Presence.after(entry.ageMs()) != Presence.UNLISTED && seen.add(address.toString())) {
        byKey.computeIfAbsent(address.pubkey(), key -> new ArrayList<>()).add(entry);
      }
    }
    return byKey;
  }

  private static List<Session> sessions(List<Verifier.Entry> entries) {
    List<Session> sessions = new ArrayList<>();
    for (Verifier.Entry entry : entries) {
      Announcement said = entry.announcement();
      Presence state =
          Presence.after(entry.ageMs()) == Presence.LIVE ? Presence.LIVE : Presence.AWAY;
      sessions.add(
          new Session(
              said.address().sessionId(),
              state,
              entry.ageMs(),
              said.cwd(),
              said.gitRoot(),
              said.summary(),
              said.host(),
              said.branch(),
              said.wakeable()));
    }
    return List.copyOf(sessions);
  }
}
