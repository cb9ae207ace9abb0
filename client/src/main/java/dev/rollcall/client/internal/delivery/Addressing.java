package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.contacts.Contacts;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.logs.Identities;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Correspondents;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Naming;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a draft's recipient into the address that it is sealed to, or says why there is none. */
public record Addressing(
    Store store,
    Contacts contacts,
    Directory directory,
    ProjectDirectory projects,
    History history) {
  /**
   * A message's way.
   *
   * @param lookedUp how the relays answered when its recipient was looked up
   * @param ttlMs unless the draft has its own
   */
  record Way(Address from, Address to, Routing.Route route, Reach lookedUp, long ttlMs) {}

  /**
   * What the sender said about the recipient's session: an exact id, a prefix, or nothing.
   *
   * @param device the only one that will do
   */
  private record Wish(
      Pubkey key,
      @Nullable Pubkey device,
      String name,
      @Nullable String exact,
      @Nullable String wanted) {}

  /**
   * @param replaced the message that the draft stands in for
   */
  Way find(Address from, Draft draft, Outbox.@Nullable Entry replaced) {
    if (draft.to() instanceof Recipient.ToPeer peer) {
      return route(from, wish(peer, draft, replaced));
    }
    if (draft.session() != null) {
      throw ErrorCode.BAD_REQUEST.because(
          "Mail for an agent goes to whichever session has its name, so it takes no session. Leave that out.");
    }
    Optional<Address> wroteFrom =
        !(draft.to() instanceof Recipient.ToMember asked)
            ? Optional.empty()
            : replaced != null
                ? Optional.of(replaced.to())
                : history.writer(asked, draft.inReplyTo());
    ProjectDirectory.Found found =
        draft.to() instanceof Recipient.ToMember member
            ? projects.find(member, wroteFrom.map(contacts::underIdentity))
            : projects.find((Recipient.ToAgent) draft.to());
    Address to = wroteFrom.orElse(found.to());
    Way way =
        route(
            from, new Wish(to.pubkey(), to.pubkey(), draft.to().toString(), to.sessionId(), null));
    Routing.Route route =
        found.ageMs() == null
            ? way.route()
            : new Routing.Route(
                to.sessionId(), found.presence(), found.ageMs(), null, found.wakeable());
    return new Way(
        replaced != null ? from : found.from(), to, route, way.lookedUp(), found.ttlMs());
  }

  /** For pairing: to each device, since a person may look at any. */
  List<Way> toHomes(Address from, Pubkey key) {
    // Seeing the relay's uptime first keeps a later look from passing for a restart.
    Reach reach = directory.lookup(key, Relays.Patience.BRIEF).reach();
    return identities().standing(identities().identityOf(key)).stream()
        .map(
            device ->
                new Way(
                    from,
                    Address.homeOf(device),
                    Routing.Route.unknown(Address.HOME),
                    reach,
                    Limits.MAX_TTL_MS))
        .toList();
  }

  private Wish wish(Recipient.ToPeer peer, Draft draft, Outbox.@Nullable Entry replaced) {
    Pubkey key = keyOf(peer.name());
    Pubkey identity = identities().identityOf(key);
    String exact = peer.session() == null ? null : Self.requireSession(peer.session());
    Optional<Address> meant = Optional.empty();
    if (replaced != null && exact != null) {
      meant =
          Optional.of(replaced.to())
              .filter(to -> identities().identityOf(to.pubkey()).equals(identity));
    } else if (draft.session() == null && draft.inReplyTo() != null) {
      meant = history.received(identity, draft.inReplyTo()).map(Inbox.Entry::from);
    }
    if (meant.isPresent() && (exact == null || exact.equals(meant.get().sessionId()))) {
      return new Wish(key, meant.get().pubkey(), peer.name(), meant.get().sessionId(), null);
    }
    // A later device's key, written out, means that device. The first one's also names the
    // identity.
    boolean named = Pubkey.isKey(Naming.fold(peer.name())) && !key.equals(identity);
    return new Wish(key, named ? key : null, peer.name(), exact, draft.session());
  }

  /** Notices name an agent without its project, so that is often what was meant. */
  private Pubkey keyOf(String name) {
    List<String> agents =
        contacts.peers().find(name).isPresent()
            ? List.of()
            : projects.agentsNamed(name).stream().map(Object::toString).toList();
    if (!agents.isEmpty()) {
      throw ErrorCode.UNKNOWN_PEER.because(
          "No peer has that name, but an agent does. Write to "
              + String.join(" or ", agents)
              + ".");
    }
    return contacts.peers().resolve(name);
  }

  private Way route(Address from, Wish wish) {
    Directory.Lookup lookup = directory.lookup(wish.key(), Relays.Patience.BRIEF);
    Routing.Route route;
    try {
      route = route(from, wish, lookup);
    } catch (RollcallException noRoute) {
      if (noRoute.code() != ErrorCode.NO_SESSION || lookup.reach().problems().isEmpty()) {
        throw noRoute;
      }
      // The session may be listed only on the relay that was slow.
      lookup = directory.lookup(wish.key(), Relays.Patience.ALL);
      route = route(from, wish, lookup);
    }
    Address to =
        new Address(holder(wish, route.sessionId(), listed(from, wish, lookup)), route.sessionId());
    if (!to.isShared() && identities().isRevoked(to.pubkey())) {
      throw ErrorCode.DEVICE_REVOKED.because(
          "That session is on a device that was revoked, so nothing was sent. Send it anew to "
              + wish.name()
              + ", naming no session or message.");
    }
    return new Way(from, to, route, lookup.reach(), Limits.DEFAULT_TTL_MS);
  }

  /** The key that has the session with this id. */
  private Pubkey holder(Wish wish, String session, List<Directory.Listed> listed) {
    if (wish.device() != null) {
      return wish.device();
    }
    Pubkey identity = identities().identityOf(wish.key());
    List<Pubkey> listing =
        listed.stream()
            .filter(one -> one.session().sessionId().equals(session))
            .map(Directory.Listed::device)
            .toList();
    if (listing.size() == 1) {
      return listing.get(0);
    }
    List<Pubkey> standing = identities().standing(identity);
    if (Address.isShared(session) || standing.isEmpty()) {
      return identity;
    }
    List<Pubkey> candidates = listing.isEmpty() ? standing : listing;
    Optional<Pubkey> wrote =
        candidates.size() == 1
            ? Optional.empty()
            : store.read(sql -> Inbox.lastWriter(sql, identity, session));
    Pubkey own = contacts.peers().resolve(Peers.SELF);
    return wrote
        .filter(candidates::contains)
        .orElse(candidates.contains(own) ? own : candidates.get(0));
  }

  /** The sessions that could be meant. The sender is one only by its exact id. */
  private static List<Directory.Listed> listed(Address from, Wish wish, Directory.Lookup lookup) {
    List<Directory.Listed> listed = new ArrayList<>(lookup.listed());
    listed.removeIf(one -> wish.device() != null && !wish.device().equals(one.device()));
    listed.removeIf(
        one ->
            !from.sessionId().equals(wish.exact())
                && from.equals(new Address(one.device(), one.session().sessionId())));
    return listed;
  }

  private Identities identities() {
    return contacts.identities();
  }

  private Routing.Route route(Address from, Wish wish, Directory.Lookup lookup) {
    Pubkey identity = identities().identityOf(wish.key());
    List<Directory.Listed> listed = listed(from, wish, lookup);
    // Routing chooses an id, which two devices may both have.
    Map<String, Session> byId = new LinkedHashMap<>();
    listed.forEach(one -> byId.putIfAbsent(one.session().sessionId(), one.session()));
    Optional<Routing.Remembered> remembered =
        wish.exact() != null
            ? Optional.empty()
            : store
                .read(sql -> Correspondents.remembered(sql, from.sessionId(), identity))
                .filter(
                    last ->
                        !last.sessionId().equals(from.sessionId())
                            || !holder(wish, last.sessionId(), listed).equals(from.pubkey()));
    Routing routing =
        new Routing(wish.name(), List.copyOf(byId.values()), remembered, lookup.refilling());
    try {
      lookup.reach().require();
    } catch (RollcallException unreached) {
      return routeBlind(routing, wish, unreached);
    }
    try {
      return routing.choose(wish.exact(), wish.wanted());
    } catch (RollcallException e) {
      if (e.code() != ErrorCode.NO_SESSION || !lookup.rosterFull()) {
        throw e;
      }
      throw e.code()
          .because(e.getMessage() + " The relay's roster is full, so one may run unlisted.", e)
          .with("candidates", routing.listed());
    }
  }

  /**
   * Mail can wait out an outage if its session is known, but not a fault that someone must mend.
   */
  private static Routing.Route routeBlind(Routing routing, Wish wish, RollcallException unreached) {
    if (unreached.code() != ErrorCode.RELAY_UNREACHABLE) {
      throw unreached;
    }
    try {
      return Routing.Route.unknown(routing.choose(wish.exact(), wish.wanted()).sessionId());
    } catch (RollcallException needsTheRoster) {
      throw unreached
          .code()
          .because(
              unreached.getMessage()
                  + " Nothing was sent. To keep mail until it is back, name the session, as in "
                  + wish.name()
                  + "#ID.",
              unreached);
    }
  }
}
