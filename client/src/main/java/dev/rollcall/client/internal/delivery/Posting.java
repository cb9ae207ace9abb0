package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Reach;
import dev.rollcall.client.Sent;
import dev.rollcall.client.internal.concurrent.Batcher;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.routing.Routing;
import dev.rollcall.client.internal.store.Outbox;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.protocol.Content;
import dev.rollcall.protocol.Envelope;
import dev.rollcall.protocol.RollcallException;
import dev.rollcall.protocol.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Stores sealed mail, and only then offers it to the relays. Concurrent senders go together. */
final class Posting {
  record Letter(Content content, Envelopes.Signed signed) {
    String id() {
      return signed.envelope().id();
    }
  }

  /**
   * Letters that go one way.
   *
   * @param label what this home calls the recipient
   * @param also runs for the last of them, in the transaction that stores them
   */
  record Bundle(
      Addressing.Way way,
      @Nullable String label,
      List<Letter> letters,
      BiConsumer<Sql, Envelope> also) {
    private Sent sent(String id, Status status, @Nullable String reason, Relay.Accepted taken) {
      Routing.Route route = way.route();
      return new Sent(
          id,
          way.to(),
          label,
          status,
          route.presence(),
          route.ageMs(),
          route.liveSibling(),
          reason,
          taken.evicted(),
          taken.inMemory(),
          route.wakeable());
    }
  }

  private static final Relay.Accepted NOTHING = new Relay.Accepted(0, false);

  private final History history;
  private final Forwarder forwarder;
  private final Batcher<Bundle, List<Sent>> batcher = new Batcher<>(this::postAll);

  Posting(History history, Forwarder forwarder) {
    this.history = history;
    this.forwarder = forwarder;
  }

  List<Sent> post(Bundle bundle) {
    return batcher.submit(bundle);
  }

  List<List<Sent>> postAll(List<Bundle> bundles) {
    List<Relay.Parcel> sealed = new ArrayList<>();
    bundles.forEach(bundle -> bundle.letters().forEach(one -> sealed.add(one.signed().parcel())));
    Forwarder.Offered offered = forwarder.offer(sealed, () -> storeAndForward(bundles));

    List<List<Sent>> all = new ArrayList<>();
    for (Bundle bundle : bundles) {
      List<Sent> sent = new ArrayList<>();
      for (Letter letter : bundle.letters()) {
        Relay.Accepted accepted = offered.accepted().get(letter.id());
        sent.add(
            accepted != null
                ? bundle.sent(letter.id(), Status.BUS_ACCEPTED, null, accepted)
                : lookUp(bundle, letter.id(), offered.reach()));
      }
      all.add(sent);
    }
    return all;
  }

  private Reach storeAndForward(List<Bundle> bundles) {
    history
        .store()
        .commitDurably(
            sql -> {
              bundles.forEach(bundle -> store(sql, bundle));
              return bundles;
            });
    Reach latest = bundles.get(bundles.size() - 1).way().lookedUp();
    return latest.answered().isEmpty() ? latest : forwarder.forwardToAll(Relays.Patience.FIRST);
  }

  private static void store(Sql sql, Bundle bundle) {
    List<Letter> letters = bundle.letters();
    for (Letter letter : letters) {
      Envelope envelope = letter.signed().envelope();
      Outbox.add(sql, envelope, letter.content(), bundle.label());
      if (letter.content() instanceof Content.Note) {
        SendQueue.addText(sql, envelope);
      } else {
        SendQueue.add(sql, envelope, letter.signed().payload());
      }
    }
    bundle.also().accept(sql, letters.get(letters.size() - 1).signed().envelope());
  }

  /** Another process may have carried it, or a relay may have refused it for good. */
  private Sent lookUp(Bundle bundle, String id, Reach firstOffer) {
    // Pending though a relay answered: that one refused it, and another may yet take it.
    boolean refused =
        !firstOffer.answered().isEmpty() && history.entry(id).status() == Status.PENDING;
    Reach offered = refused ? forwarder.forwardToAll(Relays.Patience.BRIEF) : firstOffer;
    Outbox.Entry stored = history.entry(id);
    return switch (stored.status()) {
      case PENDING -> {
        history.self().mailQueued.fire();
        String problems =
            offered.problems().values().stream()
                .map(RollcallException::getMessage)
                .collect(Collectors.joining(" "));
        yield bundle.sent(id, Status.PENDING, problems, NOTHING);
      }
      case BUS_ACCEPTED, DELIVERED, READ -> bundle.sent(id, Status.BUS_ACCEPTED, null, NOTHING);
      case EXPIRED, REJECTED -> bundle.sent(id, stored.status(), stored.reason(), NOTHING);
    };
  }
}
