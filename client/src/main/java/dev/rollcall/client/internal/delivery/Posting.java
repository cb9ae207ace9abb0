package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.Convoy;
import dev.rollcall.client.internal.Cores;
import dev.rollcall.client.internal.Self;
import dev.rollcall.client.internal.Signals;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.client.internal.store.Transit;
import dev.rollcall.protocol.Address;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Seals a message, stores it, and only then offers it to the relays. Concurrent senders go
 * together.
 */
public final class Posting {
  /**
   * A message whose way is decided.
   *
   * @param lookedUp how the relays answered when its recipient was looked up
   * @param also runs in the transaction that stores it
   */
  record Letter(
      Address from,
      Address to,
      Content content,
      long ttlMs,
      Reach lookedUp,
      BiConsumer<Sql, Envelope> also) {
    // Checked here, so that a bad letter fails alone.
    Letter {
      Envelope.requireTtl(ttlMs);
      to.pubkey().requireUsable();
    }
  }

  /** The letter's id and status, and why it is pending or rejected. */
  record Posted(String id, Status status, @Nullable String reason) {}

  private record Sealed(Letter letter, Envelope envelope, String payload) {}

  private final Self self;
  private final Store store;
  private final Forwarder forwarder;
  private final Signals signals;
  private final Convoy<Letter, Posted> convoy = new Convoy<>(this::postAll);

  public Posting(Self self, Store store, Forwarder forwarder, Signals signals) {
    this.self = self;
    this.store = store;
    this.forwarder = forwarder;
    this.signals = signals;
  }

  Posted post(Letter letter) {
    return convoy.ride(letter);
  }

  private List<Posted> postAll(List<Letter> letters) {
    List<Sealed> all = Cores.map(letters, letter -> Optional.of(seal(letter)));
    store.commitDurably(
        sql -> {
          for (Sealed sealed : all) {
            Outbox.add(sql, sealed.envelope(), sealed.letter().content());
            Transit.add(sql, sealed.envelope(), sealed.payload());
            sealed.letter().also().accept(sql, sealed.envelope());
          }
          return all;
        });
    Reach latest = letters.get(letters.size() - 1).lookedUp();
    Relays.Answers<Set<String>> offered =
        latest.answered().isEmpty()
            ? new Relays.Answers<>(List.of(), latest)
            : forwarder.forwardToAll(Relays.Patience.FIRST);
    List<Posted> posted = new ArrayList<>();
    for (Sealed sealed : all) {
      String id = sealed.envelope().id();
      boolean taken = !offered.values().isEmpty() && offered.values().get(0).contains(id);
      posted.add(taken ? new Posted(id, Status.BUS_ACCEPTED, null) : lookUp(id, offered.reach()));
    }
    return posted;
  }

  private Outbox.Entry stored(String id) {
    return store.read(sql -> Outbox.find(sql, id)).orElseThrow();
  }

  private Sealed seal(Letter letter) {
    Envelope envelope =
        Envelope.seal(letter.from(), letter.to(), letter.content(), self.now(), letter.ttlMs());
    return new Sealed(letter, envelope, envelope.sign(self.key()));
  }

  /** Another thread or process may have carried it, or a relay may have refused it for good. */
  private Posted lookUp(String id, Reach firstOffer) {
    // Pending though a relay answered: that one refused it, and another may yet take it.
    boolean refused = !firstOffer.answered().isEmpty() && stored(id).status() == Status.PENDING;
    Reach offered = refused ? forwarder.forwardToAll(Relays.Patience.BRIEF).reach() : firstOffer;
    Outbox.Entry stored = stored(id);
    return switch (stored.status()) {
      case PENDING -> {
        signals.mailQueued().fire();
        yield new Posted(
            id,
            Status.PENDING,
            offered.problems().values().stream()
                .map(RollcallException::getMessage)
                .collect(Collectors.joining(" ")));
      }
      case BUS_ACCEPTED, DELIVERED, READ -> new Posted(id, Status.BUS_ACCEPTED, null);
      case EXPIRED, REJECTED -> new Posted(id, stored.status(), stored.reason());
    };
  }
}
