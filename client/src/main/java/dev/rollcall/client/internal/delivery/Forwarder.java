package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.Reach;
import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/**
 * Sends each relay what it has not had yet, in the order of writing. Concurrent senders share a
 * request.
 */
public final class Forwarder {
  // Below the 1 MiB that nginx allows by default, unless one message alone is larger.
  private static final int REQUEST_CHARS = 768 * 1024;

  private static final int REFUSALS_REMEMBERED = 1024;

  /** How a first offer went: the relays' answers, and by its id what one said as it took mail. */
  record Offered(Reach reach, Map<String, Relay.Accepted> accepted) {}

  private record Fresh(Relay.Parcel parcel, Map<String, Relay.Accepted> accepted) {}

  private final Store store;
  private final Relays relays;
  private final Outcomes outcomes;
  private final Resealer resealer;
  private final MailFiles files;
  private final Map<Relay, SharedCall<Relay>> rounds = new ConcurrentHashMap<>();
  // Whichever thread's round meets the mail of a first offer finds it here, and leaves the answer.
  private final Map<String, Fresh> fresh = new ConcurrentHashMap<>();

  private final Map<String, Set<Relay>> refusals = new HashMap<>();

  public Forwarder(
      Store store, Relays relays, Outcomes outcomes, Resealer resealer, MailFiles files) {
    this.files = files;
    this.store = store;
    this.relays = relays;
    this.outcomes = outcomes;
    this.resealer = resealer;
  }

  public Relay forward(Relay relay) {
    return rounds.computeIfAbsent(relay, unused -> new SharedCall<>(() -> sendAll(relay))).call();
  }

  Reach forwardToAll(Relays.Patience patience) {
    return relays.ask(patience, this::forward).reach();
  }

  /**
   * Spares mail that was sealed just now from being sealed again, while it is queued and offered.
   */
  Offered offer(List<Relay.Parcel> sealed, Supplier<Reach> queueAndForward) {
    Map<String, Relay.Accepted> accepted = new ConcurrentHashMap<>();
    sealed.forEach(parcel -> fresh.put(parcel.id(), new Fresh(parcel, accepted)));
    try {
      return new Offered(queueAndForward.get(), accepted);
    } finally {
      sealed.forEach(parcel -> fresh.remove(parcel.id()));
    }
  }

  MailFiles files() {
    return files;
  }

  boolean isBehind(Relay relay) {
    return store.read(
        sql ->
            !SendQueue.turnsAfter(sql, RelayLog.progress(sql, relay.url()).sentThrough())
                .isEmpty());
  }

  private Relay sendAll(Relay relay) {
    Deque<SendQueue.Turn> turns = new ArrayDeque<>();
    RelayLog.Progress from =
        store.read(
            sql -> {
              RelayLog.Progress progress = RelayLog.progress(sql, relay.url());
              turns.addAll(SendQueue.turnsAfter(sql, progress.sentThrough()));
              return progress;
            });
    RelayLog.Progress through =
        new RelayLog.Progress(
            turns.stream().mapToLong(SendQueue.Turn::number).max().orElse(0), from.run());
    while (!turns.isEmpty()) {
      List<Long> next =
          takeRequest(turns, SendQueue.Turn::bytes).stream().map(SendQueue.Turn::number).toList();
      // Sealing makes a text longer, so these may need several requests.
      Deque<Relay.Parcel> sealed = new ArrayDeque<>(ready(relay, next));
      do {
        List<String> accepted = send(relay, takeRequest(sealed, one -> one.payload().length()));
        boolean last = turns.isEmpty() && sealed.isEmpty();
        store.commit(
            sql -> {
              SendQueue.markAccepted(sql, accepted);
              return last ? RelayLog.advance(sql, relay.url(), through) : 0;
            });
      } while (!sealed.isEmpty());
    }
    return relay;
  }

  private List<Relay.Parcel> ready(Relay relay, List<Long> turns) {
    return resealer.renew(
        relay,
        files.supply(relay, store.read(sql -> SendQueue.parcels(sql, turns))),
        id -> Optional.ofNullable(fresh.get(id)).map(Fresh::parcel));
  }

  /** Removes as many from the front as one request holds. */
  private static <T> List<T> takeRequest(Deque<T> waiting, ToIntFunction<T> size) {
    List<T> request = new ArrayList<>();
    long chars = 0;
    while (!waiting.isEmpty() && request.size() < Limits.BATCH_ITEMS) {
      chars += size.applyAsInt(waiting.getFirst());
      if (chars > REQUEST_CHARS && !request.isEmpty()) {
        break;
      }
      request.add(waiting.removeFirst());
    }
    return request;
  }

  private synchronized boolean isLastToRefuse(Relay relay, Relay.Parcel parcel) {
    if (refusals.size() >= REFUSALS_REMEMBERED) {
      refusals.clear();
    }
    Set<Relay> refusing = refusals.computeIfAbsent(parcel.id(), id -> new HashSet<>());
    refusing.add(relay);
    return refusing.size() == relays.all().size();
  }

  /**
   * Returns the ids of those accepted. One that the relay will never take must not hold up the
   * rest.
   */
  private List<String> send(Relay relay, List<Relay.Parcel> parcels) {
    List<String> accepted = new ArrayList<>();
    try {
      if (!parcels.isEmpty()) {
        Relay.Accepted answer = relay.send(parcels);
        for (Relay.Parcel parcel : parcels) {
          accepted.add(parcel.id());
          Optional.ofNullable(fresh.get(parcel.id()))
              .ifPresent(offer -> offer.accepted().putIfAbsent(parcel.id(), answer));
        }
      }
    } catch (RollcallException refusal) {
      if (refusal.code() != ErrorCode.TOO_LARGE && refusal.code() != ErrorCode.BAD_REQUEST) {
        throw refusal;
      }
      if (parcels.size() > 1) {
        parcels.forEach(parcel -> accepted.addAll(send(relay, List.of(parcel))));
      } else if (isLastToRefuse(relay, parcels.get(0))) {
        store.commit(
            sql -> outcomes.refusedByRelay(sql, parcels.get(0).id(), refusal.getMessage()));
      }
    }
    return accepted;
  }
}
