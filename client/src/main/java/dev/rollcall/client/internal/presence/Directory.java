package dev.rollcall.client.internal.presence;

import dev.rollcall.client.Discovery;
import dev.rollcall.client.Identity;
import dev.rollcall.client.Presence;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.concurrent.Parallel;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Announcement;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RelayUrl;
import dev.rollcall.protocol.RollcallException;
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
   * One identity's sessions, the most recently heard first.
   *
   * @param refilling whether a relay started so lately that live sessions may be missing
   * @param rosterFull whether a relay lists no further session
   */
  public record Lookup(List<Listed> listed, boolean refilling, boolean rosterFull, Reach reach) {}

  /** A session, and the device that lists it. */
  public record Listed(Pubkey device, Session session) {}

  private record Listing(
      List<Verifier.Entry> entries, int dropped, boolean refilling, boolean full) {}

  private final Relays relays;
  private final RelayLog log;
  private final Contacts contacts;
  private final Identities identities;
  private final Verifier verifier;
  private final Map<List<Object>, SharedCall<Listing>> lookups = new ConcurrentHashMap<>();

  public Directory(Relays relays, RelayLog log, Contacts contacts, VerifiedBefore before) {
    this.relays = relays;
    this.log = log;
    this.contacts = contacts;
    this.identities = contacts.identities();
    this.verifier = new Verifier(before);
  }

  public Discovery discover() {
    // Checking a large roster takes a while, which must not count as a relay's silence.
    Relays.Answers<Relay.Roster> answers =
        relays.ask(Relays.Patience.BRIEF, relay -> fetch(relay, null));
    answers.reach().require();
    List<Listing> listings =
        verifier.inBulk(() -> answers.values().stream().map(this::verify).toList());
    followLogs(answers.reach(), listings);
    List<Identity> found = new ArrayList<>();
    byIdentity(listings)
        .forEach(
            (key, entries) ->
                found.add(
                    new Identity(
                        key,
                        entries.get(0).announcement().name(),
                        contacts.peerName(key).orElse(null),
                        entries.stream().map(Directory::session).toList())));
    found.sort(
        Comparator.comparing(Identity::peer, Comparator.nullsLast(String.CASE_INSENSITIVE_ORDER))
            .thenComparing(Identity::name, String.CASE_INSENSITIVE_ORDER)
            .thenComparing(identity -> identity.pubkey().toString()));
    return new Discovery(
        List.copyOf(found),
        listings.stream().mapToInt(Listing::dropped).sum(),
        answers.reach(),
        answers.values().stream().anyMatch(Relay.Roster::full));
  }

  /**
   * Reads on in one identity's log, and asks for its devices alone, so that its cost does not grow
   * with the roster. Concurrent callers share a request.
   */
  public Lookup lookup(Pubkey key, Relays.Patience patience) {
    Relays.Answers<Listing> answers =
        relays.ask(
            patience,
            relay ->
                lookups
                    .computeIfAbsent(
                        List.of(relay, key),
                        unused -> new SharedCall<>(() -> listDevices(relay, key)))
                    .call());
    boolean refilling = false;
    boolean full = false;
    for (Listing listing : answers.values()) {
      refilling |= listing.refilling();
      full |= listing.full();
    }
    List<Listed> listed = new ArrayList<>();
    for (Verifier.Entry entry :
        byIdentity(answers.values()).getOrDefault(identities.identityOf(key), List.of())) {
      listed.add(new Listed(entry.announcement().address().pubkey(), session(entry)));
    }
    return new Lookup(listed, refilling, full, answers.reach());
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

  private Listing listDevices(Relay relay, Pubkey key) {
    Listing own = verify(fetch(relay, key));
    // The key may be a device of an identity that this home has not met yet.
    Pubkey known = identities.identityOf(key);
    Set<Pubkey> logs = new HashSet<>(Set.of(known));
    own.entries().forEach(entry -> logs.add(entry.announcement().identity()));
    RollcallException failure = identities.refreshChanged(relay, logs).get(known);
    // A refused login keeps mail pending, and the log is read before that goes out.
    if (failure != null && failure.code() == ErrorCode.CHAIN_CHANGED) {
      throw failure;
    }
    List<Verifier.Entry> entries = new ArrayList<>(own.entries());
    for (Pubkey device : identities.standing(identities.identityOf(key))) {
      if (!device.equals(key)) {
        entries.addAll(verify(fetch(relay, device)).entries());
      }
    }
    return new Listing(entries, 0, own.refilling(), own.full());
  }

  /** Of those who claim to have several devices, and of peers, who may have revoked one. */
  private void followLogs(Reach reach, List<Listing> listings) {
    Map<Pubkey, String> peers = contacts.peers().names();
    Set<Pubkey> logs = new HashSet<>();
    for (Listing listing : listings) {
      for (Verifier.Entry entry : listing.entries()) {
        Pubkey claimed = entry.announcement().identity();
        if (peers.containsKey(claimed)
            || !claimed.equals(entry.announcement().address().pubkey())) {
          logs.add(claimed);
        }
      }
    }
    relays.askAgain(reach, relay -> identities.refreshChanged(relay, logs));
  }

  private Listing verify(Relay.Roster roster) {
    List<Verifier.Entry> entries = Parallel.map(roster.entries(), verifier::check);
    return new Listing(
        entries,
        roster.entries().size() - entries.size(),
        roster.uptimeMs().orElse(Long.MAX_VALUE) < Limits.LIVE_MS,
        roster.full());
  }

  /** Each address once, by its youngest entry, and without those that are gone or revoked. */
  private Map<Pubkey, List<Verifier.Entry>> byIdentity(List<Listing> listings) {
    List<Verifier.Entry> all = new ArrayList<>();
    listings.forEach(listing -> all.addAll(listing.entries()));
    all.sort((a, b) -> Long.compare(a.ageMs(), b.ageMs()));
    Set<String> seen = new HashSet<>();
    Map<Pubkey, List<Verifier.Entry>> byIdentity = new HashMap<>();
    for (Verifier.Entry entry : all) {
      Address address = entry.announcement().address();
      if (Presence.after(entry.ageMs()) != Presence.UNLISTED
          && seen.add(address.toString())
          && !identities.isRevoked(address.pubkey())) {
        byIdentity
            .computeIfAbsent(identities.identityOf(address.pubkey()), key -> new ArrayList<>())
            .add(entry);
      }
    }
    return byIdentity;
  }

  private static Session session(Verifier.Entry entry) {
    Announcement said = entry.announcement();
    Presence state = Presence.after(entry.ageMs()) == Presence.LIVE ? Presence.LIVE : Presence.AWAY;
    return new Session(
        said.address().sessionId(),
        state,
        entry.ageMs(),
        said.cwd(),
        said.gitRoot(),
        said.summary(),
        said.host(),
        said.branch(),
        said.wakeable());
  }
}
