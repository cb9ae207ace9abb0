package dev.rollcall.client.internal.delivery;

import dev.rollcall.client.internal.concurrent.SharedCall;
import dev.rollcall.client.internal.relay.Relay;
import dev.rollcall.client.internal.relay.Relays;
import dev.rollcall.client.internal.store.RelayLog;
import dev.rollcall.client.internal.store.SendQueue;
import dev.rollcall.client.internal.store.Sql;
import dev.rollcall.client.internal.store.Store;
import dev.rollcall.protocol.ErrorCode;
import dev.rollcall.protocol.Limits;
import dev.rollcall.protocol.RollcallException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Sends each relay what it has not had yet, in the order of writing. Concurrent senders share a
 * request.
 */
public final class Forwarder {
  // Below the 1 MiB that nginx allows by default, unless one message alone is larger.
  private static final int REQUEST_CHARS = 768 * 1024;

  private static final int REFUSALS_REMEMBERED = 1024;

  /** What a relay took in one round, and what it said of that. */
  public record Taken(Set<String> ids, long evicted, boolean inMemory) {}

  private final Store store;
  private final Relays relays;
  private final Outcomes outcomes;
  private final Resealer resealer;
  private final MailFiles files;
  private final Map<Relay, SharedCall<Taken>> rounds = new ConcurrentHashMap<>();

  private final Map<String, Set<Relay>> refusals = new HashMap<>();

  public Forwarder(
      Store store, Relays relays, Outcomes outcomes, Resealer resealer, MailFiles files) {
    this.files = files;
    this.store = store;
    this.relays = relays;
    this.outcomes = outcomes;
    this.resealer = resealer;
  }

  public Taken forward(Relay relay) {
    return rounds.computeIfAbsent(relay, unused -> new SharedCall<>(() -> sendAll(relay))).call();
  }

  Relays.Answers<Taken> forwardToAll(Relays.Patience patience) {
    return relays.ask(patience, this::forward);
  }

  /** Offers mail that was sealed just now, by logs that were read for it. */
  Relays.Answers<Taken> offer(List<String> ids) {
    return resealer.sparing(ids, () -> forwardToAll(Relays.Patience.FIRST));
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

  private Taken sendAll(Relay relay) {
    Deque<Long> turns = new ArrayDeque<>();
    RelayLog.Progress from =
        store.read(
            sql -> {
              RelayLog.Progress progress = RelayLog.progress(sql, relay.url());
              turns.addAll(SendQueue.turnsAfter(sql, progress.sentThrough()));
              return progress;
            });
    RelayLog.Progress through =
        turns.isEmpty() ? from : new RelayLog.Progress(Collections.max(turns), from.run());
    Set<String> taken = new HashSet<>();
    List<Relay.Accepted> answers = new ArrayList<>();
    while (!turns.isEmpty()) {
      List<Relay.Parcel> next = files.supply(relay, store.read(sql -> nextRequest(sql, turns)));
      List<Relay.Parcel> accepted = send(relay, resealer.renew(relay, next), answers);
      accepted.forEach(parcel -> taken.add(parcel.id()));
      store.commit(
          sql -> {
            accepted.forEach(parcel -> SendQueue.markAccepted(sql, parcel.id()));
            return turns.isEmpty() ? RelayLog.advance(sql, relay.url(), through) : 0;
          });
    }
    long evicted = 0;
    boolean inMemory = false;
    for (Relay.Accepted answer : answers) {
      evicted += answer.evicted();
      inMemory |= answer.inMemory();
    }
    return new Taken(taken, evicted, inMemory);
  }

  private static List<Relay.Parcel> nextRequest(Sql sql, Deque<Long> turns) {
    List<Relay.Parcel> parcels = new ArrayList<>();
    long chars = 0;
    while (!turns.isEmpty() && parcels.size() < Limits.BATCH_ITEMS) {
      Optional<Relay.Parcel> parcel = SendQueue.parcel(sql, turns.getFirst());
      chars += parcel.isPresent() ? parcel.get().payload().length() : 0;
      if (chars > REQUEST_CHARS && !parcels.isEmpty()) {
        break;
      }
      turns.removeFirst();
      parcel.ifPresent(parcels::add);
    }
    return parcels;
  }

  private synchronized boolean isLastToRefuse(Relay relay, Relay.Parcel parcel) {
    if (refusals.size() >= REFUSALS_REMEMBERED) {
      refusals.clear();
    }
    Set<Relay> refusing = refusals.computeIfAbsent(parcel.id(), id -> new HashSet<>());
    refusing.add(relay);
    return refusing.size() == relays.all().size();
  }

  /** Returns those accepted. One that the relay will never take must not hold up the rest. */
  private List<Relay.Parcel> send(
      Relay relay, List<Relay.Parcel> parcels, List<Relay.Accepted> answers) {
    try {
      if (!parcels.isEmpty()) {
        answers.add(relay.send(parcels));
      }
      return parcels;
    } catch (RollcallException refusal) {
      if (refusal.code() != ErrorCode.TOO_LARGE && refusal.code() != ErrorCode.BAD_REQUEST) {
        throw refusal;
      }
      List<Relay.Parcel> accepted = new ArrayList<>();
      if (parcels.size() > 1) {
        parcels.forEach(parcel -> accepted.addAll(send(relay, List.of(parcel), answers)));
      } else if (isLastToRefuse(relay, parcels.get(0))) {
        store.commit(
            sql -> outcomes.refusedByRelay(sql, parcels.get(0).id(), refusal.getMessage()));
      }
      return accepted;
    }
  }
}
