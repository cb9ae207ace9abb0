package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Draft;
import dev.rollcall.client.Peers;
import dev.rollcall.client.Reach;
import dev.rollcall.client.Sent;
import dev.rollcall.client.Session;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.Signals;
import dev.rollcall.client.internal.presence.Directory;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Conversations;
import dev.rollcall.client.internal.store.Inbox;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.internal.store.Transit;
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
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Routes, seals and stores a message, and only then offers it to the relays. */
public record Sender(
    Self self,
    Store store,
    Peers peers,
    Directory directory,
    Forwarder forwarder,
    Ledger ledger,
    Signals signals) {
  /** What the sender said about the recipient's session: an exact id, a prefix, or nothing. */
  private record Target(Pubkey key, String name, @Nullable String exact, @Nullable String wanted) {}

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
        new Target(key, peerAndSession[0], exact, draft.session()),
        note,
        TimeUnit.MILLISECONDS.convert(draft.ttl()));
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
            session);
    // Naming the first of the family links them all, even where one in between never arrives.
    Content.Note note = new Content.Note(old.text(), old.inReplyTo(), old.family());
    long ttlMs = Math.max(old.expires() - old.ts(), Limits.DEFAULT_TTL_MS);
    return send(new Address(self.pubkey(), old.session()), target, note, ttlMs);
  }

  /** Sends pairing content. {@code also} gets its id, in the transaction that stores it. */
  public Sent sendToHome(Pubkey key, Content content, BiConsumer<Sql, String> also) {
    // Seeing the relay's uptime first keeps a later look from passing for a restart.
    Reach reach = directory.lookup(key, Relays.Patience.BRIEF).reach();
    Envelope envelope =
        Envelope.seal(self.address(), Address.homeOf(key), content, self.now(), Limits.MAX_TTL_MS);
    store(envelope, content, sql -> also.accept(sql, envelope.id()));
    return offer(envelope, Routing.Route.unknown(Address.HOME), reach);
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
    Envelope envelope =
        Envelope.seal(from, new Address(target.key(), route.sessionId()), note, self.now(), ttlMs);
    store(envelope, note, sql -> Conversations.wrote(sql, envelope));
    return offer(envelope, route, lookup.reach());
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

  private void store(Envelope envelope, Content content, Consumer<Sql> also) {
    String payload = envelope.sign(self.key());
    store.commitDurably(
        sql -> {
          Outbox.add(sql, envelope, content);
          Transit.add(sql, envelope, payload);
          also.accept(sql);
          return envelope;
        });
  }

  private Sent offer(Envelope envelope, Routing.Route route, Reach lookedUp) {
    Relays.Answers<Set<String>> offered =
        lookedUp.answered().isEmpty()
            ? new Relays.Answers<>(List.of(), lookedUp)
            : forwarder.forwardToFirst();
    Status status = Status.BUS_ACCEPTED;
    String reason = null;
    if (offered.values().isEmpty() || !offered.values().get(0).contains(envelope.id())) {
      // Another thread or process may have carried it, or a relay may have refused it for good.
      Outbox.Entry stored = ledger.entry(envelope.id());
      boolean taken = stored.status() == Status.DELIVERED || stored.status() == Status.READ;
      status = taken ? Status.BUS_ACCEPTED : stored.status();
      reason = status == Status.PENDING ? whyPending(offered.reach()) : stored.reason();
      signals.mailQueued().fire();
    }
    return new Sent(
        envelope.id(),
        envelope.to(),
        status,
        route.presence(),
        route.ageMs(),
        route.liveSibling(),
        reason);
  }

  private static String whyPending(Reach reach) {
    return reach.problems().values().stream()
        .map(RollcallException::getMessage)
        .collect(Collectors.joining(" "));
  }
}
