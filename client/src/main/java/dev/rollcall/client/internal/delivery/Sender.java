package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Sent;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Conversations;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.Pubkey;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Decides where a message goes, and posts it. */
public record Sender(
    Self self, Store store, Peers peers, Directory directory, Ledger ledger, Posting posting) {
  /** What the sender said about the recipient's session: an exact id, a prefix, or nothing. */
  private record Target(
      Pubkey key,
      String name,
      @Nullable String exact,
      @Nullable String wanted,
      @Nullable String label) {}

  public Sent send(Draft draft) {
    String[] peerAndSession = draft.to().split("#", 2);
    Pubkey key = peers.resolve(peerAndSession[0]);
    Optional<Inbox.Entry> answered =
        draft.inReplyTo() == null ? Optional.empty() : ledger.received(key, draft.inReplyTo());
    String exact = null;
    if (peerAndSession.length == 2) {
      exact = Self.requireSession(peerAndSession[1]);
    } else if (draft.session() == null && answered.isPresent()) {
      exact = answered.get().from().sessionId();
    }
    Content.Note note =
        new Content.Note(
            draft.text(), answered.isPresent() ? answered.get().id() : draft.inReplyTo(), null);
    Address from =
        draft.from() == null
            ? self.address()
            : new Address(self.pubkey(), Self.requireSession(draft.from()));
    return send(
        from,
        new Target(key, peerAndSession[0], exact, draft.session(), draft.label()),
        note,
        draft.ttl() == null ? Limits.DEFAULT_TTL_MS : TimeUnit.MILLISECONDS.convert(draft.ttl()));
  }

  public Sent resend(String id, @Nullable String session) {
    Outbox.Entry old = ledger.entry(id);
    if (old.status() == Status.READ) {
      throw ErrorCode.ALREADY_READ.because(
          "Message " + old.id() + " was read, so there is nothing to send again.");
    }
    if (old.text() == null) {
      throw ErrorCode.UNKNOWN_MESSAGE.because("Only text can be sent again. To pair, ask anew.");
    }
    Pubkey key = old.to().pubkey();
    Target target =
        new Target(
            key,
            peers.nameOf(key).orElse(key.toString()),
            session == null ? old.to().sessionId() : null,
            session,
            session == null ? old.label() : null);
    // Naming the first of the family links them all, even where one in between never arrives.
    Content.Note note = new Content.Note(old.text(), old.inReplyTo(), old.family());
    long ttlMs = Math.max(old.expires() - old.ts(), Limits.DEFAULT_TTL_MS);
    return send(new Address(self.pubkey(), old.session()), target, note, ttlMs);
  }

  /** Sends pairing content. {@code also} gets its id, in the transaction that stores it. */
  public Sent sendToHome(Pubkey key, Content content, BiConsumer<Sql, String> also) {
    // Seeing the relay's uptime first keeps a later look from passing for a restart.
    Reach reach = directory.lookup(key, Relays.Patience.BRIEF).reach();
    Posting.Letter letter =
        new Posting.Letter(
            self.address(),
            Address.homeOf(key),
            content,
            Limits.MAX_TTL_MS,
            reach,
            (sql, envelope) -> also.accept(sql, envelope.id()));
    return post(letter, Routing.Route.unknown(Address.HOME));
  }

  private Sent send(Address from, Target target, Content.Note note, long ttlMs) {
    Directory.Lookup lookup = directory.lookup(target.key(), Relays.Patience.BRIEF);
    Routing.Route route;
    try {
      route = route(from, target, lookup);
    } catch (RollcallException noRoute) {
      if (noRoute.code() != ErrorCode.NO_SESSION || lookup.reach().problems().isEmpty()) {
        throw noRoute;
      }
      // The session may be listed only on the relay that was slow.
      lookup = directory.lookup(target.key(), Relays.Patience.ALL);
      route = route(from, target, lookup);
    }
    Address to = new Address(target.key(), route.sessionId());
    BiConsumer<Sql, Envelope> also =
        (sql, envelope) -> {
          Conversations.wrote(sql, envelope);
          if (target.label() != null) {
            Outbox.label(sql, envelope.id(), target.label());
          }
        };
    return post(new Posting.Letter(from, to, note, ttlMs, lookup.reach(), also), route);
  }

  private Routing.Route route(Address from, Target target, Directory.Lookup lookup) {
    String itself = target.key().equals(from.pubkey()) ? from.sessionId() : null;
    List<Session> listed = new ArrayList<>(lookup.sessions());
    listed.removeIf(
        session ->
            session.sessionId().equals(itself) && !session.sessionId().equals(target.exact()));
    Optional<Routing.Remembered> remembered =
        target.exact() != null
            ? Optional.empty()
            : store
                .read(sql -> Conversations.remembered(sql, from.sessionId(), target.key()))
                .filter(last -> !last.sessionId().equals(itself));
    Routing routing = new Routing(target.name(), listed, remembered, lookup.refilling());
    try {
      lookup.reach().require();
    } catch (RollcallException unreached) {
      return routeBlind(routing, target, unreached);
    }
    return routing.choose(target.exact(), target.wanted());
  }

  /**
   * Mail can wait out an outage if its session is known, but not a fault that someone must mend.
   */
  private static Routing.Route routeBlind(
      Routing routing, Target target, RollcallException unreached) {
    if (unreached.code() != ErrorCode.RELAY_UNREACHABLE) {
      throw unreached;
    }
    try {
      return Routing.Route.unknown(routing.choose(target.exact(), target.wanted()).sessionId());
    } catch (RollcallException needsTheRoster) {
      throw unreached
          .code()
          .because(
              unreached.getMessage()
                  + " Nothing was sent. To keep mail until it is back, name the session, as in "
                  + target.name()
                  + "#ID.",
              unreached);
    }
  }

  private Sent post(Posting.Letter letter, Routing.Route route) {
    Posting.Posted posted = posting.post(letter);
    return new Sent(
        posted.id(),
        letter.to(),
        posted.status(),
        route.presence(),
        route.ageMs(),
        route.liveSibling(),
        posted.reason());
  }
}
