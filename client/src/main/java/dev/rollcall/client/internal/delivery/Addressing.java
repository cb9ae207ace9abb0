package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Recipient;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.contacts.ProjectDirectory;
import dev.rollcall.client.internal.home.Self;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Conversations;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a draft's recipient into the address that it is sealed to, or says why there is none. */
public record Addressing(
    Store store, Peers peers, Directory directory, ProjectDirectory projects, History history) {
  /**
   * A message's way.
   *
   * @param lookedUp how the relays answered when its recipient was looked up
   * @param ttlMs unless the draft has its own
   */
  record Way(Address from, Address to, Routing.Route route, Reach lookedUp, long ttlMs) {}

  /** What the sender said about the recipient's session: an exact id, a prefix, or nothing. */
  private record Wish(Pubkey key, String name, @Nullable String exact, @Nullable String wanted) {}

  /**
   * @param replaced the message that the draft stands in for
   */
  Way find(Address from, Draft draft, Outbox.@Nullable Entry replaced) {
    if (draft.to() instanceof Recipient.ToPeer peer) {
      Pubkey key = peers.resolve(peer.name());
      String exact = peer.session() == null ? null : Self.requireSession(peer.session());
      if (exact == null && draft.session() == null && draft.inReplyTo() != null) {
        exact =
            history
                .received(key, draft.inReplyTo())
                .map(answered -> answered.from().sessionId())
                .orElse(null);
      }
      return route(from, new Wish(key, peer.name(), exact, draft.session()));
    }
    if (draft.session() != null) {
      throw ErrorCode.BAD_REQUEST.because(
          "Mail for an agent goes to whichever session has its name, so it takes no session.");
    }
    ProjectDirectory.Found found =
        draft.to() instanceof Recipient.ToMember member
            ? projects.find(
                member,
                replaced != null
                    ? Optional.of(replaced.to())
                    : history.writer(member, draft.inReplyTo()))
            : projects.find((Recipient.ToAgent) draft.to());
    Address to = found.to();

    Way way = route(from, new Wish(to.pubkey(), draft.to().toString(), to.sessionId(), null));
    Routing.Route route =
        found.ageMs() == null
            ? way.route()
            : new Routing.Route(to.sessionId(), found.presence(), found.ageMs(), null);
    return new Way(
        replaced != null ? from : found.from(), to, route, way.lookedUp(), found.ttlMs());
  }

  /** For pairing. */
  Way toHome(Address from, Pubkey key) {
    // Seeing the relay's uptime first keeps a later look from passing for a restart.
    Reach reach = directory.lookup(key, Relays.Patience.BRIEF).reach();
    return new Way(
        from, Address.homeOf(key), Routing.Route.unknown(Address.HOME), reach, Limits.MAX_TTL_MS);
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
    return new Way(
        from,
        new Address(wish.key(), route.sessionId()),
        route,
        lookup.reach(),
        Limits.DEFAULT_TTL_MS);
  }

  private Routing.Route route(Address from, Wish wish, Directory.Lookup lookup) {
    String itself = wish.key().equals(from.pubkey()) ? from.sessionId() : null;
    List<Session> listed = new ArrayList<>(lookup.sessions());
    listed.removeIf(
        session -> session.sessionId().equals(itself) && !session.sessionId().equals(wish.exact()));
    Optional<Routing.Remembered> remembered =
        wish.exact() != null
            ? Optional.empty()
            : store
                .read(sql -> Conversations.remembered(sql, from.sessionId(), wish.key()))
                .filter(last -> !last.sessionId().equals(itself));
    Routing routing = new Routing(wish.name(), listed, remembered, lookup.refilling());
    try {
      lookup.reach().require();
    } catch (RollcallException unreached) {
      return routeBlind(routing, wish, unreached);
    }
    return routing.choose(wish.exact(), wish.wanted());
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
